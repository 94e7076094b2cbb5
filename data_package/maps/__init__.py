"""Project geometries and draw them as maps."""
