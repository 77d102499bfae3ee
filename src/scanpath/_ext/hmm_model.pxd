# A Gaussian HMM's parameters: their layout, the tables that the passes read, and the M step.

from libc.math cimport M_LOG2E, M_PI, log2, sqrt

from scanpath._ext.simd cimport (
    VD_LANES, inlined_bint, inlined_void, vd, vd_all, vd_log2, vd_max, vd_sum
)

cdef extern from *:
    """
    /* With this floor on probabilities the scaled recursions cannot underflow. */
    #define MIN_PROBABILITY 1e-100
    /* A state or row with less expected mass than this keeps its parameters. */
    #define MIN_COUNT 1e-10
    """
    const double MIN_PROBABILITY
    const double MIN_COUNT


# Views of one flat row. Expected statistics use the same layout, followed by the states' counts.
cdef struct Parameters:
    double* startprob    # (K,)
    double* transmat     # (K, K)
    double* means        # (K, D)
    double* covariances  # (K, D, D)
    double* counts       # (K,), statistics only


cdef struct Prior:
    const double* covariance  # (D, D)
    double covariance_weight
    double transition_count


cdef struct Model:
    Py_ssize_t n_states
    Py_ssize_t n_features
    Parameters parameters
    vd* start         # (K,) floored, in every lane
    vd* onward        # (K, K) the transition matrix, likewise
    vd* backward      # (K, K) its transpose
    vd* whitener      # (K, D, D) lower triangular; |whitener (x - mean)|^2 is in bits
    double* log_norm  # (K,) log2 of each density at its mean
    double* factor    # (D, D) scratch


cdef inline Py_ssize_t parameter_size(Py_ssize_t K, Py_ssize_t D) noexcept nogil:
    return K * (1 + K + D + D * D)


cdef inline Parameters view_parameters(double* row, Py_ssize_t K, Py_ssize_t D) noexcept nogil:
    cdef Parameters view
    view.startprob = row
    view.transmat = row + K
    view.means = view.transmat + K * K
    view.covariances = view.means + K * D
    view.counts = view.covariances + K * D * D
    return view


cdef inline Py_ssize_t table_size(Py_ssize_t K, Py_ssize_t D) noexcept nogil:
    """Vectors of memory that `view_model` needs."""
    return K * (2 + 2 * K + D * D) + D * D


cdef inline Model view_model(double* row, Py_ssize_t K, Py_ssize_t D, vd* tables) noexcept nogil:
    cdef Model model
    model.n_states = K
    model.n_features = D
    model.parameters = view_parameters(row, K, D)
    model.start = tables
    model.onward = model.start + K
    model.backward = model.onward + K * K
    model.whitener = model.backward + K * K
    model.log_norm = <double*> (model.whitener + K * D * D)
    model.factor = model.log_norm + K
    return model


cdef inline inlined_bint invert_cholesky(
    const double* matrix, double* out, Py_ssize_t D
) noexcept nogil:
    """Fill the lower triangle of `out` with the inverse Cholesky factor, if there is one."""
    cdef Py_ssize_t i, j, k
    cdef double rest
    for i in range(D):
        for j in range(i + 1):
            rest = matrix[i * D + j]
            for k in range(j):
                rest -= out[i * D + k] * out[j * D + k]
            if j < i:
                out[i * D + j] = rest * out[j * D + j]
            elif rest > 0:
                out[i * D + i] = 1 / sqrt(rest)
            else:
                return False
    for i in range(D):
        for j in range(i):
            rest = 0
            for k in range(j, i):
                rest -= out[i * D + k] * out[k * D + j]
            out[i * D + j] = rest * out[i * D + i]
    return True


cdef inline void build_chain(Model* model) noexcept nogil:
    cdef Py_ssize_t K = model.n_states, j, k
    cdef const Parameters* p = &model.parameters
    for k in range(K):
        model.start[k] = vd_all(max(p.startprob[k], MIN_PROBABILITY))
        for j in range(K):
            model.onward[k * K + j] = vd_all(max(p.transmat[k * K + j], MIN_PROBABILITY))
            model.backward[j * K + k] = model.onward[k * K + j]


