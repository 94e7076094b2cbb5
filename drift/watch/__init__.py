"""The watch list, and fetching the files, downloads, archives and tables that it names."""
