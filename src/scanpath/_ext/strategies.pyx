"""Hill climbing for a mixture of Dirichlet-multinomial Markov chains."""

from libc.math cimport log


cdef inline double log_rising(
    const Py_ssize_t* columns, const Py_ssize_t* counts, Py_ssize_t n, const double* totals
) noexcept nogil:
    """The sum of log(total (total + 1) ... (total + count - 1)), with few logarithms."""
    cdef Py_ssize_t j, step
    cdef double result = 0, product = 1, total
    for j in range(n):
        total = totals[columns[j]]
        for step in range(counts[j]):
            product *= total + step
            if not 1e-200 < product < 1e200:
                result += log(product)
                product = 1
    return result + log(product)


cdef struct Observer:
    const Py_ssize_t* columns
    const Py_ssize_t* counts
    Py_ssize_t n_moves
    Py_ssize_t n


cdef inline double log_likelihood(Observer own, const double* totals) noexcept nogil:
    return log_rising(own.columns, own.counts, own.n_moves, totals) - log_rising(
        own.columns + own.n_moves, own.counts + own.n_moves, own.n - own.n_moves, totals
    )


cdef inline void add(Observer own, double sign, double* totals) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(own.n):
        totals[own.columns[j]] += sign * own.counts[j]


cdef inline Observer observer(
    const Py_ssize_t* bounds, const Py_ssize_t* columns, const Py_ssize_t* counts
) noexcept nogil:
    cdef Observer own
    own.columns, own.counts = columns + bounds[0], counts + bounds[0]
    own.n_moves, own.n = bounds[1] - bounds[0], bounds[2] - bounds[0]
    return own


def climb(
    const Py_ssize_t[:, ::1] bounds,  # in
    const Py_ssize_t[::1] columns,  # in
    const Py_ssize_t[::1] counts,  # in
    Py_ssize_t[::1] labels,  # in and out
    Py_ssize_t[::1] sizes,  # in and out
    double[:, ::1] totals,  # in and out
):
    cdef Py_ssize_t n = labels.shape[0], i = 0, k, best, n_settled = 0
    cdef double score, highest, before, evidence = 0
    cdef Observer own
    with nogil:
        for i in range(n):
            own = observer(&bounds[i, 0], &columns[0], &counts[0])
            evidence += log_likelihood(own, &totals[labels[i], 0])
            add(own, 1, &totals[labels[i], 0])
        # Each move raises the evidence, so this ends.
        while n_settled < n:
            i = (i + 1) % n
            n_settled += 1
            if sizes[labels[i]] == 1:
                continue
            own, best = observer(&bounds[i, 0], &columns[0], &counts[0]), labels[i]
            add(own, -1, &totals[best, 0])
            highest = before = log_likelihood(own, &totals[best, 0])
            for k in range(totals.shape[0]):
                if k != labels[i]:
                    score = log_likelihood(own, &totals[k, 0])
                    if score > highest + 1e-6:
                        best, highest = k, score
            add(own, 1, &totals[best, 0])
            if best != labels[i]:
                sizes[labels[i]] -= 1
                sizes[best] += 1
                labels[i], n_settled = best, 1
                evidence += highest - before
    return evidence
