"""A softmax over the cells of a grid for each next fixation: likelihood, gradient and draws.

The logit of cell s, with the eyes at cell c, is

    coefficients . planes(s) + gate(s - c) near(s) + saccades[table](s - c)
        + the sum over earlier fixations e of returns[lag](s - e).

Rows are padded to whole vectors, and offset tables have their zero at their centre.
"""

from libc.math cimport INFINITY, M_LOG2E, log
from libc.string cimport memcpy

from scanpath._ext.simd cimport (
    VF_LANES, flush_subnormals, load, restore_subnormals, store, vf, vf_all, vf_exp2, vf_max, vf_sum
)

cpdef enum:
    PADDING = 8
    MAX_LAG = 32

cdef enum:
    BEGIN, CURRENT, TABLE, TARGET_X, TARGET_Y


cdef struct Terms:
    float* planes        # (n_planes + 1, rows, stride); the last is `near`
    float* coefficients  # (n_queries, n_planes)
    float* saccades      # (n_tables, table_rows, table_stride)
    float* returns       # (n_lags, window, window)


cdef struct Shape:
    Py_ssize_t n_planes
    Py_ssize_t rows
    Py_ssize_t columns
    Py_ssize_t stride
    Py_ssize_t table_rows
    Py_ssize_t table_stride
    Py_ssize_t n_lags
    Py_ssize_t window
    const float* gate        # like one table of saccades
    const Py_ssize_t* cells  # (n, 2) visited; x is -1 at a gap


