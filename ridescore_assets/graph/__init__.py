"""The Dagster wiring, kept thin: the work itself is done by plain functions."""
