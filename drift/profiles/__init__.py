"""The parts that reduce a table's columns and rows to a snapshot."""
