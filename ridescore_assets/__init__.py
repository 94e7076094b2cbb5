"""RideScore DC's asset graph and the `ridescore` command, with all that touches the outside."""
