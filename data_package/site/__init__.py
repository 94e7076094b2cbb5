"""Write the files for people: a package's README, pages and spreadsheets, and the index pages."""
