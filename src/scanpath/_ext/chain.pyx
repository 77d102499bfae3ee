"""Markov chains under any emissions, and Gaussians seen through known noise."""

from cython.parallel cimport prange
from libc.math cimport M_LN2, M_LOG2E, M_PI, NAN, log
from libc.stdlib cimport free, malloc

from scanpath._ext.hmm_model cimport Model, build_chain, invert_cholesky, table_size, view_model
from scanpath._ext.hmm_passes cimport (
    Batch, Sequences, add_transitions, backward, batch_size, finish_log_densities, forward, pack,
    unpack, view_batch,
)
from scanpath._ext.simd cimport (
    VD_LANES, aligned_malloc, flush_subnormals, restore_subnormals, vd
)

cdef enum:
    GROUP = 16  # sequences in a batch


cdef void weigh(Batch* batch, const double* weights, Py_ssize_t K) noexcept nogil:
    """Scale the forward messages, and with them each sequence's share of the transitions."""
    cdef Py_ssize_t t, k
    cdef double lanes[VD_LANES]
    for t in range(batch.n_steps):
        for k in range(VD_LANES):
            lanes[k] = weights[max(batch.rows[t * VD_LANES + k], 0)]
        for k in range(K):
            batch.alpha[t * K + k] *= (<vd*> lanes)[0]


def smooth(
    const double[:, ::1] log_emissions, const Py_ssize_t[::1] offsets,  # in
    const double[::1] chain, const double[::1] weights,  # in
    double[::1] log_densities, double[:, ::1] posteriors,  # out
    double[:, ::1] transitions,  # in and out
):
    cdef Py_ssize_t K = log_emissions.shape[1], n = offsets.shape[0] - 1, n_steps = 0
    cdef Py_ssize_t group, first, count, i
    cdef Py_ssize_t members[GROUP]
    cdef Sequences data = Sequences(&log_emissions[0, 0], &offsets[0], K)
    cdef bint learns = weights is not None
    cdef unsigned mode
    for first in range(0, n, GROUP):
        n_steps = max(n_steps, offsets[min(first + GROUP, n)] - offsets[first])
    cdef vd* memory = <vd*> aligned_malloc(
        (table_size(K, 0) + batch_size(n_steps, K, K)) * sizeof(vd)
    )
    if not memory:
        return False
    cdef Model model = view_model(<double*> &chain[0], K, 0, memory)
    cdef Batch batch = view_batch(memory + table_size(K, 0), n_steps, K, K)
    with nogil:
        mode = flush_subnormals()
        build_chain(&model)
        for group in range((n + GROUP - 1) // GROUP):
            first = group * GROUP
            count = min(<Py_ssize_t> GROUP, n - first)
            for i in range(count):
                members[i] = first + i
            pack(&batch, &data, members, count)
            for i in range(batch.n_steps * K):
                batch.emission[i] = batch.points[i] * M_LOG2E
            forward(&batch, &model, K)
            finish_log_densities(&batch)
            unpack(&batch, batch.log_density, 1, M_LN2, &log_densities[0])
            if learns:
                backward(&batch, &model, K)
                unpack(&batch, batch.posterior, K, 1, &posteriors[0, 0])
                weigh(&batch, &weights[0], K)
                add_transitions(&batch, &model, &transitions[0, 0], K)
        restore_subnormals(mode)
        free(memory)
    return True


cdef double whiten(
    const double* point, const double* noise, const double* mean, const double* covariance,
    Py_ssize_t D, double* factor, double* white,
) noexcept nogil:
    """Return the log density, leaving the inverse Cholesky factor and the whitened offset."""
    cdef Py_ssize_t i, j
    cdef double total = -0.5 * D * log(2 * M_PI), value
    for i in range(D * D):
        factor[i] = covariance[i] + noise[i]
    if not invert_cholesky(factor, factor, D):
        return NAN
    for i in range(D):
        value = 0
        for j in range(i + 1):
            value += factor[i * D + j] * (point[j] - mean[j])
        white[i] = value
        total += log(factor[i * D + i]) - 0.5 * value * value
    return total


cdef void add_scores(
    const double* factor, const double* white, double weight, Py_ssize_t D, double* score,
    double* first, double* second,
) noexcept nogil:
    cdef Py_ssize_t i, j, k
    for i in range(D):
        score[i] = 0
        for k in range(i, D):
            score[i] += factor[k * D + i] * white[k]
        first[i] += weight * score[i]
        for j in range(i + 1):
            second[i * D + j] += weight * score[i] * score[j]
        for k in range(i, D):
            for j in range(i + 1):
                second[i * D + j] -= weight * factor[k * D + i] * factor[k * D + j]


def noisy_gaussians(
    const double[:, ::1] points, const double[:, :, ::1] noise, const double[:, ::1] means,  # in
    const double[:, :, ::1] covariances,  # in
    double[:, ::1] values, double[:, ::1] first, double[:, :, ::1] second,  # in and out
    int n_threads,  # in
):
    cdef Py_ssize_t D = points.shape[1], size = D * (D + 2), state, t
    cdef double* memory = <double*> malloc(means.shape[0] * size * sizeof(double))
    cdef double* factor
    cdef double density
    cdef bint learns = first is not None
    if not memory:
        return False
    for state in prange(means.shape[0], nogil=True, num_threads=n_threads, schedule="dynamic"):
        factor = memory + state * size
        for t in range(points.shape[0]):
            if learns and values[t, state] < 1e-14:
                continue
            density = whiten(
                &points[t, 0], &noise[t, 0, 0], &means[state, 0], &covariances[state, 0, 0], D,
                factor, factor + D * D,
            )
            if learns:
                add_scores(
                    factor, factor + D * D, values[t, state], D, factor + D * D + D,
                    &first[state, 0], &second[state, 0, 0],
                )
            else:
                values[t, state] = density
    free(memory)
    return True
