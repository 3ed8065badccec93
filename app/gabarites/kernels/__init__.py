"""Compiling, its cache, the registry of kernels, and SIMD."""
