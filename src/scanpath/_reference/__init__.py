"""A plain NumPy twin of each kernel, written to be read. Tests compare the kernels with these.

They compute in float64, check nothing, and are never used in place of a kernel.
"""
