"""The kernels that run networks."""
