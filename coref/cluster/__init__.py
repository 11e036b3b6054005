"""Processing many input files into one output file each, on a Dask cluster."""
