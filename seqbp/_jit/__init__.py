"""The only importer of Numba: how kernels are compiled and cached, SIMD vectors, and hashing."""
