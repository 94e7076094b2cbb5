"""RideScore DC's own assets, and what it tells the toolkit's about each run."""
