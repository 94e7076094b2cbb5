"""Tables in databases, read through connections that cannot write."""
