"""The code location: sources, stages, file readers, the package, the drift job and the CLI."""
