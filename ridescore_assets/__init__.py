"""RideScore DC: its sources, stages and definitions; and the `ridescore` command."""
