"""The places where packages lie: a folder, a bucket or a web site, behind one interface."""
