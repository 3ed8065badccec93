"""Compiles Python functions to machine code through numba, caches that code, and gives it SIMD."""
