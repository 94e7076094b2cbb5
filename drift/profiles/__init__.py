"""How a table's columns and rows are reduced to a snapshot."""
