"""Point-based backups of a POMDP's lower and upper bounds."""

cimport cython
from libc.math cimport INFINITY, fabs
from libc.stdlib cimport calloc, free

from scanpath._ext.pomdp_bounds cimport (
    BLOCK, Belief, Lower, Upper, add_point, informed_value, lower_values, refine_upper, vector_at
)

VECTORS_PER_BLOCK = BLOCK


@cython.final
cdef class Bounds:
    cdef Lower lower
    cdef Upper upper
    cdef object lower_arrays, upper_arrays  # keep the memory alive

    def view_vectors(
        self,
        double[:, :, ::1] vectors, int[::1] actions, int[::1] uses,  # in and out
        count,  # in
    ):
        self.lower_arrays = vectors, actions, uses
        self.lower = Lower(vectors.shape[1], count, &vectors[0, 0, 0], &actions[0], &uses[0])

    def view_points(
        self,
        const double[:, ::1] informed, const double[::1] corners,  # in
        const Py_ssize_t[::1] buckets,  # in
        Py_ssize_t[::1] starts, int[::1] states, double[::1] inverses,  # in and out
        double[::1] gains, double[::1] keys,  # in and out
        count,  # in
    ):
        self.upper_arrays = informed, corners, buckets, starts, states, inverses, gains, keys
        self.upper = Upper(
            count, count, informed.shape[1], &informed[0, 0], &corners[0], &buckets[0],
            &starts[0], &states[0], &inverses[0], &gains[0], &keys[0],
        )

    @property
    def n_vectors(self):
        return self.lower.count

    @property
    def n_points(self):
        return self.upper.count


cdef struct Matrix:
    const int* starts
    const int* columns
    const double* entries


