"""RideScore DC: its sources, stages and definitions, and the command `build`."""
