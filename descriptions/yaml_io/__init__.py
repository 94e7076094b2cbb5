"""Parse, edit and write YAML while keeping its comments, spelling and positions."""
