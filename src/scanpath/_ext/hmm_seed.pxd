# A starting model from k-means++ centres.

from libc.math cimport INFINITY
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

from scanpath._ext.hmm_model cimport Parameters, Prior, maximize, parameter_size, view_parameters
from scanpath._ext.hmm_passes cimport Sequences
from scanpath._ext.simd cimport VD_LANES, inlined_bint, vd, vd_all, vd_sum


cdef inline Py_ssize_t draw(const double* weights, Py_ssize_t n, double uniform) noexcept nogil:
    cdef Py_ssize_t i, first = 0, n_vectors = n // VD_LANES
    cdef vd sums = vd_all(0)
    for i in range(n_vectors):
        sums += (<const vd*> weights)[i]
    cdef double rest = vd_sum(sums), part
    for i in range(n_vectors * VD_LANES, n):
        rest += weights[i]
    rest *= uniform
    while first + VD_LANES < n:  # skip a vector at a time
        part = vd_sum((<const vd*> (weights + first))[0])
        if part > rest:
            break
        rest, first = rest - part, first + VD_LANES
    for i in range(first, n - 1):
        rest -= weights[i]
        if rest < 0:
            return i
    return n - 1


cdef inline void claim_nearest(
    const double* columns, Py_ssize_t n, Py_ssize_t D, const double* center, double label,
    double* squares, double* nearest, double* labels,
) noexcept nogil:
    cdef Py_ssize_t i, d
    cdef double coordinate
    memset(squares, 0, n * sizeof(double))
    for d in range(D):
        coordinate = center[d]
        for i in range(n):
            squares[i] += (columns[d * n + i] - coordinate) * (columns[d * n + i] - coordinate)
    for i in range(n):
        labels[i] = label if squares[i] < nearest[i] else labels[i]
    for i in range(n):
        nearest[i] = min(nearest[i], squares[i])


cdef inline inlined_bint seed_model(
    const Sequences* data, const Py_ssize_t* members, Py_ssize_t n_members, Py_ssize_t K,
    Py_ssize_t D, const double* uniforms, const double* prior_covariance, double* row,
) noexcept nogil:
    """Each state takes the points nearest to its centre. False if memory ran out."""
    cdef Py_ssize_t n = 0, m, i, k, d, e, source
    cdef Py_ssize_t size = parameter_size(K, D) + K
    for m in range(n_members):
        n += data.offsets[members[m] + 1] - data.offsets[members[m]]
    cdef double* columns = <double*> malloc((n * (D + 3) + size) * sizeof(double))
    if not columns:
        return False
    cdef double* squares = columns + n * D
    cdef double* nearest = squares + n
    cdef double* labels = nearest + n
    memset(labels, 0, (n + size) * sizeof(double))
    cdef Parameters stats = view_parameters(labels + n, K, D), p = view_parameters(row, K, D)
    cdef Prior prior = Prior(prior_covariance, 1, 1)
    cdef double offset

    i = 0
    for m in range(n_members):
        for source in range(data.offsets[members[m]], data.offsets[members[m] + 1]):
            for d in range(D):
                columns[d * n + i] = data.points[source * D + d]
            nearest[i] = INFINITY
            i += 1

    for k in range(K):
        i = draw(nearest, n, uniforms[k]) if k else min(<Py_ssize_t> (uniforms[0] * n), n - 1)
        for d in range(D):
            p.means[k * D + d] = columns[d * n + i]
        memcpy(p.covariances + k * D * D, prior_covariance, D * D * sizeof(double))
        claim_nearest(columns, n, D, p.means + k * D, k, squares, nearest, labels)

    for i in range(n):
        k = <Py_ssize_t> labels[i]
        stats.counts[k] += 1
        for d in range(D):
            offset = columns[d * n + i] - p.means[k * D + d]
            stats.means[k * D + d] += offset
            for e in range(d + 1):
                stats.covariances[(k * D + d) * D + e] += offset * (
                    columns[e * n + i] - p.means[k * D + e]
                )
    maximize(&p, &stats, &prior, K, D)
    free(columns)
    return True
