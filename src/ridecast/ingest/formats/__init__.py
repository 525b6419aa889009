"""Opening each kind of file, as sheets of cells under a header."""
