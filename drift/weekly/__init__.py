"""The weekly job, in three steps that run forward: `capture`, `update` and `report`."""
