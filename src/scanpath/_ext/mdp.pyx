"""Bellman sweeps over a CSR matrix with a row for each action and state, action by action."""

from cython.parallel cimport prange
from libc.math cimport INFINITY
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

from scanpath._ext.simd cimport VD_LANES, vd, vd_all, vd_sum

cdef enum:
    SLICE = 8  # rows that share one loop


cdef struct Matrix:
    const int* starts
    const int* columns
    const double* entries
    Py_ssize_t width


cdef inline double row_dot(Matrix matrix, Py_ssize_t row, const double* x) noexcept nogil:
    cdef Py_ssize_t first = matrix.starts[row], n = matrix.starts[row + 1] - first, i = 0
    cdef const double* entries = matrix.entries + first
    cdef const int* columns = matrix.columns + first
    cdef double even = 0, odd = 0
    cdef vd low = vd_all(0), high = vd_all(0)
    if n == matrix.width:  # a full row needs no gather
        while i + 2 * VD_LANES <= n:
            low += (<const vd*> (entries + i))[0] * (<const vd*> (x + i))[0]
            high += (<const vd*> (entries + i))[1] * (<const vd*> (x + i))[1]
            i += 2 * VD_LANES
        even = vd_sum(low + high)
    while i + 2 <= n:
        even += entries[i] * x[columns[i]]
        odd += entries[i + 1] * x[columns[i + 1]]
        i += 2
    if i < n:
        even += entries[i] * x[columns[i]]
    return even + odd


cdef inline void improve_state(
    Matrix matrix, const double* rewards, Py_ssize_t A, double discount, const double* values,
    Py_ssize_t s, double* q, double* best, Py_ssize_t* policy,
) noexcept nogil:
    cdef Py_ssize_t a, choice = 0
    cdef double value, highest = -INFINITY
    for a in range(A):
        value = rewards[s * A + a] + discount * row_dot(matrix, a * matrix.width + s, values)
        q[s * A + a] = value
        choice += (value > highest) * (a - choice)  # a branch here would be a coin toss
        highest = max(highest, value)
    best[s], policy[s] = highest, choice


def improve(
    const int[::1] starts, const int[::1] columns, const double[::1] entries,
    const double[:, ::1] rewards, double discount, const double[::1] values, double[:, ::1] q,
    double[::1] best, Py_ssize_t[::1] policy, int n_threads,
):
    cdef Py_ssize_t S = rewards.shape[0], A = rewards.shape[1], s
    cdef Matrix matrix = Matrix(&starts[0], &columns[0], &entries[0], S)
    for s in prange(S, nogil=True, num_threads=n_threads, schedule="static"):
        improve_state(
            matrix, &rewards[0, 0], A, discount, &values[0], s, &q[0, 0], &best[0], &policy[0]
        )


def evaluate(
    const int[::1] starts, const int[::1] columns, const double[::1] entries,
    const double[:, ::1] rewards, double discount, const Py_ssize_t[::1] policy,
    double[::1] values, Py_ssize_t n_pairs, int n_threads,
):
    cdef Py_ssize_t S = values.shape[0], n_slices = (S + SLICE - 1) // SLICE, size = 0, i, _
    cdef Matrix matrix = Matrix(&starts[0], &columns[0], &entries[0], S)
    for i in range(n_slices):
        size += SLICE * longest_row(matrix, &policy[0], i * SLICE)
    cdef double* numbers = <double*> calloc(size + 3 * n_slices * SLICE, sizeof(double))
    cdef int* indices = <int*> calloc(size + n_slices + 1, sizeof(int))
    if not numbers or not indices:
        free(numbers)
        free(indices)
        return False
    cdef double* earned = numbers + size
    cdef double* even = earned + n_slices * SLICE
    cdef double* odd = even + n_slices * SLICE
    cdef Matrix sliced = Matrix(indices + size, indices, numbers, S)
    with nogil:
        interleave(matrix, &policy[0], discount, indices + size, indices, numbers)
        for i in range(S):
            earned[i], even[i] = rewards[i, policy[i]], values[i]
        for _ in range(n_pairs):
            for i in prange(n_slices, num_threads=n_threads, schedule="static"):
                back_up_slice(sliced, i, earned, even, odd)
            for i in prange(n_slices, num_threads=n_threads, schedule="static"):
                back_up_slice(sliced, i, earned, odd, even)
        memcpy(&values[0], even, S * sizeof(double))
        free(numbers)
        free(indices)
    return True


cdef Py_ssize_t longest_row(
    Matrix matrix, const Py_ssize_t* policy, Py_ssize_t first
) noexcept nogil:
    cdef Py_ssize_t s, row, longest = 0
    for s in range(first, min(first + SLICE, matrix.width)):
        row = policy[s] * matrix.width + s
        longest = max(longest, matrix.starts[row + 1] - matrix.starts[row])
    return longest


cdef void interleave(
    Matrix matrix, const Py_ssize_t* policy, double discount, int* starts, int* columns,
    double* entries,
) noexcept nogil:
    """Lay the policy's rows side by side, a slice at a time, padded with zeros."""
    cdef Py_ssize_t s, row, i, place
    for s in range(matrix.width):
        if s % SLICE == 0:
            starts[s // SLICE + 1] = starts[s // SLICE] + SLICE * longest_row(matrix, policy, s)
        row, place = policy[s] * matrix.width + s, starts[s // SLICE] + s % SLICE
        for i in range(matrix.starts[row], matrix.starts[row + 1]):
            columns[place], entries[place] = matrix.columns[i], discount * matrix.entries[i]
            place += SLICE


cdef inline void back_up_slice(
    Matrix sliced, Py_ssize_t number, const double* rewards, const double* values, double* out
) noexcept nogil:
    cdef Py_ssize_t i = sliced.starts[number], j
    cdef double sums[SLICE]
    for j in range(SLICE):
        sums[j] = rewards[number * SLICE + j]
    while i < sliced.starts[number + 1]:
        for j in range(SLICE):
            sums[j] += sliced.entries[i + j] * values[sliced.columns[i + j]]
        i += SLICE
    for j in range(SLICE):
        out[number * SLICE + j] = sums[j]
