"""Comparisons of scanpaths, pair by pair. Path p is rows `offsets[p]` to `offsets[p + 1]`."""

from cython.parallel cimport prange
from libc.math cimport NAN, sqrt
from libc.stdlib cimport free
from libc.string cimport memset

from scanpath._ext.align_tables cimport (
    LEASH, MEASURE_VECTORS, N_MEASURES, SACCADES, WARPING, Lanes, align_cells, fill_table,
    median_differences,
)
from scanpath._ext.simd cimport VD_LANES, aligned_malloc, vd, vd_all, vd_max, vd_one_if_equal

cpdef enum:
    DTW = 0
    FRECHET = 1
    SCANMATCH = 2
    MULTIMATCH = 3
    MAX_TILE = 128
    VARIANT_PADDING = 4

cdef enum:
    MOST_SLOTS = 256
    MOST_GAINS = 65536  # vectors, over all slots


cdef struct Matrix:
    int metric
    const double* items
    Py_ssize_t width
    const Py_ssize_t* offsets
    Py_ssize_t n_rows
    Py_ssize_t n_columns
    Py_ssize_t first_column  # the path of column 0; 0 if the rows are the columns
    Py_ssize_t tile_size
    double threshold
    double gap
    const double* units      # MultiMatch's normalisers
    double* out


cdef inline Py_ssize_t length_of(const Matrix* matrix, Py_ssize_t path) noexcept nogil:
    return matrix.offsets[path + 1] - matrix.offsets[path]


cdef inline const double* items_of(const Matrix* matrix, Py_ssize_t path) noexcept nogil:
    return matrix.items + matrix.offsets[path] * matrix.width


cdef Py_ssize_t by_length(
    const Matrix* matrix, Py_ssize_t first, Py_ssize_t end, Py_ssize_t* paths
) noexcept nogil:
    """List a tile's paths, shortest first, so that lanes are alike. Return the longest length."""
    cdef Py_ssize_t path, k
    for path in range(first, end):
        k = path - first
        while k and length_of(matrix, paths[k - 1]) > length_of(matrix, path):
            paths[k] = paths[k - 1]
            k -= 1
        paths[k] = path
    return length_of(matrix, paths[end - first - 1])


cdef void compare_with_lanes(
    const Matrix* matrix, Lanes lanes, const Py_ssize_t* columns, Py_ssize_t n_lanes,
    Py_ssize_t row, vd* ranked,
) noexcept nogil:
    cdef Py_ssize_t n = length_of(matrix, row), width = matrix.width, lane, m, k, column
    cdef Py_ssize_t n_values = N_MEASURES if matrix.metric == MULTIMATCH else 1
    cdef const double* path = items_of(matrix, row)
    cdef double values[N_MEASURES]
    if matrix.metric == DTW:
        fill_table(WARPING, lanes, path, n, width)
    elif matrix.metric == FRECHET:
        fill_table(LEASH, lanes, path, n, width)
    elif matrix.metric == SCANMATCH:
        align_cells(lanes, path, n)
    else:
        fill_table(SACCADES, lanes, path, n, width)

    for lane in range(n_lanes):
        m = length_of(matrix, columns[lane])
        values[0] = (<double*> (lanes.table + m))[lane]
        if not n or not m:
            for k in range(n_values):
                values[k] = NAN
        elif matrix.metric == FRECHET:
            values[0] = sqrt(values[0])
        elif matrix.metric == SCANMATCH:
            values[0] = (values[0] + (n + m) * matrix.gap) / (matrix.threshold * max(n, m))
        elif matrix.metric == MULTIMATCH:
            median_differences(
                lanes, lane, path, n, items_of(matrix, columns[lane]), m, width, ranked, values
            )
            for k in range(N_MEASURES):
                values[k] = 1 - values[k] / matrix.units[k]
        column = columns[lane] - matrix.first_column
        for k in range(n_values):
            matrix.out[(row * matrix.n_columns + column) * n_values + k] = values[k]
            if not matrix.first_column:
                matrix.out[(column * matrix.n_columns + row) * n_values + k] = values[k]


