"""One file per dataset, named for it, with a `build` function from frames to a frame."""
