"""The weekly job: capture each resource, classify what is new, and report."""
