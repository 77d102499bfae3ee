# Bounds on a POMDP's value at sparse beliefs. Both scale with the belief, which need not sum to 1.

from libc.math cimport INFINITY

from scanpath._ext.simd cimport VD_LANES, vd, vd_all, vd_max

cdef enum:
    BLOCK = 16  # vectors that lie side by side, state after state


cdef struct Belief:
    Py_ssize_t size
    int* states
    double* masses
    double total
    double lower
    double upper
    Py_ssize_t vector  # the one that gives `lower`
    Py_ssize_t twin    # a point that is this very belief, or -1
    bint refined       # whether `upper` has met the points


cdef struct Lower:
    Py_ssize_t n_states
    Py_ssize_t count
    double* vectors  # (blocks, S, BLOCK); spare places hold a huge negative number
    int* actions
    int* uses


# A sawtooth. Points are sorted by their likeliest state and then by key, apart from a new few.
cdef struct Upper:
    Py_ssize_t count
    Py_ssize_t n_sorted
    Py_ssize_t n_actions
    const double* informed      # (S, A) vectors whose maximum is a bound too
    const double* corners       # (S,)
    const Py_ssize_t* buckets   # (S + 1,) the sorted points of each state
    Py_ssize_t* starts          # into `states` and `inverses`
    int* states                 # by falling probability, so that a poor point fails early
    double* inverses            # 1 / probability
    double* gains               # the value less that of the corners: negative, or 0 once replaced
    double* keys                # gain / highest probability


cdef inline double* vector_at(const Lower* bound, Py_ssize_t index) noexcept nogil:
    """Its entries are BLOCK apart."""
    return bound.vectors + (index // BLOCK) * bound.n_states * BLOCK + index % BLOCK


cdef inline void lower_values(const Lower* bound, Belief* beliefs, Py_ssize_t n) noexcept nogil:
    """All of the beliefs meet a block while it is in the cache."""
    cdef Py_ssize_t block, b, i, j
    cdef const double* rows
    cdef const vd* row
    cdef Belief* belief
    cdef vd sums[BLOCK]
    cdef vd mass, top
    cdef double highest
    for b in range(n):
        beliefs[b].lower = -INFINITY
    for block in range((bound.count + BLOCK - 1) // BLOCK):
        rows = bound.vectors + block * bound.n_states * BLOCK
        for b in range(n):
            belief = beliefs + b
            for j in range(BLOCK // VD_LANES):
                sums[j] = vd_all(0)
            for i in range(belief.size):
                row = <const vd*> (rows + belief.states[i] * BLOCK)
                mass = vd_all(belief.masses[i])
                for j in range(BLOCK // VD_LANES):
                    sums[j] += mass * row[j]
            top = sums[0]
            for j in range(1, BLOCK // VD_LANES):
                top = vd_max(top, sums[j])
            highest = (<double*> &top)[0]
            for j in range(1, VD_LANES):
                highest = max(highest, (<double*> &top)[j])
            if highest > belief.lower:
                belief.lower, belief.vector = highest, block * BLOCK
    for b in range(n):
        choose_in_block(bound, beliefs + b)


cdef inline void choose_in_block(const Lower* bound, Belief* belief) noexcept nogil:
    cdef Py_ssize_t first = belief.vector, index, i
    cdef double value, highest = -INFINITY
    for index in range(first, min(first + BLOCK, bound.count)):
        value = 0
        for i in range(belief.size):
            value += belief.masses[i] * vector_at(bound, index)[belief.states[i] * BLOCK]
        if value >= highest:
            highest, belief.vector = value, index
    bound.uses[belief.vector] += 1


cdef inline void informed_value(const Upper* bound, Belief* belief) noexcept nogil:
    cdef Py_ssize_t a, i
    cdef double value
    belief.upper, belief.refined, belief.twin = -INFINITY, False, -1
    for a in range(bound.n_actions):
        value = 0
        for i in range(belief.size):
            value += belief.masses[i] * bound.informed[belief.states[i] * bound.n_actions + a]
        belief.upper = max(belief.upper, value)


cdef inline double corner_value(const Upper* bound, const Belief* belief) noexcept nogil:
    cdef Py_ssize_t i
    cdef double value = 0
    for i in range(belief.size):
        value += belief.masses[i] * bound.corners[belief.states[i]]
    return value


cdef inline double try_point(
    const Upper* bound, Py_ssize_t point, const double* dense, double best, Belief* belief
) noexcept nogil:
    """The lower of `best` and the point's gain times the most of it that fits in the belief."""
    cdef Py_ssize_t i = bound.starts[point], end = bound.starts[point + 1]
    cdef double gain = bound.gains[point], share = INFINITY
    while i < end:
        share = min(share, dense[bound.states[i]] * bound.inverses[i])
        if i + 3 < end:  # four at a time, as the exit is hard to predict
            share = min(share, min(
                dense[bound.states[i + 1]] * bound.inverses[i + 1],
                min(
                    dense[bound.states[i + 2]] * bound.inverses[i + 2],
                    dense[bound.states[i + 3]] * bound.inverses[i + 3],
                ),
            ))
            i += 3
        if share * gain >= best:
            return best
        i += 1
    belief.twin = point if share > belief.total * (1 - 1e-12) else -1
    return share * gain


cdef inline void refine_upper(const Upper* bound, Belief* belief, double* dense) noexcept nogil:
    """Lower `upper` to the sawtooth. `dense` is all zeros, before and after."""
    cdef Py_ssize_t i, point, state
    cdef double corners = corner_value(bound, belief), best = min(belief.upper - corners, 0.0)
    for i in range(belief.size):
        dense[belief.states[i]] = belief.masses[i]
    for point in range(bound.count - 1, bound.n_sorted - 1, -1):
        if bound.keys[point] * dense[bound.states[bound.starts[point]]] < best:
            best = try_point(bound, point, dense, best, belief)
    for i in range(belief.size):
        state = belief.states[i]
        for point in range(bound.buckets[state], bound.buckets[state + 1]):
            if bound.keys[point] * belief.masses[i] >= best:
                break
            best = try_point(bound, point, dense, best, belief)
    for i in range(belief.size):
        dense[belief.states[i]] = 0
    belief.upper, belief.refined = corners + best, True


cdef inline void add_point(Upper* bound, const Belief* belief, double value) noexcept nogil:
    cdef Py_ssize_t point = bound.count, first = bound.starts[point], i, j
    cdef double inverse
    if belief.twin >= 0:
        bound.gains[belief.twin] = 0
    for i in range(belief.size):
        inverse, j = 1 / belief.masses[i], first + i
        while j > first and bound.inverses[j - 1] > inverse:
            bound.inverses[j], bound.states[j] = bound.inverses[j - 1], bound.states[j - 1]
            j -= 1
        bound.inverses[j], bound.states[j] = inverse, belief.states[i]
    bound.starts[point + 1] = first + belief.size
    bound.gains[point] = value - corner_value(bound, belief)
    bound.keys[point] = bound.gains[point] * bound.inverses[first]
    bound.count += 1
