"""Find the stages, run those that are not current, and stamp what they wrote."""
