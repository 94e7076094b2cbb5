"""How two snapshots' columns are matched, and what is found changed in each."""
