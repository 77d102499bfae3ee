"""Projection on a basis whose functions are each even or odd along both axes."""

from cython.parallel cimport prange
from libc.stdlib cimport calloc, free

from scanpath._ext.simd cimport VF_LANES, load, thread_number, vf, vf_all, vf_sum


cdef void fold(
    const float* image, Py_ssize_t H, Py_ssize_t W, const Py_ssize_t* starts, float* out,
    Py_ssize_t size,
) noexcept nogil:
    """Sum the four mirror images of the top left quadrant, with each pattern of signs."""
    cdef Py_ssize_t row, x, half = (W + 1) // 2
    cdef const float* top
    cdef const float* bottom
    cdef float a, b, c, d
    for row in range((H + 1) // 2):
        top, bottom = image + row * W, image + (H - 1 - row) * W
        out -= starts[row]
        for x in range(starts[row], half):
            a, b = top[x] + top[W - 1 - x], top[x] - top[W - 1 - x]
            c, d = bottom[x] + bottom[W - 1 - x], bottom[x] - bottom[W - 1 - x]
            out[x] = a + c
            out[size + x] = b + d
            out[2 * size + x] = a - c
            out[3 * size + x] = b - d
        out += half


cdef float dot(const float* a, const float* b, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef vf sums[4]
    for j in range(4):
        sums[j] = vf_all(0)
    for i in range(size // (4 * VF_LANES)):
        for j in range(4):
            sums[j] += load(a + (4 * i + j) * VF_LANES) * load(b + (4 * i + j) * VF_LANES)
    return vf_sum((sums[0] + sums[1]) + (sums[2] + sums[3]))


def project(
    const float[:, :, ::1] images, const Py_ssize_t[::1] starts, const float[:, ::1] weights,  # in
    const Py_ssize_t[::1] parities,  # in
    float[:, ::1] out,  # out
    int n_threads,  # in
):
    cdef Py_ssize_t size = weights.shape[1], i, k
    cdef float* memory = <float*> calloc(n_threads * 4 * size, sizeof(float))
    cdef float* folded
    if not memory:
        return False
    for i in prange(images.shape[0], nogil=True, num_threads=n_threads, schedule="static"):
        folded = memory + thread_number() * 4 * size
        fold(&images[i, 0, 0], images.shape[1], images.shape[2], &starts[0], folded, size)
        for k in range(weights.shape[0]):
            out[i, k] = dot(&weights[k, 0], folded + parities[k] * size, size)
    free(memory)
    return True
