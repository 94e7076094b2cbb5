"""The drift history, in SQLite or PostgreSQL. Rows are added, and never changed or deleted."""