cdef inline Py_ssize_t table_origin(Shape shape, const Py_ssize_t* query) noexcept nogil:
    """Where cell (0, 0) lies in an offset table."""
    cdef const Py_ssize_t* cell = shape.cells + 2 * query[CURRENT]
    return (
        (shape.table_rows // 2 - cell[1]) * shape.table_stride + shape.table_stride // 2 - cell[0]
    )


cdef inline void stamp_returns(
    Shape shape, const Py_ssize_t* query, float* returns, float* grid, bint backward
) noexcept nogil:
    """Add the windows around earlier fixations to the grid, or the reverse."""
    cdef Py_ssize_t radius = shape.window // 2, lag, x, y, left, width, i
    cdef const Py_ssize_t* cell
    cdef float* window
    cdef float* row
    for lag in range(1, min(query[CURRENT] - query[BEGIN], <Py_ssize_t> MAX_LAG) + 1):
        cell = shape.cells + 2 * (query[CURRENT] - lag)
        if cell[0] < 0:
            continue
        x, left = cell[0], max(cell[0] - radius, 0)
        width = min(x + radius + 1, shape.columns) - left
        for y in range(max(cell[1] - radius, 0), min(cell[1] + radius + 1, shape.rows)):
            row = grid + y * shape.stride + left
            window = returns + left - x + radius + shape.window * (
                (min(lag, shape.n_lags) - 1) * shape.window + y - cell[1] + radius
            )
            if backward:
                for i in range(width):
                    window[i] += row[i]
            else:
                for i in range(width):
                    row[i] += window[i]


cdef void fill_logits(
    Shape shape, Terms terms, const Py_ssize_t* query, const float* coefficients, float* grid
) noexcept nogil:
    cdef Py_ssize_t size = shape.rows * shape.stride, origin = table_origin(shape, query)
    cdef Py_ssize_t y, v, j, at, offset
    cdef const float* near = terms.planes + shape.n_planes * size
    cdef const float* table = terms.saccades + query[TABLE] * shape.table_rows * shape.table_stride
    cdef vf logit
    for y in range(shape.rows):
        for v in range(shape.stride // VF_LANES):
            at = y * shape.stride + v * VF_LANES
            offset = origin + y * shape.table_stride + v * VF_LANES
            logit = load(table + offset) + load(shape.gate + offset) * load(near + at)
            for j in range(shape.n_planes):
                logit += load(terms.planes + j * size + at) * coefficients[j]
            store(grid + at, logit)
    stamp_returns(shape, query, terms.returns, grid, False)
    for y in range(shape.rows):
        for at in range(shape.columns, shape.stride):
            grid[y * shape.stride + at] = -1e30


cdef double exponentiate(Py_ssize_t size, float* grid, double* total) noexcept nogil:
    """Turn logits into weights that sum to `total`, and return the log partition function."""
    cdef Py_ssize_t v
    cdef vf highest = vf_all(-INFINITY), sums = vf_all(0), weight
    cdef float lanes[VF_LANES]
    for v in range(size // VF_LANES):
        highest = vf_max(highest, load(grid + v * VF_LANES))
    store(lanes, highest)
    for v in range(1, VF_LANES):
        lanes[0] = max(lanes[0], lanes[v])
    for v in range(size // VF_LANES):
        weight = vf_exp2((load(grid + v * VF_LANES) - lanes[0]) * <float> M_LOG2E)
        store(grid + v * VF_LANES, weight)
        sums += weight
    total[0] = vf_sum(sums)
    return lanes[0] + log(total[0])


cdef void add_gradient(
    Shape shape, Terms terms, Terms gradient, const Py_ssize_t* query, Py_ssize_t number,
    float* errors,
) noexcept nogil:
    """`errors` is the log likelihood's gradient with respect to the logits."""
    cdef Py_ssize_t size = shape.rows * shape.stride, origin = table_origin(shape, query)
    cdef Py_ssize_t y, v, j, at, offset
    cdef float* near = gradient.planes + shape.n_planes * size
    cdef float* table = gradient.saccades + query[TABLE] * shape.table_rows * shape.table_stride
    cdef float* plane
    cdef float coefficient
    cdef vf error, dot
    for y in range(shape.rows):
        for v in range(shape.stride // VF_LANES):
            at = y * shape.stride + v * VF_LANES
            offset = origin + y * shape.table_stride + v * VF_LANES
            error = load(errors + at)
            store(table + offset, load(table + offset) + error)
            store(near + at, load(near + at) + error * load(shape.gate + offset))
    for j in range(shape.n_planes):
        coefficient = terms.coefficients[number * shape.n_planes + j]
        plane, dot = gradient.planes + j * size, vf_all(0)
        for v in range(size // VF_LANES):
            error = load(errors + v * VF_LANES)
            dot += error * load(terms.planes + j * size + v * VF_LANES)
            store(plane + v * VF_LANES, load(plane + v * VF_LANES) + error * coefficient)
        gradient.coefficients[number * shape.n_planes + j] = vf_sum(dot)
    stamp_returns(shape, query, gradient.returns, errors, True)


cdef Py_ssize_t draw_cell(Shape shape, const float* weights, double level) noexcept nogil:
    """Invert the distribution function a vector at a time. Rounding never picks a weight of 0."""
    cdef Py_ssize_t v, last = 0, lane, chosen = 0
    cdef double mass, before = level
    for v in range(shape.rows * shape.stride // VF_LANES):
        mass = vf_sum(load(weights + v * VF_LANES))
        if mass > 0:
            last, before = v * VF_LANES, level
            level -= mass
            if level < 0:
                break
    for lane in range(VF_LANES):
        if weights[last + lane] > 0:
            chosen = last + lane
            before -= weights[chosen]
            if before < 0:
                break
    return chosen


cdef Terms view_terms(arrays):
    cdef const float[:, :, ::1] planes = arrays[0], saccades = arrays[2], returns = arrays[3]
    cdef const float[:, ::1] coefficients = arrays[1]
    return Terms(
        <float*> &planes[0, 0, 0], <float*> &coefficients[0, 0], <float*> &saccades[0, 0, 0],
        <float*> &returns[0, 0, 0],
    )


def run(
    arrays, const float[:, ::1] gate, Py_ssize_t columns, const Py_ssize_t[:, ::1] cells,  # in
    const Py_ssize_t[:, ::1] queries,  # in
    float[:, ::1] scratch, double[::1] log_likelihoods,  # out
    gradients,  # in and out
    float[:, :, ::1] log_densities,  # out
    const double[::1] uniforms,  # in
    Py_ssize_t[::1] drawn,  # out
):
    cdef Terms terms = view_terms(arrays), gradient = terms
    cdef Shape shape = Shape(
        arrays[1].shape[1], scratch.shape[0], columns, scratch.shape[1], gate.shape[0],
        gate.shape[1], arrays[3].shape[0], arrays[3].shape[1], &gate[0, 0], &cells[0, 0],
    )
    cdef bint learn = gradients is not None, keep = log_densities is not None
    cdef bint draw = drawn is not None
    cdef Py_ssize_t size = shape.rows * shape.stride, i, at, target
    cdef float* grid = &scratch[0, 0]
    cdef float* kept = NULL
    cdef const Py_ssize_t* query
    cdef double total = 1, log_partition
    cdef float scale
    cdef unsigned mode
    if learn:
        gradient = view_terms(gradients)
    with nogil:
        mode = flush_subnormals()
        for i in range(queries.shape[0]):
            query = &queries[i, 0]
            target = query[TARGET_Y] * shape.stride + query[TARGET_X]
            fill_logits(shape, terms, query, terms.coefficients + i * shape.n_planes, grid)
            log_likelihoods[i] = grid[target]
            if keep:
                kept = &log_densities[i, 0, 0]
                memcpy(kept, grid, size * sizeof(float))
            log_partition = exponentiate(size, grid, &total)
            log_likelihoods[i] -= log_partition
            if keep:
                for at in range(size):
                    kept[at] -= <float> log_partition
            if draw:
                drawn[i] = draw_cell(shape, grid, uniforms[i] * total)
            if learn:
                scale = <float> (-1 / total)
                for at in range(size):
                    grid[at] *= scale
                grid[target] += 1
                add_gradient(shape, terms, gradient, query, i, grid)
        restore_subnormals(mode)
