"""Many species by 48 weeks, in a Zarr store."""
