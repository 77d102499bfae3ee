"""Histograms of oriented gradients: cells, dense blocks, and descriptors around points."""

from cython.parallel cimport prange
from libc.math cimport sqrtf
from libc.string cimport memcpy

from scanpath._ext.chi2_terms cimport rational_term
from scanpath._ext.hog_cells cimport Cells, histogram_band, pixel
from scanpath._ext.simd cimport (
    VD_LANES, VF_LANES, load, store, thread_number, vd, vd_all, vd_max, vd_store_floats, vd_sum, vf,
    vf_all, vf_min, vf_sum,
)

cpdef enum:
    PADDING = 16        # scratch rows and weights are padded with zeros to a multiple of this
    BIN_PADDING = 4     # and the integral's bins to a multiple of this
    MAX_GRID_SIDE = 32


def cell_histograms(
    const pixel[:, :, ::1] image, Py_ssize_t cell_size, const float[::1] window, float gain,  # in
    float[:, :, ::1] out,  # out
    int n_threads,  # in
):
    cdef Cells cells = Cells(
        image.shape[0], image.shape[1], image.shape[2], cell_size, &window[0], window.shape[0],
        out.shape[1], out.shape[2], gain,
    )
    cdef Py_ssize_t band, n_rows = out.shape[0], n_bands = min(n_threads, n_rows), n_done = 0
    for band in prange(n_bands, nogil=True, num_threads=n_threads):
        n_done += histogram_band(
            &image[0, 0, 0], &cells, band * n_rows // n_bands, (band + 1) * n_rows // n_bands,
            &out[0, 0, 0],
        )
    if n_done < n_bands:
        raise MemoryError


cdef inline void normalize_clipped(
    float* block, Py_ssize_t n_vectors, float ceiling
) noexcept nogil:
    cdef Py_ssize_t i
    cdef vf squares = vf_all(0)
    for i in range(n_vectors):
        squares += load(block + i * VF_LANES) * load(block + i * VF_LANES)
    cdef float scale = 1 / sqrtf(vf_sum(squares) + <float> 1e-10)
    for i in range(n_vectors):
        store(block + i * VF_LANES, vf_min(load(block + i * VF_LANES) * scale, vf_all(ceiling)))


def normalize_blocks(
    const float[:, :, ::1] cells, Py_ssize_t block_size,  # in
    float[:, :, ::1] blocks,  # in and out
    float[:, :, ::1] out,  # out
    int n_threads,  # in
):
    cdef Py_ssize_t run = block_size * cells.shape[2], row, column, i
    cdef Py_ssize_t n_vectors = (out.shape[2] + VF_LANES - 1) // VF_LANES
    cdef int thread
    # One stage at a time over a row of blocks, so that their square roots overlap.
    for row in prange(out.shape[0], nogil=True, num_threads=n_threads, schedule="static"):
        thread = thread_number()
        for column in range(out.shape[1]):
            for i in range(block_size):
                memcpy(
                    &blocks[thread, column, i * run], &cells[row + i, column, 0],
                    run * sizeof(float),
                )
        for column in range(out.shape[1]):
            normalize_clipped(&blocks[thread, column, 0], n_vectors, 0.2)
        for column in range(out.shape[1]):
            normalize_clipped(&blocks[thread, column, 0], n_vectors, 1)
        for column in range(out.shape[1]):
            memcpy(&out[row, column, 0], &blocks[thread, column, 0], out.shape[2] * sizeof(float))


def integrate(
    const float[:, :, ::1] cells,  # in
    double[:, :, ::1] out,  # in and out
):
    cdef Py_ssize_t row, column, b
    with nogil:
        for row in range(cells.shape[0]):
            for column in range(cells.shape[1]):
                for b in range(cells.shape[2]):
                    out[row + 1, column + 1, b] = out[row + 1, column, b] + cells[row, column, b]
            for column in range(1, out.shape[1]):
                for b in range(out.shape[2]):
                    out[row + 1, column, b] += out[row, column, b]


cdef struct Layout:
    const double* integral  # (n_rows + 1, n_columns + 1, padded_bins)
    Py_ssize_t n_rows
    Py_ssize_t n_columns
    Py_ssize_t padded_bins
    Py_ssize_t n_bins
    const Py_ssize_t* grids  # (n_grids, 3): cells per side, cell size, offset from the point
    Py_ssize_t n_grids
    double floor


