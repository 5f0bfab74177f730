"""Bakes a scene for each combination of some settings, on a Dask cluster."""
