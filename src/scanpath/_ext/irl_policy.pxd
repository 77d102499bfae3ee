# The policy at one cell, in the log domain and float64, so right for rewards of any size.

from libc.math cimport INFINITY, M_LOG2E, log

from scanpath._ext.simd cimport (
    VD_LANES, round_up, vd, vd_all, vd_exp2, vd_if_above, vd_max, vd_sum
)


cdef struct Choice:
    const double* weights      # (D, A)
    const float* features      # (height, width, D)
    const Py_ssize_t* actions  # (A, 2)
    const double* next_values  # (height, width) log partition function after the step
    Py_ssize_t height
    Py_ssize_t width
    Py_ssize_t n_features
    Py_ssize_t n_actions


cdef inline double policy_at(Choice choice, Py_ssize_t x, Py_ssize_t y, double* out) noexcept nogil:
    """Fill `out`, which has room for whole vectors, and return the log partition function."""
    cdef Py_ssize_t A = choice.n_actions, padded = round_up(A, VD_LANES), a, d, to_x, to_y
    cdef const float* features = choice.features + (y * choice.width + x) * choice.n_features
    cdef vd* vectors = <vd*> out
    cdef double feature, best = -INFINITY
    cdef vd bits, total = vd_all(0), lowest = vd_all(-1000)
    for a in range(padded):
        out[a] = -INFINITY
    for a in range(A):
        to_x, to_y = x + choice.actions[2 * a], y + choice.actions[2 * a + 1]
        if 0 <= to_x < choice.width and 0 <= to_y < choice.height:
            out[a] = choice.next_values[to_y * choice.width + to_x]
    for d in range(choice.n_features):
        feature = features[d]
        for a in range(A):
            out[a] += choice.weights[d * A + a] * feature
    for a in range(A):
        best = max(best, out[a])
    if best == -INFINITY:
        for a in range(A):
            out[a] = 0
        return best
    for a in range(padded // VD_LANES):
        bits = (vectors[a] - best) * M_LOG2E
        vectors[a] = vd_if_above(bits, lowest, vd_exp2(vd_max(bits, lowest)), vd_all(0))
        total += vectors[a]
    cdef double partition = vd_sum(total)
    for a in range(padded // VD_LANES):
        vectors[a] = vectors[a] * (1 / partition)
    return best + log(partition)


cdef inline Py_ssize_t draw_action(
    const double* probabilities, Py_ssize_t n, double uniform
) noexcept nogil:
    """Invert the distribution function; rounding never yields an impossible action."""
    cdef Py_ssize_t a, last_possible = -1
    for a in range(n):
        if probabilities[a] > 0:
            last_possible = a
            uniform -= probabilities[a]
            if uniform < 0:
                break
    return last_possible
