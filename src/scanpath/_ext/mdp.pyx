"""Bellman sweeps over a CSR matrix with a row for each action and state, action by action."""

from cython.parallel cimport prange
from libc.stdlib cimport calloc, free
from libc.string cimport memcmp, memcpy, memset

from scanpath._ext.simd cimport VD_LANES, vd, vd_all, vd_gather, vd_if_above, vd_max

cpdef enum:
    SLICE = 8  # states whose rows share one loop

cdef enum:
    VECTORS = SLICE // VD_LANES


cdef struct Problem:
    const int* starts
    const int* columns
    const double* entries
    const double* rewards  # (S, A)
    double discount
    Py_ssize_t n_states
    Py_ssize_t n_actions


# A row for each of a few states, side by side, discounted, and padded with zeros to one length.
# A slice as long as the matrix is wide holds every column in order, and needs no gather.
cdef struct Slice:
    Py_ssize_t length
    int* columns
    double* entries
    double rewards[SLICE]


cdef Py_ssize_t length_for(
    const Problem* problem, Py_ssize_t first, const Py_ssize_t* actions
) noexcept nogil:
    cdef Py_ssize_t S = problem.n_states, j, row, longest = 0
    for j in range(min(<Py_ssize_t> SLICE, S - first)):
        row = actions[j] * S + first + j
        longest = max(longest, problem.starts[row + 1] - problem.starts[row])
    return S if 2 * longest > S else longest


cdef void fill(
    Slice* part, const Problem* problem, Py_ssize_t first, const Py_ssize_t* actions
) noexcept nogil:
    """Take the rows of the states from `first` on. Padding keeps its columns, which are valid."""
    cdef Problem p = problem[0]
    cdef Py_ssize_t length = length_for(problem, first, actions), i, j, start, count
    cdef int* columns = part.columns
    cdef double* entries = part.entries
    part.length = length
    memset(entries, 0, SLICE * length * sizeof(double))
    for j in range(min(<Py_ssize_t> SLICE, p.n_states - first)):
        part.rewards[j] = p.rewards[(first + j) * p.n_actions + actions[j]]
        start = p.starts[actions[j] * p.n_states + first + j]
        count = p.starts[actions[j] * p.n_states + first + j + 1] - start
        if length == p.n_states:
            for i in range(start, start + count):
                entries[p.columns[i] * SLICE + j] = p.discount * p.entries[i]
        else:
            for i in range(count):
                columns[i * SLICE + j] = p.columns[start + i]
                entries[i * SLICE + j] = p.discount * p.entries[start + i]


cdef inline void back_up(
    const Slice* part, Py_ssize_t n_states, const double* values, double* out
) noexcept nogil:
    cdef Py_ssize_t i, v
    cdef const vd* entries = <const vd*> part.entries
    cdef vd sums[VECTORS]
    for v in range(VECTORS):
        sums[v] = (<const vd*> part.rewards)[v]
    if part.length == n_states:
        for i in range(n_states):
            for v in range(VECTORS):
                sums[v] += entries[i * VECTORS + v] * vd_all(values[i])
    else:
        for i in range(part.length):
            for v in range(VECTORS):
                sums[v] += entries[i * VECTORS + v] * vd_gather(
                    values, part.columns + i * SLICE + v * VD_LANES
                )
    for v in range(VECTORS):
        (<vd*> out)[v] = sums[v]


cdef inline void improve_states(
    const Slice* parts, const Problem* problem, const double* values, double* q, Py_ssize_t step,
    double* best, Py_ssize_t* policy,
) noexcept nogil:
    """`parts` has a slice for each action, and `q` a row of `step` values."""
    cdef Py_ssize_t a, v, j
    cdef double choices[SLICE]
    cdef vd highest, choice, value
    for a in range(problem.n_actions):
        back_up(parts + a, problem.n_states, values, q + a * step)
    for v in range(VECTORS):
        highest, choice = (<vd*> q)[v], vd_all(0)
        for a in range(1, problem.n_actions):
            value = (<vd*> (q + a * step))[v]
            choice = vd_if_above(value, highest, vd_all(a), choice)
            highest = vd_max(highest, value)
        (<vd*> best)[v], (<vd*> choices)[v] = highest, choice
    for j in range(SLICE):
        policy[j] = <Py_ssize_t> choices[j]


