"""A description and Arrow data in, findings out; and those findings as Dagster asset checks."""
