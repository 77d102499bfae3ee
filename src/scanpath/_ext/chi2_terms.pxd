# The series whose dot product approximates 2xy / (x + y). Term i goes to out + i * step.

from libc.math cimport M_LN2, M_PI, M_SQRT1_2

from scanpath._ext.simd cimport store, vf, vf_all, vf_log2, vf_max


cdef inline vf rational_term(vf x, vf* product, float knot) noexcept nogil:
    """The next term over 2 sqrt(knot). `product` starts as x and carries the earlier factors."""
    cdef vf term = product[0] / (x + knot)
    product[0] = term * (x - knot)
    return term


cdef inline void chebyshev_terms(
    vf x, Py_ssize_t n_terms, float* out, Py_ssize_t step
) noexcept nogil:
    cdef Py_ssize_t k
    cdef vf slope = vf_log2(vf_max(x, vf_all(1e-37))) * <float> (2 * M_LN2 / M_PI)
    cdef vf older = x / (x + <float> 1) * <float> 2
    cdef vf newer = slope * older * <float> -M_SQRT1_2
    store(out, older)
    for k in range(1, n_terms):
        store(out + k * step, newer)
        older, newer = newer, (slope * newer + older * <float> (k - 1)) * <float> (1.0 / (k + 1))
        slope = -slope