cdef class Sweeps:
    cdef Problem problem
    cdef tuple arrays  # keeps what `problem` points to
    cdef Py_ssize_t n_groups  # of states
    cdef Slice* slices        # (n_groups, A)
    cdef Slice* chosen        # (n_groups,) the rows of `followed`
    cdef Py_ssize_t* followed
    cdef double* numbers
    cdef int* indices

    def __cinit__(
        self,
        const int[::1] starts, const int[::1] columns, const double[::1] entries,  # in
        const double[:, ::1] rewards, double discount,  # in
    ):
        cdef Py_ssize_t S = rewards.shape[0], A = rewards.shape[1], i, size = 0
        cdef Py_ssize_t actions[SLICE]
        self.arrays = starts, columns, entries, rewards
        self.problem = Problem(&starts[0], &columns[0], &entries[0], &rewards[0, 0], discount, S, A)
        self.n_groups = (S + SLICE - 1) // SLICE
        self.slices = <Slice*> calloc(self.n_groups * (A + 1), sizeof(Slice))
        self.followed = <Py_ssize_t*> calloc(self.n_groups * SLICE, sizeof(Py_ssize_t))
        if not self.slices or not self.followed:
            raise MemoryError
        self.chosen = self.slices + self.n_groups * A
        with nogil:
            for i in range(self.n_groups * A):
                repeat(i % A, actions)
                self.slices[i].length = length_for(&self.problem, i // A * SLICE, actions)
                self.chosen[i // A].length = max(self.chosen[i // A].length, self.slices[i].length)
            for i in range(self.n_groups * (A + 1)):
                size += SLICE * self.slices[i].length
        # The system hands over only the pages that are touched.
        self.numbers = <double*> calloc(size + self.n_groups * SLICE, sizeof(double))
        self.indices = <int*> calloc(size, sizeof(int))
        if not self.numbers or not self.indices:
            raise MemoryError
        with nogil:
            size = 0
            for i in range(self.n_groups * (A + 1)):
                self.slices[i].columns = self.indices + size
                self.slices[i].entries = self.numbers + self.n_groups * SLICE + size
                size += SLICE * self.slices[i].length
            for i in range(self.n_groups * A):
                repeat(i % A, actions)
                fill(self.slices + i, &self.problem, i // A * SLICE, actions)
            for i in range(self.n_groups):
                self.followed[i * SLICE] = -1

    def __dealloc__(self):
        free(self.slices)
        free(self.followed)
        free(self.numbers)
        free(self.indices)

    def improve(
        self,
        const double[::1] values,  # in
        double[:, ::1] q, double[::1] best, Py_ssize_t[::1] policy,  # out
        int n_threads,  # in
    ):
        cdef Py_ssize_t i
        for i in prange(self.n_groups, nogil=True, num_threads=n_threads, schedule="static"):
            improve_states(
                self.slices + i * self.problem.n_actions, &self.problem, &values[0],
                &q[0, i * SLICE], q.shape[1], &best[i * SLICE], &policy[i * SLICE],
            )

    def evaluate(
        self,
        const Py_ssize_t[::1] policy,  # in
        double[::1] values,  # in and out
        Py_ssize_t n_pairs, int n_threads,  # in
    ):
        cdef Py_ssize_t S = self.problem.n_states, i, _
        cdef double* between = self.numbers
        with nogil:
            for i in prange(self.n_groups, num_threads=n_threads, schedule="static"):
                if memcmp(self.followed + i * SLICE, &policy[i * SLICE], sizeof(policy[0]) * SLICE):
                    fill(self.chosen + i, &self.problem, i * SLICE, &policy[i * SLICE])
            memcpy(self.followed, &policy[0], policy.shape[0] * sizeof(Py_ssize_t))
            for _ in range(n_pairs):
                for i in prange(self.n_groups, num_threads=n_threads, schedule="static"):
                    back_up(self.chosen + i, S, &values[0], between + i * SLICE)
                for i in prange(self.n_groups, num_threads=n_threads, schedule="static"):
                    back_up(self.chosen + i, S, between, &values[i * SLICE])


cdef inline void repeat(Py_ssize_t action, Py_ssize_t* actions) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(SLICE):
        actions[j] = action
