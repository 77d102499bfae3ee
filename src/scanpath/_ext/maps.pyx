"""Scores of saliency maps, which arrive flattened."""

from libc.math cimport INFINITY, M_LN2
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from scanpath._ext.simd cimport VD_LANES, vd, vd_all, vd_log2, vd_min, vd_sum

cdef enum:
    BLOCK = 256
    BINADES = 20
    BUCKET_SHIFT = 44  # leaves 8 bits of the mantissa
    N_BUCKETS = (BINADES + 2) << (52 - BUCKET_SHIFT)


cdef struct Buckets:
    double low
    double high
    double nudge
    int64_t first


cdef inline int64_t leading_bits(double positive) noexcept nogil:
    cdef int64_t bits
    memcpy(&bits, &positive, sizeof(double))
    return <int64_t> (<size_t> bits >> BUCKET_SHIFT)


cdef inline int32_t bucket_of(Buckets buckets, double value) noexcept nogil:
    """Never falls as the value rises, and is finest near the bottom, where most pixels are."""
    value = min(max(value, buckets.low), buckets.high) - buckets.low + buckets.nudge
    return <int32_t> (leading_bits(value) - buckets.first)


def count_between(
    const double[::1] values, const double[::1] levels,  # in
    Py_ssize_t[::1] counts,  # in and out
):
    cdef Py_ssize_t n = values.shape[0], n_levels = levels.shape[0] - 1
    cdef Py_ssize_t block, size, i, low, high, middle, bucket = 0
    cdef Buckets buckets = Buckets(levels[0], levels[n_levels - 1], 0, 0)
    cdef int32_t keys[BLOCK]
    cdef int32_t starts[N_BUCKETS + 1]  # the first level in each bucket, or after it
    cdef const double* source
    cdef double value
    with nogil:
        buckets.nudge = max((buckets.high - buckets.low) / (1 << BINADES), 1e-300)
        buckets.first = leading_bits(buckets.nudge)
        for i in range(n_levels):
            while bucket <= bucket_of(buckets, levels[i]):
                starts[bucket] = <int32_t> i
                bucket += 1
        starts[bucket] = <int32_t> n_levels

        for block in range((n + BLOCK - 1) // BLOCK):
            source, size = &values[block * BLOCK], min(<Py_ssize_t> BLOCK, n - block * BLOCK)
            for i in range(size):
                keys[i] = bucket_of(buckets, source[i])
            for i in range(size):
                low, high = starts[keys[i]], starts[keys[i] + 1]
                if low == high:
                    counts[2 * low] += 1
                    continue
                value = source[i]
                while low < high:
                    middle = (low + high) >> 1
                    if levels[middle] < value:
                        low = middle + 1
                    else:
                        high = middle
                counts[2 * low + (levels[low] == value)] += 1


def extent(
    const double[::1] values,  # in
):
    cdef Py_ssize_t n = values.shape[0], i, k
    cdef const vd* vectors = <const vd*> &values[0]
    cdef vd totals[4]
    cdef vd lows[4]
    cdef double total = 0, low = INFINITY, first = values[0]
    with nogil:
        for k in range(4):
            totals[k], lows[k] = vd_all(0), vd_all(INFINITY)
        for i in range(n // (4 * VD_LANES)):
            for k in range(4):
                totals[k] += vectors[4 * i + k] - first  # a constant map's mean is then exact
                lows[k] = vd_min(lows[k], vectors[4 * i + k])
        for i in range(n - n % (4 * VD_LANES), n):
            total, low = total + (values[i] - first), min(low, values[i])
        for k in range(4 * VD_LANES):
            total, low = total + (<double*> totals)[k], min(low, (<double*> lows)[k])
    return low, first + total / n


cdef struct Scaling:
    double mean
    double shift  # (value - shift) * gain + level is a density
    double gain
    double level


cdef struct Sums:
    vd squares_a
    vd squares_b
    vd products
    vd overlap
    vd divergence


cdef inline void add_pair(
    Sums* sums, vd a, vd b, vd real, Scaling of_a, Scaling of_b, double epsilon
) noexcept nogil:
    cdef vd da = (a - of_a.mean) * real, db = (b - of_b.mean) * real
    cdef vd p = (a - of_a.shift) * of_a.gain + of_a.level
    cdef vd q = ((b - of_b.shift) * of_b.gain + of_b.level) * real
    sums.squares_a += da * da
    sums.squares_b += db * db
    sums.products += da * db
    sums.overlap += vd_min(p, q)
    if epsilon:
        sums.divergence += q * vd_log2(q / (p + epsilon) + epsilon)


def pair_sums(
    const double[::1] a, const double[::1] b, Scaling of_a, Scaling of_b, double epsilon,  # in
):
    cdef Py_ssize_t n = a.shape[0], i
    cdef const vd* vectors_a = <const vd*> &a[0]
    cdef const vd* vectors_b = <const vd*> &b[0]
    cdef vd first_lane = vd_all(0)
    cdef Sums sums
    with nogil:
        sums.squares_a = sums.squares_b = sums.products = vd_all(0)
        sums.overlap = sums.divergence = vd_all(0)
        for i in range(n // VD_LANES):
            add_pair(&sums, vectors_a[i], vectors_b[i], vd_all(1), of_a, of_b, epsilon)
        (<double*> &first_lane)[0] = 1
        for i in range(n - n % VD_LANES, n):
            add_pair(&sums, vd_all(a[i]), vd_all(b[i]), first_lane, of_a, of_b, epsilon)
    return (
        vd_sum(sums.squares_a), vd_sum(sums.squares_b), vd_sum(sums.products),
        vd_sum(sums.overlap), vd_sum(sums.divergence) * M_LN2,
    )


def add_bumps(
    const Py_ssize_t[:, ::1] pixels, const double[::1] bump,  # in
    double[:, ::1] out,  # in and out
):
    cdef Py_ssize_t radius = bump.shape[0] // 2, y, i, x, left, length
    cdef double* row
    cdef const double* profile
    cdef double height
    with nogil:
        for y in range(out.shape[0]):  # a row at a time, which stays in the cache
            for i in range(pixels.shape[0]):
                if not -radius <= y - pixels[i, 1] <= radius:
                    continue
                height, left = bump[y - pixels[i, 1] + radius], max(pixels[i, 0] - radius, 0)
                length = min(pixels[i, 0] + radius + 1, out.shape[1]) - left
                row, profile = &out[y, left], &bump[left - pixels[i, 0] + radius]
                for x in range(length):
                    row[x] += height * profile[x]
