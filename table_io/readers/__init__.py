"""The readers of each file format, and the type inference that they share."""
