"""Small separable bumps, added to planes and read back from them."""

from scanpath._ext.simd cimport VF_LANES, load, store, vf, vf_all, vf_max, vf_sum

cpdef enum:
    N_NODES = 10
    ROW = 16  # N_NODES and then zeros, a whole number of vectors

cdef enum:
    N_VECTORS = (N_NODES + VF_LANES - 1) // VF_LANES

# Skipping rows this faint saves a third of the work, and keeps later products from being subnormal.
cdef float FAINT = 1e-7


def spread(
    const Py_ssize_t[:, ::1] corners,  # in
    const float[:, :, ::1] bumps,  # in
    const Py_ssize_t[::1] members,  # in
    const float[::1] heights,  # in
    const float[::1] weights,  # in
    const Py_ssize_t[::1] planes,  # in
    float[:, :, ::1] maps,  # in and out
):
    cdef Py_ssize_t m, i, row, v
    cdef float height
    cdef float* target
    cdef vf across[N_VECTORS]
    with nogil:
        for m in range(members.shape[0]):
            i = members[m]
            for v in range(N_VECTORS):
                across[v] = load(&bumps[i, 1, v * VF_LANES]) * weights[i]
            for row in range(N_NODES):
                height = heights[m] * bumps[i, 0, row]
                if height < FAINT:
                    continue
                target = &maps[planes[m], corners[i, 0] + row, corners[i, 1]]
                for v in range(N_VECTORS):
                    store(target + v * VF_LANES, load(target + v * VF_LANES) + across[v] * height)


def gather(
    const Py_ssize_t[:, ::1] corners,  # in
    const float[:, :, ::1] bumps,  # in
    const Py_ssize_t[::1] members,  # in
    const float[::1] heights,  # in
    const float[:, :, ::1] maps,  # in
    double[:, ::1] sums,  # out
):
    cdef Py_ssize_t m, i, plane, row, v
    cdef vf total, column
    with nogil:
        for m in range(members.shape[0]):
            i = members[m]
            for plane in range(maps.shape[0]):
                total = vf_all(0)
                for v in range(N_VECTORS):
                    column = vf_all(0)
                    for row in range(N_NODES):
                        column = column + bumps[i, 0, row] * load(
                            &maps[plane, corners[i, 0] + row, corners[i, 1] + v * VF_LANES]
                        )
                    total = total + column * load(&bumps[i, 1, v * VF_LANES])
                sums[m, plane] = heights[m] * vf_sum(total)


def pack(
    float[:, ::1] rows,  # in and out
    Py_ssize_t[::1] scratch,  # out
):
    cdef Py_ssize_t n_blocks = rows.shape[1] // VF_LANES, n = 0, block, i, k
    cdef vf highest
    with nogil:
        for block in range(n_blocks):
            highest = vf_all(0)
            for i in range(rows.shape[0]):
                highest = vf_max(highest, load(&rows[i, block * VF_LANES]))
            scratch[n] = block * VF_LANES
            n += vf_sum(highest) > 0
        for i in range(rows.shape[0]):
            for k in range(n):
                store(&rows[i, k * VF_LANES], load(&rows[i, scratch[k]]))
    return n * VF_LANES


def add_block(
    const float[:, ::1] block,  # in
    const Py_ssize_t[::1] places,  # in
    double[:, ::1] sums,  # in and out
):
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(places.shape[0]):
            for j in range(places.shape[0]):
                sums[places[i], places[j]] += block[i, j]
