"""An HTTP client that retries, limits its load on each host, and keeps secrets out of messages."""
