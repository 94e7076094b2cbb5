"""Profile a table, diff two profiles, and try to explain the difference away."""