@cython.final
cdef class Search:
    cdef object arrays
    cdef Matrix transitions, emissions
    cdef const double* rewards
    cdef double discount
    cdef Py_ssize_t S, A, Z  # states, actions and observations
    cdef Belief here
    cdef Belief* children  # (A, Z), of which each action's possible ones come first
    cdef int* indices      # the memory of the integers below, and of the beliefs' states
    cdef int* n_children
    cdef int* observations  # (A, Z) each child's
    cdef int* slots        # (Z,)
    cdef int* reached      # (S,)
    cdef double* numbers   # the memory of the floats below, and of the beliefs' masses
    cdef double* dense     # (S,) zeros between uses
    cdef double* future    # (S,)
    cdef double* immediate  # (A,)
    cdef double* ceilings  # (A,) upper bounds on each action's value

    def __cinit__(
        self,
        const int[::1] starts, const int[::1] columns, const double[::1] entries,  # in
        const int[::1] emission_starts, const int[::1] emission_columns,  # in
        const double[::1] emission_entries, const double[:, ::1] rewards, double discount,  # in
        Py_ssize_t n_observations,  # in
    ):
        self.arrays = (
            starts, columns, entries, emission_starts, emission_columns, emission_entries, rewards
        )
        self.transitions = Matrix(&starts[0], &columns[0], &entries[0])
        self.emissions = Matrix(&emission_starts[0], &emission_columns[0], &emission_entries[0])
        self.rewards, self.discount = &rewards[0, 0], discount
        cdef Py_ssize_t S = rewards.shape[0], A = rewards.shape[1], n = n_observations
        self.S, self.A, self.Z = S, A, n
        cdef Py_ssize_t pool = S + emission_columns.shape[0]
        self.children = <Belief*> calloc(A * n, sizeof(Belief))
        self.indices = <int*> calloc(pool + A + A * n + n + S, sizeof(int))
        self.numbers = <double*> calloc(pool + 2 * S + 2 * A, sizeof(double))
        if not self.children or not self.indices or not self.numbers:
            raise MemoryError
        self.here.states, self.here.masses = self.indices, self.numbers
        self.n_children = self.indices + pool
        self.observations = self.n_children + A
        self.slots = self.observations + A * n
        self.reached = self.slots + n
        self.dense = self.numbers + pool
        self.future = self.dense + S
        self.immediate = self.future + S
        self.ceilings = self.immediate + A

    def __dealloc__(self):
        free(self.children)
        free(self.indices)
        free(self.numbers)

    cdef void visit(self, const double* belief, Lower* lower, Upper* upper) noexcept nogil:
        cdef Py_ssize_t s
        self.here.size, self.here.total = 0, 1
        for s in range(self.S):
            if belief[s] > 1e-200:  # so that its inverse is finite
                self.here.states[self.here.size], self.here.masses[self.here.size] = s, belief[s]
                self.here.size += 1
        informed_value(upper, &self.here)
        refine_upper(upper, &self.here, self.dense)
        if lower:
            lower_values(lower, &self.here, 1)

    cdef Py_ssize_t predict(self, Py_ssize_t a) noexcept nogil:
        """Put the next states' probabilities in `dense`, and list them in `reached`."""
        cdef Py_ssize_t i, j, row, n = 0
        cdef Matrix matrix = self.transitions
        cdef double mass, reward
        self.immediate[a] = 0
        for i in range(self.here.size):
            row = a * self.S + self.here.states[i]
            reward = self.rewards[self.here.states[i] * self.A + a]
            self.immediate[a] += self.here.masses[i] * reward
            for j in range(matrix.starts[row], matrix.starts[row + 1]):
                mass = self.here.masses[i] * matrix.entries[j]
                if self.dense[matrix.columns[j]] == 0 and mass > 0:
                    self.reached[n] = matrix.columns[j]
                    n += 1
                self.dense[matrix.columns[j]] += mass
        return n

    cdef void expand(self, Py_ssize_t a) noexcept nogil:
        """Make the beliefs that follow an action, each scaled by its observation's probability."""
        cdef Py_ssize_t n_reached = self.predict(a), i, j, row, n = 0
        cdef Matrix matrix = self.emissions
        cdef Py_ssize_t used = self.S + matrix.starts[a * self.S]
        cdef Belief* children = self.children + a * self.Z
        cdef int* observations = self.observations + a * self.Z
        cdef Belief* child
        for i in range(n_reached):
            row = a * self.S + self.reached[i]
            for j in range(matrix.starts[row], matrix.starts[row + 1]):
                if not self.slots[matrix.columns[j]]:
                    observations[n], children[n].size = matrix.columns[j], 0
                    n += 1
                    self.slots[matrix.columns[j]] = n
                children[self.slots[matrix.columns[j]] - 1].size += 1
        for i in range(n):
            children[i].states, children[i].masses = self.indices + used, self.numbers + used
            used += children[i].size
            children[i].size, children[i].total = 0, 0
        for i in range(n_reached):
            row = a * self.S + self.reached[i]
            for j in range(matrix.starts[row], matrix.starts[row + 1]):
                child = children + self.slots[matrix.columns[j]] - 1
                child.states[child.size] = self.reached[i]
                child.masses[child.size] = self.dense[self.reached[i]] * matrix.entries[j]
                child.total += child.masses[child.size]
                child.size += 1
            self.dense[self.reached[i]] = 0
        for i in range(n):
            self.slots[observations[i]] = 0
        self.n_children[a] = n

    cdef Py_ssize_t back_up_upper(self, Upper* upper, const Upper* after) noexcept nogil:
        """Return the most promising action. Only those that could be it meet the points."""
        cdef Py_ssize_t a, i, best
        cdef Belief* child
        cdef bint changed = True
        for a in range(self.A):
            self.expand(a)
            self.ceilings[a] = self.immediate[a]
            for i in range(self.n_children[a]):
                child = self.children + a * self.Z + i
                informed_value(after, child)
                self.ceilings[a] += self.discount * child.upper
        while changed:
            best, changed = highest(self.ceilings, self.A), False
            for i in range(self.n_children[best]):
                child = self.children + best * self.Z + i
                if not child.refined:
                    self.ceilings[best] -= self.discount * child.upper
                    refine_upper(after, child, self.dense)
                    self.ceilings[best] += self.discount * child.upper
                    changed = True
        if improves(self.here.upper, self.ceilings[best]):
            add_point(upper, &self.here, self.ceilings[best])
            self.here.upper = self.ceilings[best]
        return best

    cdef void back_up_lower(self, Lower* lower, const Lower* after) noexcept nogil:
        cdef Py_ssize_t a, i, best = -1
        cdef double value
        while True:
            a = highest(self.ceilings, self.A)
            if self.ceilings[a] <= self.here.lower:
                break
            self.ceilings[a] = -INFINITY
            lower_values(after, self.children + a * self.Z, self.n_children[a])
            value = self.immediate[a]
            for i in range(self.n_children[a]):
                value += self.discount * self.children[a * self.Z + i].lower
            if improves(value, self.here.lower):
                best, self.here.lower = a, value
        if best >= 0:
            self.add_vector(best, lower, after)

    cdef void add_vector(self, Py_ssize_t a, Lower* lower, const Lower* after) noexcept nogil:
        cdef Py_ssize_t i, j, s, likeliest = 0
        cdef Belief* children = self.children + a * self.Z
        cdef Matrix matrix = self.emissions
        cdef double* vector = vector_at(lower, lower.count)
        cdef double value
        for i in range(self.n_children[a]):
            self.slots[self.observations[a * self.Z + i]] = i + 1
            if children[i].total > children[likeliest].total:
                likeliest = i
        for s in range(self.S):
            value = 0
            for j in range(matrix.starts[a * self.S + s], matrix.starts[a * self.S + s + 1]):
                i = self.slots[matrix.columns[j]]  # any plan will do after the impossible
                value += matrix.entries[j] * vector_at(
                    after, children[i - 1 if i else likeliest].vector
                )[s * BLOCK]
            self.future[s] = value
        for i in range(self.n_children[a]):
            self.slots[self.observations[a * self.Z + i]] = 0
        matrix = self.transitions
        for s in range(self.S):
            value = 0
            for j in range(matrix.starts[a * self.S + s], matrix.starts[a * self.S + s + 1]):
                value += matrix.entries[j] * self.future[matrix.columns[j]]
            vector[s * BLOCK] = self.rewards[s * self.A + a] + self.discount * value
        lower.actions[lower.count], lower.uses[lower.count] = a, 1
        lower.count += 1

    def bounds(
        self,
        Bounds bounds,  # in and out
        const double[::1] belief,  # in
    ):
        self.visit(&belief[0], &bounds.lower, &bounds.upper)
        return self.here.lower, self.here.upper

    def back_up(
        self,
        Bounds bounds, Bounds after,  # in and out
        const double[::1] belief,  # in
    ):
        with nogil:
            self.visit(&belief[0], &bounds.lower, &bounds.upper)
            self.back_up_upper(&bounds.upper, &after.upper)
            self.back_up_lower(&bounds.lower, &after.lower)
        return self.here.lower, self.here.upper

    def descend(
        self,
        Bounds bounds, Bounds after,  # in and out
        const double[::1] belief, double slack, double draw,  # in
        double[::1] out,  # out
    ):
        cdef Py_ssize_t a, i, n, chosen = -1
        cdef Belief* children
        cdef double excess, most = 0, total = 0
        with nogil:
            self.visit(&belief[0], NULL, &bounds.upper)
            a = self.back_up_upper(&bounds.upper, &after.upper)
            children, n = self.children + a * self.Z, self.n_children[a]
            lower_values(&after.lower, children, n)
            for i in range(n):
                excess = children[i].upper - children[i].lower - slack * children[i].total
                total += max(excess, 0.0)
                if excess > most:
                    chosen, most = i, excess
            total *= draw
            for i in range(n if draw >= 0 else 0):
                excess = children[i].upper - children[i].lower - slack * children[i].total
                if excess > 0 and total >= 0:
                    chosen = i
                    total -= excess
            if chosen >= 0:
                out[:] = 0
                for i in range(children[chosen].size):
                    out[children[chosen].states[i]] = (
                        children[chosen].masses[i] / children[chosen].total
                    )
        return chosen >= 0

    def retire_points(
        self,
        Bounds bounds,  # in and out
        Py_ssize_t first, Py_ssize_t end,  # in
    ):
        cdef Upper* upper = &bounds.upper
        cdef Py_ssize_t point, i, start
        cdef double gain, value
        with nogil:
            for point in range(first, end):
                gain, start = upper.gains[point], upper.starts[point]
                value, upper.gains[point] = gain, 0
                self.here.size = upper.starts[point + 1] - start
                for i in range(self.here.size):
                    self.here.states[i] = upper.states[start + i]
                    self.here.masses[i] = 1 / upper.inverses[start + i]
                    value += self.here.masses[i] * upper.corners[self.here.states[i]]
                self.here.upper = value + 1e-13 * fabs(value) + 1e-300  # look only for better
                refine_upper(upper, &self.here, self.dense)
                if self.here.upper >= value:
                    upper.gains[point] = gain


cdef inline Py_ssize_t highest(const double* values, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, best = 0
    for i in range(1, n):
        if values[i] > values[best]:
            best = i
    return best


cdef inline bint improves(double high, double low) noexcept nogil:
    return high - low > 1e-12 * fabs(high)
