# Dynamic programs that align one path with several others, one in each SIMD lane.

from libc.math cimport INFINITY, M_PI, fabs, sqrt

from scanpath._ext.simd cimport VD_LANES, inlined_void, vd, vd_all, vd_max, vd_min, vd_sqrt

cdef enum Recursion:
    WARPING     # least sum of distances
    LEASH       # least largest distance, squared
    SACCADES    # warping of MultiMatch's saccades, with the table kept

# The columns of a saccade. Its vector comes first, as that is what is aligned.
cdef enum:
    DX, DY, START_X, START_Y, DIRECTION, AMPLITUDE, DURATION
    N_MEASURES = 5
    MEASURE_VECTORS = (N_MEASURES + VD_LANES - 1) // VD_LANES

cdef enum:
    MOST_REPEATS = 6


cdef struct Lanes:
    Py_ssize_t length  # of the longest; the cells past a shorter one's end are never read
    vd* x
    vd* y
    vd* table          # rows of length + 1 with a border in front; one row unless SACCADES
    # ScanMatch's paths return to the same cells, so each cell's gains are kept in a slot.
    double match       # the gain at no distance
    Py_ssize_t n_slots  # a power of two
    double* keys       # (n_slots, 2) the cell in each; negative if there is none
    vd* gains          # (n_slots, length)


cdef inline inlined_void fill_table(
    Recursion recursion, Lanes lanes, const double* path, Py_ssize_t length, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef vd* above = lanes.table
    cdef vd* row = lanes.table
    cdef const double* point
    cdef vd dx, dy, cost, diagonal, up, left
    above[0] = vd_all(0)
    for j in range(1, lanes.length + 1):
        above[j] = vd_all(INFINITY)
    for i in range(length):
        point = path + i * width
        if recursion == SACCADES:
            above, row = row, row + lanes.length + 1
        diagonal = above[0]
        left = row[0] = vd_all(INFINITY)
        for j in range(lanes.length):
            up = above[j + 1]
            dx, dy = lanes.x[j] - point[0], lanes.y[j] - point[1]
            cost = dx * dx + dy * dy
            left = vd_min(left, vd_min(up, diagonal))
            left = vd_max(left, cost) if recursion == LEASH else left + vd_sqrt(cost)
            row[j + 1] = left
            diagonal = up


cdef inline inlined_void align_repeats(Lanes lanes, const vd* gains, Py_ssize_t n) noexcept nogil:
    """Advance the table's row by `n` rows of one symbol, which stay in registers."""
    cdef vd lefts[MOST_REPEATS]
    cdef vd diagonal = vd_all(0), up, gain, below
    cdef Py_ssize_t j, k
    for k in range(n):
        lefts[k] = vd_all(0)
    for j in range(lanes.length):
        up, gain, below = lanes.table[j + 1], gains[j], diagonal
        diagonal = up
        # The rows between add nothing to `up`: a row with more repeats can do all that they can.
        for k in range(n):
            lefts[k], below = vd_max(lefts[k], vd_max(up, below + gain)), lefts[k]
        lanes.table[j + 1] = lefts[n - 1]


cdef inline const vd* gains_of(Lanes lanes, const double* cell) noexcept nogil:
    """What aligning a cell with each symbol of the lanes earns, beyond two gaps."""
    cdef Py_ssize_t slot = (<Py_ssize_t> cell[0] + 16 * <Py_ssize_t> cell[1]) & (lanes.n_slots - 1)
    cdef double* key = lanes.keys + 2 * slot
    cdef vd* gains = lanes.gains + slot * lanes.length
    cdef vd dx, dy
    cdef Py_ssize_t j
    if key[0] != cell[0] or key[1] != cell[1]:
        key[0], key[1] = cell[0], cell[1]
        for j in range(lanes.length):
            dx, dy = lanes.x[j] - key[0], lanes.y[j] - key[1]
            gains[j] = lanes.match - vd_sqrt(dx * dx + dy * dy)
    return gains


cdef inline void align_cells(Lanes lanes, const double* cells, Py_ssize_t length) noexcept nogil:
    """Needleman-Wunsch, counted from the score of gaps alone so that a gap needs no sum."""
    cdef Py_ssize_t i = 0, n, j
    cdef const vd* gains
    for j in range(lanes.length + 1):
        lanes.table[j] = vd_all(0)
    while i < length:
        n = 1  # binning durations repeats a cell
        while (
            n < MOST_REPEATS and i + n < length
            and cells[2 * (i + n)] == cells[2 * i] and cells[2 * (i + n) + 1] == cells[2 * i + 1]
        ):
            n += 1
        gains = gains_of(lanes, cells + 2 * i)
        # A literal count makes the compiler unroll a copy for it.
        if n == 1:
            align_repeats(lanes, gains, 1)
        elif n == 2:
            align_repeats(lanes, gains, 2)
        elif n == 3:
            align_repeats(lanes, gains, 3)
        elif n == 4:
            align_repeats(lanes, gains, 4)
        elif n == 5:
            align_repeats(lanes, gains, 5)
        else:
            align_repeats(lanes, gains, MOST_REPEATS)
        i += n


cdef inline double distance(const double* a, const double* b) noexcept nogil:
    return sqrt((a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]))


cdef inline void saccade_differences(const double* a, const double* b, double* out) noexcept nogil:
    cdef double turn = fabs(a[DIRECTION] - b[DIRECTION])
    out[0] = distance(a + DX, b + DX)
    out[1] = min(turn, 2 * M_PI - turn)
    out[2] = fabs(a[AMPLITUDE] - b[AMPLITUDE])
    out[3] = distance(a + START_X, b + START_X)
    out[4] = fabs(a[DURATION] - b[DURATION]) / max(a[DURATION], b[DURATION], 1e-300)


cdef inline void median_differences(
    Lanes lanes, Py_ssize_t lane, const double* a, Py_ssize_t i, const double* b, Py_ssize_t j,
    Py_ssize_t width, vd* ranked, double* out,
) noexcept nogil:
    """Follow one lane's best alignment back from its last cell (i, j)."""
    cdef const double* table = <const double*> lanes.table + lane
    cdef Py_ssize_t stride = (lanes.length + 1) * VD_LANES, n = 0, m, k, v, cell
    cdef double diagonal, up, left
    cdef bint rises, shifts
    cdef vd value, other
    while i:
        ranked[(n + 1) * MEASURE_VECTORS - 1] = vd_all(0)
        saccade_differences(
            a + (i - 1) * width, b + (j - 1) * width, <double*> (ranked + n * MEASURE_VECTORS)
        )
        n += 1
        cell = (i - 1) * stride + (j - 1) * VD_LANES
        diagonal, up, left = table[cell], table[cell + VD_LANES], table[cell + stride]
        rises = min(diagonal, up) <= left
        shifts = (diagonal <= up) | (left < up)
        i, j = i - rises, j - shifts

    # An insertion sort without branches, of all the measures at once.
    for m in range(1, n):
        for v in range(MEASURE_VECTORS):
            value = ranked[m * MEASURE_VECTORS + v]
            for k in range(m):
                other = ranked[k * MEASURE_VECTORS + v]
                ranked[k * MEASURE_VECTORS + v] = vd_min(other, value)
                value = vd_max(other, value)
            ranked[m * MEASURE_VECTORS + v] = value
    for v in range(N_MEASURES):
        out[v] = 0.5 * (
            (<double*> (ranked + (n - 1) // 2 * MEASURE_VECTORS))[v]
            + (<double*> (ranked + n // 2 * MEASURE_VECTORS))[v]
        )
