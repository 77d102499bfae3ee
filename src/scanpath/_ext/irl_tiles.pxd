# The arithmetic on one tile of the grid: four rows of one vector each.
#
# An action shifts the whole grid, so no index table is needed. Planes have a border of zeros as
# wide as a tile, and a tile lists only the actions that keep some of it on the grid. Its part of
# the table holds exp(reward - the cell's best reward) for those actions, in order.

from libc.math cimport INFINITY

from scanpath._ext.simd cimport (
    VF_LANES, inlined_void, load, prefetch, store, vf, vf_all, vf_exp2, vf_max
)

cdef enum:
    ROWS = 4
    TILE = ROWS * VF_LANES
    GROUP = 3  # actions at a time: GROUP * ROWS sums fill the registers


cdef struct Tile:
    Py_ssize_t x
    Py_ssize_t y
    Py_ssize_t origin     # of its first cell in a plane
    Py_ssize_t n_actions
    int* actions          # repeats its last entry up to a multiple of GROUP
    vf* table             # (n_actions, ROWS)


cdef inline void fetch_ahead(const vf* entries) noexcept nogil:
    """A large table outgrows the caches, and the hardware alone fetches it too late."""
    cdef Py_ssize_t line
    for line in range(TILE // 16):
        prefetch(<const char*> entries + 4096 + 64 * line)


cdef inline inlined_void multiply(
    vf* out, const float** scalars, const vf* panel, Py_ssize_t step, Py_ssize_t n
) noexcept nogil:
    """out[g, r] = sum over i of scalars[g][i] * panel[i * step + r]."""
    cdef Py_ssize_t i, g, r
    for i in range(GROUP * ROWS):
        out[i] = vf_all(0)
    for i in range(n):
        for r in range(ROWS):
            for g in range(GROUP):
                out[g * ROWS + r] += panel[i * step + r] * scalars[g][i]


cdef inline void fill_table(
    Tile tile, const float* weights, const vf* features, Py_ssize_t D, float* best_rewards,
    Py_ssize_t stride,
) noexcept nogil:
    """`features` is (D, ROWS), scaled so that rewards come out in bits."""
    cdef vf rewards[GROUP * ROWS]
    cdef vf best[ROWS]
    cdef const float* scalars[GROUP]
    cdef Py_ssize_t group, a, g, r
    for group in range((tile.n_actions + GROUP - 1) // GROUP):
        for g in range(GROUP):
            scalars[g] = weights + tile.actions[group * GROUP + g] * D
        multiply(rewards, scalars, features, ROWS, D)
        for r in range(GROUP * ROWS):
            tile.table[group * GROUP * ROWS + r] = rewards[r]
    for r in range(ROWS):
        best[r] = vf_all(-INFINITY)
    for a in range(tile.n_actions):
        for r in range(ROWS):
            best[r] = vf_max(best[r], tile.table[a * ROWS + r])
    for a in range(tile.n_actions):
        for r in range(ROWS):
            tile.table[a * ROWS + r] = vf_exp2(tile.table[a * ROWS + r] - best[r])
    for r in range(ROWS):
        store(best_rewards + tile.origin + r * stride, best[r])


cdef inline void gather(
    Tile tile, const Py_ssize_t* shifts, const float* source, float* target, Py_ssize_t stride
) noexcept nogil:
    """The backward step: target(s) = sum over a of table(a, s) source(s + a)."""
    cdef vf sums[ROWS]
    cdef Py_ssize_t a, r
    cdef const float* landing
    for r in range(ROWS):
        sums[r] = vf_all(0)
    for a in range(tile.n_actions):
        fetch_ahead(tile.table + a * ROWS)
        landing = source + tile.origin + shifts[tile.actions[a]]
        for r in range(ROWS):
            sums[r] += tile.table[a * ROWS + r] * load(landing + r * stride)
    for r in range(ROWS):
        store(target + tile.origin + r * stride, sums[r])


cdef inline bint is_empty(Tile tile, const float* plane, Py_ssize_t stride) noexcept nogil:
    cdef Py_ssize_t r, lane
    for r in range(ROWS):
        for lane in range(VF_LANES):
            if plane[tile.origin + r * stride + lane]:
                return False
    return True


cdef inline void scatter(
    Tile tile, const Py_ssize_t* shifts, const float* source, float* target, Py_ssize_t stride
) noexcept nogil:
    """The forward step: target(s + a) += source(s) table(a, s)."""
    cdef vf mass[ROWS]
    cdef Py_ssize_t a, r
    cdef float* landing
    if is_empty(tile, source, stride):
        return
    for r in range(ROWS):
        mass[r] = load(source + tile.origin + r * stride)
    for a in range(tile.n_actions):
        fetch_ahead(tile.table + a * ROWS)
        landing = target + tile.origin + shifts[tile.actions[a]]
        for r in range(ROWS):
            store(
                landing + r * stride,
                load(landing + r * stride) + mass[r] * tile.table[a * ROWS + r],
            )


cdef inline void add_counts(
    Tile tile, const Py_ssize_t* shifts, const vf* flows, const float* values,
    Py_ssize_t horizon, Py_ssize_t plane_size, Py_ssize_t stride, const vf* features,
    Py_ssize_t n_panels, vf* counts,
) noexcept nogil:
    """Add each action's expected features to `counts` (A, n_panels * ROWS).

    `flows` is (horizon, ROWS), and `features` is (TILE, n_panels * ROWS).
    """
    cdef vf taken[GROUP * ROWS]
    cdef vf sums[GROUP * ROWS]
    cdef vf stored[GROUP * ROWS]
    cdef const float* scalars[GROUP]
    cdef const float* landings[GROUP]
    cdef Py_ssize_t group, first, g, r, k, panel
    cdef vf* row
    for g in range(GROUP):
        scalars[g] = <const float*> (stored + g * ROWS)
    for group in range((tile.n_actions + GROUP - 1) // GROUP):
        first = group * GROUP
        for g in range(GROUP):
            fetch_ahead(tile.table + (first + g) * ROWS)
            landings[g] = values + tile.origin + shifts[tile.actions[first + g]]
            for r in range(ROWS):
                taken[g * ROWS + r] = vf_all(0)
        for k in range(horizon):
            for r in range(ROWS):
                for g in range(GROUP):
                    taken[g * ROWS + r] += flows[k * ROWS + r] * load(
                        landings[g] + k * plane_size + r * stride
                    )
        for r in range(GROUP * ROWS):
            stored[r] = taken[r] * tile.table[first * ROWS + r]
        for panel in range(n_panels):
            multiply(sums, scalars, features + panel * ROWS, n_panels * ROWS, TILE)
            for g in range(GROUP):
                if first + g < tile.n_actions:
                    row = counts + (tile.actions[first + g] * n_panels + panel) * ROWS
                    for r in range(ROWS):
                        row[r] += sums[g * ROWS + r]
