"""Kernels for factor graphs: building junction trees, projecting tables, and the approximate methods."""