cdef bint fill_tile(const Matrix* matrix, Py_ssize_t tile) noexcept nogil:
    """False if memory ran out."""
    cdef Py_ssize_t size = matrix.tile_size, across = (matrix.n_columns + size - 1) // size
    cdef Py_ssize_t top = tile // across * size, left = tile % across * size
    if not matrix.first_column and top > left:
        return True
    cdef Py_ssize_t rows[MAX_TILE]
    cdef Py_ssize_t columns[MAX_TILE]
    cdef Py_ssize_t n_rows = min(size, matrix.n_rows - top)
    cdef Py_ssize_t n_columns = min(size, matrix.n_columns - left)
    left += matrix.first_column
    cdef Py_ssize_t n = by_length(matrix, top, top + n_rows, rows)
    cdef Py_ssize_t m = by_length(matrix, left, left + n_columns, columns)
    cdef Py_ssize_t table_size = (n + 1 if matrix.metric == MULTIMATCH else 1) * (m + 1)
    cdef Py_ssize_t n_slots = matrix.metric == SCANMATCH
    while 0 < n_slots < min(<Py_ssize_t> MOST_SLOTS, n_rows * n, MOST_GAINS // (m + 1)):
        n_slots *= 2
    cdef Py_ssize_t n_vectors = 2 * m + table_size + (n + m) * MEASURE_VECTORS
    cdef vd* memory = <vd*> aligned_malloc((n_vectors + n_slots * (m + 1)) * sizeof(vd))
    if not memory:
        return False
    cdef Lanes lanes = Lanes(
        0, memory, memory + m, memory + 2 * m, matrix.threshold - 2 * matrix.gap, n_slots,
        <double*> (memory + n_vectors), memory + n_vectors + n_slots,
    )
    cdef Py_ssize_t group, first, n_lanes, lane, j, i
    cdef const double* items
    memset(memory, 0, 2 * m * sizeof(vd))
    for group in range((n_columns + VD_LANES - 1) // VD_LANES):
        first = group * VD_LANES
        n_lanes = min(<Py_ssize_t> VD_LANES, n_columns - first)
        for lane in range(n_lanes):
            items = items_of(matrix, columns[first + lane])
            lanes.length = length_of(matrix, columns[first + lane])
            for j in range(lanes.length):
                (<double*> (lanes.x + j))[lane] = items[j * matrix.width]
                (<double*> (lanes.y + j))[lane] = items[j * matrix.width + 1]
        for j in range(n_slots):
            lanes.keys[2 * j] = -1
        for i in range(first + n_lanes if top == left else n_rows):
            compare_with_lanes(
                matrix, lanes, columns + first, n_lanes, rows[i], lanes.table + table_size
            )
    free(memory)
    return True


def fill_tiles(
    int metric, const double[:, ::1] items, const Py_ssize_t[::1] offsets,  # in
    Py_ssize_t first_column, double threshold, double gap, const double[::1] units,  # in
    Py_ssize_t tile_size, Py_ssize_t first_tile, Py_ssize_t end_tile,  # in
    double[:, :, ::1] out,  # out
    int n_threads,  # in
):
    cdef Matrix matrix = Matrix(
        metric, &items[0, 0], items.shape[1], &offsets[0], out.shape[0], out.shape[1],
        first_column, tile_size, threshold, gap, NULL, &out[0, 0, 0],
    )
    cdef Py_ssize_t tile, n_done = 0
    if units is not None:
        matrix.units = &units[0]
    for tile in prange(first_tile, end_tile, nogil=True, num_threads=n_threads, schedule="dynamic"):
        n_done += fill_tile(&matrix, tile)
    if n_done < end_tile - first_tile:
        raise MemoryError


cdef void encode(
    const double* labels, Py_ssize_t step, const unsigned char* follows, Py_ssize_t n,
    double n_labels, double null, vd* symbols, vd* moves,
) noexcept nogil:
    """Give each transition a code that includes how often it came before.

    The multisets of two sequences then share as many members as they have equal codes.
    """
    cdef Py_ssize_t i, k, lane
    cdef double label, previous
    cdef vd repeats
    for i in range(n):
        for lane in range(VD_LANES):
            label = labels[i * step + lane]
            previous = labels[(i - 1) * step + lane] if i and follows[i] else -1
            (<double*> (symbols + i))[lane] = label if label >= 0 else null
            (<double*> (moves + i))[lane] = (
                previous * n_labels + label if label >= 0 and previous >= 0 else null - 2 * i
            )
    for i in range(n - 1, 0, -1):
        repeats = vd_all(0)
        for k in range(i):
            repeats += vd_one_if_equal(moves[k], moves[i])
        moves[i] += repeats * (n_labels * n_labels)


def match_labels(
    const double[:, ::1] labels, const unsigned char[::1] follows,  # in
    const Py_ssize_t[::1] offsets, Py_ssize_t n_labels, const Py_ssize_t[::1] probes,  # in
    const Py_ssize_t[::1] references,  # in
    double[:, :, :, ::1] out,  # out
):
    cdef Py_ssize_t total = labels.shape[0], step = labels.shape[1], group, p, r, a, b, n, m, i, j
    cdef vd* memory = <vd*> aligned_malloc(5 * total * sizeof(vd))
    if not memory:
        raise MemoryError
    cdef vd* symbols = memory
    cdef vd* moves = memory + total
    cdef vd* probe_symbols = memory + 2 * total
    cdef vd* probe_moves = memory + 3 * total
    cdef vd* row = memory + 4 * total
    cdef vd shared, left, diagonal
    with nogil:
        for group in range(step // VD_LANES):
            for r in range(references.shape[0]):
                b = offsets[references[r]]
                m = offsets[references[r] + 1] - b
                # The two sides have different codes for null, so that nulls never match.
                encode(
                    &labels[b, group * VD_LANES], step, &follows[b], m, n_labels, -1, symbols + b,
                    moves + b,
                )
            for p in range(probes.shape[0]):
                a = offsets[probes[p]]
                n = offsets[probes[p] + 1] - a
                encode(
                    &labels[a, group * VD_LANES], step, &follows[a], n, n_labels, -2,
                    probe_symbols, probe_moves,
                )
                for r in range(references.shape[0]):
                    b = offsets[references[r]]
                    m = offsets[references[r] + 1] - b
                    shared = vd_all(0)
                    for j in range(m):
                        row[j] = vd_all(0)
                    for i in range(n):
                        left = diagonal = vd_all(0)
                        for j in range(m):
                            shared += vd_one_if_equal(probe_moves[i], moves[b + j])
                            left = vd_max(left, vd_max(
                                row[j], diagonal + vd_one_if_equal(probe_symbols[i], symbols[b + j])
                            ))
                            diagonal = row[j]
                            row[j] = left
                    (<vd*> &out[0, p, r, 0])[group] = shared / vd_all(max(n, m))
                    (<vd*> &out[1, p, r, 0])[group] = row[m - 1] / vd_all(max(n, m))
    free(memory)
