"""The data package: its version, its contents, and what a consumer does with it."""
