"""The grammar of a dataset description: its model, its reader, and seeding it from data."""
