# From pixels to the orientation histograms of cells, one row of pixels at a time.

from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from scanpath._ext.simd cimport (
    VF_LANES, aligned_malloc, load, round_up, store, vf, vf_abs, vf_all, vf_atanpi, vf_if_above,
    vf_max, vf_min, vf_sqrt, vf_sum,
)

ctypedef fused pixel:
    unsigned char
    float


cdef struct Cells:
    Py_ssize_t height
    Py_ssize_t width
    Py_ssize_t n_channels
    Py_ssize_t size          # pixels from one cell to the next
    const float* window      # the weight of each pixel along a side; at most 2 * size of them
    Py_ssize_t window_size
    Py_ssize_t n_columns
    Py_ssize_t n_bins
    float gain


cdef inline void split_channels(
    const pixel* row, Py_ssize_t width, Py_ssize_t n_channels, float* planes, Py_ssize_t stride
) noexcept nogil:
    cdef Py_ssize_t x
    if n_channels == 1:
        for x in range(width):
            planes[x] = row[x]
    else:
        for x in range(width):
            planes[x] = row[3 * x]
            planes[stride + x] = row[3 * x + 1]
            planes[2 * stride + x] = row[3 * x + 2]


cdef inline void polar_gradients(
    const Cells* cells, const float* above, const float* row, const float* below,
    const float* inside, Py_ssize_t stride, float* magnitudes, float* angles,
) noexcept nogil:
    """The strongest channel's gradient. Angles are unsigned, in bins."""
    cdef Py_ssize_t i, x, at, channel, n_channels = cells.n_channels
    cdef vf dx, dy, square, best_x, best_y, best, angle, interior
    cdef vf zero = vf_all(0), n_bins = vf_all(cells.n_bins)
    for i in range((cells.width + VF_LANES - 1) // VF_LANES):
        x = i * VF_LANES
        interior = load(inside + x)
        best = best_x = best_y = zero
        for channel in range(n_channels):
            at = channel * stride + x
            dx = (load(row + at + 1) - load(row + at - 1)) * interior
            dy = load(below + at) - load(above + at)
            square = dx * dx + dy * dy
            best_x = vf_if_above(square, best, dx, best_x)
            best_y = vf_if_above(square, best, dy, best_y)
            best = vf_max(square, best)
        dx, dy = vf_abs(best_x), vf_abs(best_y)
        angle = vf_atanpi(vf_min(dx, dy) / vf_max(vf_max(dx, dy), vf_all(1e-30)))
        angle = vf_if_above(dy, dx, vf_all(0.5) - angle, angle)
        angle = vf_if_above(zero, best_x * best_y, vf_all(1) - angle, angle)
        store(magnitudes + x, vf_sqrt(best))
        store(angles + x, angle * n_bins)


cdef inline void vote(
    const Cells* cells, const float* magnitudes, const float* angles, Py_ssize_t stride,
    float* sums, float weight, float* earlier_sums, float earlier_weight,
) noexcept nogil:
    """Share each gradient between its two nearest bins, in one or two rows of cells."""
    cdef Py_ssize_t i, x, b, n_vectors = (cells.width + VF_LANES - 1) // VF_LANES
    cdef vf distance, share, center, n_bins = vf_all(cells.n_bins)
    cdef bint wraps
    cdef float* current
    cdef float* earlier
    for b in range(cells.n_bins):
        center = vf_all(b + 0.5)
        wraps = b == 0 or b == cells.n_bins - 1
        current, earlier = sums + b * stride, earlier_sums + b * stride
        for i in range(n_vectors):
            x = i * VF_LANES
            distance = vf_abs(load(angles + x) - center)
            if wraps:
                distance = vf_min(distance, n_bins - distance)
            share = load(magnitudes + x)
            share = vf_max(share - share * distance, vf_all(0))
            store(current + x, load(current + x) + share * weight)
            if earlier_weight:
                store(earlier + x, load(earlier + x) + share * earlier_weight)


cdef inline void pool_columns(
    const Cells* cells, const float* sums, Py_ssize_t stride, const float* window, float* out
) noexcept nogil:
    cdef Py_ssize_t column, b, i, n_vectors = (cells.window_size + VF_LANES - 1) // VF_LANES
    cdef const float* first
    cdef vf total
    for column in range(cells.n_columns):
        for b in range(cells.n_bins):
            first = sums + b * stride + column * cells.size
            total = load(first) * load(window)
            for i in range(1, n_vectors):
                total += load(first + i * VF_LANES) * load(window + i * VF_LANES)
            out[column * cells.n_bins + b] = vf_sum(total) * cells.gain


cdef inline bint histogram_band(
    const pixel* image, const Cells* cells, Py_ssize_t first_row, Py_ssize_t end_row, float* out
) noexcept nogil:
    """Fill the given rows of cells. False if memory ran out."""
    cdef Py_ssize_t size = cells.size, overhang = (cells.window_size - size) // 2
    cdef Py_ssize_t margin = round_up(2 * size + 1, 16)
    cdef Py_ssize_t stride = round_up(cells.width, 16) + 2 * margin
    cdef Py_ssize_t n_bytes = (13 + 2 * cells.n_bins) * stride * sizeof(float)
    cdef float* memory = <float*> aligned_malloc(n_bytes)
    if not memory:
        return False
    memset(memory, 0, n_bytes)
    cdef float* window = memory
    cdef float* inside = memory + stride + margin
    cdef float* magnitudes = inside + stride
    cdef float* angles = magnitudes + stride
    cdef float* planes = angles + stride  # the last three rows of pixels, three channels each
    cdef float* sums = planes + 9 * stride  # two rows of cells, not yet pooled across
    cdef Py_ssize_t cell_row, y, up, down, i, n_loaded = max(first_row * size - overhang - 1, 0)
    cdef float* current
    cdef float* earlier
    memcpy(window, cells.window, cells.window_size * sizeof(float))
    for i in range(1, cells.width - 1):
        inside[i] = 1

    # The first half of a row's window shares its pixels with the second half of the one before.
    for cell_row in range(first_row, end_row + 1):
        current = sums + cell_row % 2 * cells.n_bins * stride
        earlier = sums + (cell_row + 1) % 2 * cells.n_bins * stride
        memset(current - margin, 0, cells.n_bins * stride * sizeof(float))
        for i in range(size if cell_row < end_row else cells.window_size - size):
            y = cell_row * size - overhang + i
            if y < 0 or y >= cells.height:
                continue
            while n_loaded < min(y + 2, cells.height):
                split_channels(
                    image + n_loaded * cells.width * cells.n_channels, cells.width,
                    cells.n_channels, planes + n_loaded % 3 * 3 * stride, stride,
                )
                n_loaded += 1
            up, down = (y - 1, y + 1) if 0 < y < cells.height - 1 else (y, y)
            polar_gradients(
                cells, planes + up % 3 * 3 * stride, planes + y % 3 * 3 * stride,
                planes + down % 3 * 3 * stride, inside, stride, magnitudes, angles,
            )
            vote(cells, magnitudes, angles, stride, current, window[i], earlier, window[size + i])
        if cell_row > first_row:
            pool_columns(
                cells, earlier - overhang, stride, window,
                out + (cell_row - 1) * cells.n_columns * cells.n_bins,
            )
    free(memory)
    return True
