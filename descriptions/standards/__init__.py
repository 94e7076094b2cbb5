"""Other tools' schemas: each is read as seeds, and some are written from descriptions."""
