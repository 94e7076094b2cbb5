"""What people read: a package's README and pages."""
