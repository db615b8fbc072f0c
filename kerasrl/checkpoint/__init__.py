"""Trees of arrays and plain values, to and from HDF5. Nothing here knows an agent."""
