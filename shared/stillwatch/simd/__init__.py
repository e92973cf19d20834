"""Compiled kernels: Numba's JIT and cache, a SIMD vector type, and vector loads and stores."""