cdef inline inlined_bint build_tables(Model* model, Py_ssize_t D) noexcept nogil:
    """Derive the tables from the parameters. False if a covariance is not positive definite."""
    cdef Py_ssize_t K = model.n_states, i, j, k
    cdef const Parameters* p = &model.parameters
    cdef double log_norm, diagonal
    build_chain(model)
    for k in range(K):
        if not invert_cholesky(p.covariances + k * D * D, model.factor, D):
            return False
        log_norm = -0.5 * D * log2(2 * M_PI)
        diagonal = 1
        for i in range(D):
            # Pairs share a logarithm; a longer product could overflow.
            diagonal *= model.factor[i * D + i]
            if i % 2 or i == D - 1:
                log_norm += log2(diagonal)
                diagonal = 1
            for j in range(i + 1):
                model.whitener[(k * D + i) * D + j] = vd_all(
                    model.factor[i * D + j] * sqrt(0.5 * M_LOG2E)
                )
        model.log_norm[k] = log_norm
    return True


cdef inline double log2_prior(const Model* model, const Prior* prior, Py_ssize_t D) noexcept nogil:
    """The log2 prior density, up to a constant. Reads the tables."""
    cdef Py_ssize_t K = model.n_states, i, j, k, m
    cdef const double* probabilities = model.parameters.startprob  # the transitions follow
    cdef const double* row
    cdef Py_ssize_t n = K + K * K, whole = n - n % (3 * VD_LANES)
    cdef double gaussians = 0, rest = 0, product = 1
    cdef vd logs = vd_all(0), products
    # Three probabilities share a logarithm; more could underflow.
    for m in range(whole // (3 * VD_LANES)):
        products = vd_all(1)
        for j in range(3):
            products *= vd_max((<const vd*> probabilities)[3 * m + j], vd_all(MIN_PROBABILITY))
        logs += vd_log2(products)
    for m in range(whole, n):
        product *= max(probabilities[m], MIN_PROBABILITY)
        if m % 3 == 2 or m == n - 1:
            rest, product = rest + log2(product), 1
    for k in range(K):
        gaussians += model.log_norm[k]
        for m in range(D):
            row = <const double*> (model.whitener + (k * D + m) * D)
            for i in range(m + 1):
                for j in range(m + 1):
                    gaussians -= row[i * VD_LANES] * prior.covariance[i * D + j] * row[j * VD_LANES]
    return prior.transition_count * (vd_sum(logs) + rest) + prior.covariance_weight * gaussians


cdef inline void normalize_counts(
    const double* counts, double pseudo_count, Py_ssize_t K, double* out
) noexcept nogil:
    cdef Py_ssize_t k
    cdef double total = K * pseudo_count
    for k in range(K):
        total += counts[k]
    if total > MIN_COUNT:
        total = 1 / total
        for k in range(K):
            out[k] = (counts[k] + pseudo_count) * total


cdef inline inlined_void maximize(
    Parameters* p, Parameters* stats, const Prior* prior, Py_ssize_t K, Py_ssize_t D
) noexcept nogil:
    """The M step. Moments are about the old means, which keeps far-off clusters accurate."""
    cdef Py_ssize_t i, j, k
    cdef double per_count, per_weight, value
    cdef const double* moment
    normalize_counts(stats.startprob, prior.transition_count, K, p.startprob)
    for k in range(K):
        normalize_counts(stats.transmat + k * K, prior.transition_count, K, p.transmat + k * K)
        if stats.counts[k] <= MIN_COUNT:
            continue
        per_count = 1 / stats.counts[k]
        per_weight = 1 / (stats.counts[k] + prior.covariance_weight)
        moment = stats.means + k * D
        for i in range(D):
            p.means[k * D + i] += moment[i] * per_count
            for j in range(i + 1):
                value = stats.covariances[(k * D + i) * D + j] - moment[i] * moment[j] * per_count
                value = (value + prior.covariance_weight * prior.covariance[i * D + j]) * per_weight
                p.covariances[(k * D + i) * D + j] = value
                p.covariances[(k * D + j) * D + i] = value
