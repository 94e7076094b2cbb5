"""What people read: a package's README, pages and spreadsheets, and the front of their folder."""
