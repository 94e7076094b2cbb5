"""Load a package into PostgreSQL with PostGIS."""
