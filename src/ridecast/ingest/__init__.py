"""Reading files and DataFrames as people save them, into a checked Table."""
