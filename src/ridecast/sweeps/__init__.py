"""Running many jobs: grids and searches, on local processes or Dask, and comparing them."""
