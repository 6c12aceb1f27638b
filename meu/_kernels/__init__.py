"""Compiled kernels: pointers in, no Python objects. Each .pxd is the contract."""
