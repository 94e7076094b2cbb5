from drift.weekly.outbox import tell as tell