cdef Layout make_layout(
    const double[:, :, ::1] integral, Py_ssize_t n_bins, const Py_ssize_t[:, ::1] grids,
    double floor,
):
    return Layout(
        &integral[0, 0, 0], integral.shape[0] - 1, integral.shape[1] - 1, integral.shape[2],
        n_bins, &grids[0, 0], grids.shape[0], floor,
    )


cdef void describe_point(Layout layout, Py_ssize_t x, Py_ssize_t y, float* out) noexcept nogil:
    """Write the descriptor, and zeros into the next few floats."""
    cdef Py_ssize_t lefts[MAX_GRID_SIDE + 1]
    cdef const vd* rows[MAX_GRID_SIDE + 1]
    cdef Py_ssize_t n_vectors = layout.padded_bins // VD_LANES, g, side, size, i, j, v, edge
    cdef vd total, box
    cdef double scale
    for g in range(layout.n_grids):
        side, size = layout.grids[3 * g], layout.grids[3 * g + 1]
        for i in range(side + 1):
            edge = layout.grids[3 * g + 2] + i * size
            lefts[i] = min(max(x + edge, 0), layout.n_columns) * n_vectors
            rows[i] = <const vd*> layout.integral + (
                min(max(y + edge, 0), layout.n_rows) * (layout.n_columns + 1) * n_vectors
            )
        total = vd_all(0)
        for v in range(n_vectors):
            total += box_sum(rows[0] + v, rows[side] + v, lefts[0], lefts[side])
        scale = 1 / (vd_sum(total) + layout.floor * (side * size) * (side * size))
        for i in range(side):
            for j in range(side):
                for v in range(n_vectors):
                    box = box_sum(rows[i] + v, rows[i + 1] + v, lefts[j], lefts[j + 1])
                    vd_store_floats(out + v * VD_LANES, vd_max(box, vd_all(0)) * scale)
                out += layout.n_bins


cdef inline vd box_sum(
    const vd* top, const vd* bottom, Py_ssize_t left, Py_ssize_t right
) noexcept nogil:
    return (bottom[right] - bottom[left]) - (top[right] - top[left])


def describe(
    const double[:, :, ::1] integral, Py_ssize_t n_bins, const Py_ssize_t[:, ::1] grids,  # in
    double floor, const Py_ssize_t[:, ::1] points,  # in
    float[:, ::1] scratch,  # in and out
    float[:, ::1] out,  # out
    int n_threads,  # in
):
    cdef Layout layout = make_layout(integral, n_bins, grids, floor)
    cdef Py_ssize_t i
    cdef float* descriptor
    for i in prange(points.shape[0], nogil=True, num_threads=n_threads, schedule="static"):
        descriptor = &scratch[thread_number(), 0]
        describe_point(layout, points[i, 0], points[i, 1], descriptor)
        memcpy(&out[i, 0], descriptor, out.shape[1] * sizeof(float))


cdef float mapped_dot(
    const float* descriptor, const float* weights, Py_ssize_t n, const float* knots,
    Py_ssize_t n_terms,
) noexcept nogil:
    cdef Py_ssize_t v, term
    cdef vf x, product, terms, total = vf_all(0)
    for v in range(n // VF_LANES):
        x = product = load(descriptor + v * VF_LANES)
        terms = vf_all(0)
        for term in range(n_terms):
            terms += rational_term(x, &product, knots[term]) * load(
                weights + term * n + v * VF_LANES
            )
        total += terms
    return vf_sum(total)


def score(
    const double[:, :, ::1] integral, Py_ssize_t n_bins, const Py_ssize_t[:, ::1] grids,  # in
    double floor, const Py_ssize_t[:, ::1] points, const float[::1] knots,  # in
    const float[:, ::1] weights,  # in
    float[:, ::1] scratch,  # in and out
    float[::1] out,  # out
    int n_threads,  # in
):
    cdef Layout layout = make_layout(integral, n_bins, grids, floor)
    cdef Py_ssize_t i
    cdef float* descriptor
    for i in prange(points.shape[0], nogil=True, num_threads=n_threads, schedule="static"):
        descriptor = &scratch[thread_number(), 0]
        describe_point(layout, points[i, 0], points[i, 1], descriptor)
        out[i] = mapped_dot(descriptor, &weights[0, 0], weights.shape[1], &knots[0], knots.shape[0])
