"""The watch list, and getting hold of the files, downloads, archives and tables that it names."""
