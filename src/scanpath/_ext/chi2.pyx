"""Explicit feature maps of the additive chi-squared kernel."""

from cython.parallel cimport prange
from libc.math cimport sqrtf
from libc.string cimport memcpy

from scanpath._ext.chi2_terms cimport chebyshev_terms, rational_term
from scanpath._ext.simd cimport VF_LANES, load, store, vf, vf_all

cpdef enum:
    MAX_TERMS = 32


cdef inline void map_vector(
    vf x, const float* knots, const float* gains, Py_ssize_t n_terms, float* out, Py_ssize_t step
) noexcept nogil:
    cdef Py_ssize_t i
    cdef vf product = x
    if not knots:
        chebyshev_terms(x, n_terms, out, step)
        return
    for i in range(n_terms):
        store(out + i * step, rational_term(x, &product, knots[i]) * gains[i])


cdef void map_row(
    const float* row, Py_ssize_t n, const float* knots, const float* gains, Py_ssize_t n_terms,
    float* out,
) noexcept nogil:
    cdef Py_ssize_t i, first
    cdef float terms[MAX_TERMS * VF_LANES]
    cdef vf short_row = vf_all(0)
    if n < VF_LANES:
        memcpy(&short_row, row, n * sizeof(float))
        map_vector(short_row, knots, gains, n_terms, terms, VF_LANES)
        for i in range(n_terms):
            memcpy(out + i * n, terms + i * VF_LANES, n * sizeof(float))
        return
    for i in range((n + VF_LANES - 1) // VF_LANES):
        first = min(i * VF_LANES, n - VF_LANES)  # the last vector overlaps the one before
        map_vector(load(row + first), knots, gains, n_terms, out + first, n)


def transform(
    const float[:, ::1] X, const float[::1] knots,  # in
    float[:, :, ::1] out,  # out
    int n_threads,  # in
):
    cdef Py_ssize_t i, n_terms = out.shape[1]
    cdef const float* rational = NULL
    cdef float gains[MAX_TERMS]
    if knots is not None:
        rational = &knots[0]
        for i in range(n_terms):
            gains[i] = 2 * sqrtf(knots[i])
    for i in prange(X.shape[0], nogil=True, num_threads=n_threads, schedule="static"):
        map_row(&X[i, 0], X.shape[1], rational, gains, n_terms, &out[i, 0, 0])
