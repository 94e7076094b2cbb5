"""The signs of damage to some of a table's rows, which the weekly job and the hold share."""
