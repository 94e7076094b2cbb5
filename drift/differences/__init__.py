"""The detectors that match two snapshots' columns and find what changed in each."""
