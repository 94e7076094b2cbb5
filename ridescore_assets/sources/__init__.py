"""Where raw data comes from: dated snapshots, the live layers and the sample."""
