# Dynamic programs that align one path with several others, one in each SIMD lane.

from libc.math cimport INFINITY, M_PI, fabs, sqrt

from scanpath._ext.simd cimport VD_LANES, inlined_void, vd, vd_all, vd_max, vd_min, vd_sqrt

cdef enum Recursion:
    WARPING     # least sum of distances
    LEASH       # least largest distance, squared
    ALIGNMENT   # greatest sum of (threshold - distance) and gaps
    SACCADES    # warping of MultiMatch's saccades, with the table kept

# The columns of a saccade. Its vector comes first, as that is what is aligned.
cdef enum:
    DX, DY, START_X, START_Y, DIRECTION, AMPLITUDE, DURATION
    N_MEASURES = 5
    MEASURE_VECTORS = (N_MEASURES + VD_LANES - 1) // VD_LANES


cdef struct Lanes:
    Py_ssize_t length  # of the longest; the cells past a shorter one's end are never read
    vd* x
    vd* y
    vd* costs
    vd* table          # rows of length + 1 with a border in front; one row unless SACCADES
    double threshold
    double gap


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
        above[j] = vd_all(j * lanes.gap if recursion == ALIGNMENT else INFINITY)
    for i in range(length):
        point = path + i * width
        # Binning durations repeats a symbol, and its row of costs with it.
        if recursion == ALIGNMENT and (
            i == 0 or point[0] != point[-width] or point[1] != point[1 - width]
        ):
            for j in range(lanes.length):
                dx, dy = lanes.x[j] - point[0], lanes.y[j] - point[1]
                lanes.costs[j] = lanes.threshold - vd_sqrt(dx * dx + dy * dy)
        if recursion == SACCADES:
            above, row = row, row + lanes.length + 1
        diagonal = above[0]
        left = vd_all((i + 1) * lanes.gap if recursion == ALIGNMENT else INFINITY)
        row[0] = left
        for j in range(lanes.length):
            up = above[j + 1]
            if recursion == ALIGNMENT:
                left = vd_max(left + lanes.gap, vd_max(up + lanes.gap, diagonal + lanes.costs[j]))
            else:
                dx, dy = lanes.x[j] - point[0], lanes.y[j] - point[1]
                cost = dx * dx + dy * dy
                left = vd_min(left, vd_min(up, diagonal))
                left = vd_max(left, cost) if recursion == LEASH else left + vd_sqrt(cost)
            row[j + 1] = left
            diagonal = up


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
