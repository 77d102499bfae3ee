"""The dynamic programs of maximum-entropy IRL on a grid whose actions are shifts."""

cimport cython
from cython.parallel cimport prange
from libc.math cimport INFINITY, M_LN2, M_LOG2E, log2
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from scanpath._ext.irl_policy cimport Choice, draw_action, policy_at
from scanpath._ext.irl_tiles cimport (
    GROUP, ROWS, TILE, Tile, add_counts, fill_table, gather, is_empty, scatter
)
from scanpath._ext.simd cimport (
    VF_LANES, aligned_malloc, flush_subnormals, load, restore_subnormals, round_up, store,
    thread_number, vf, vf_exp2, vf_log2,
)

cdef enum:
    # Tiles are summed in fixed bands, so the thread count cannot change a result.
    MAX_BANDS = 32
    BAND_ENTRIES = 600_000

cdef enum Stage:
    TABULATE
    BACKWARD
    FORWARD
    COUNT

# Below this, terms that float32 has flushed to zero could matter.
cdef float SMALLEST_SUM = 1e-28


def table_size(Py_ssize_t height, Py_ssize_t width, Py_ssize_t n_actions):
    return round_up(height, ROWS) * round_up(width, VF_LANES) * round_up(n_actions, GROUP) + 16


cdef inline bint overlaps(Py_ssize_t first, Py_ssize_t length, Py_ssize_t limit) noexcept nogil:
    return (first + length > 0) & (first < limit)


@cython.final
cdef class Sweeps:
    cdef const float[:, ::1] weights
    cdef const float[:, :, ::1] features
    cdef float[::1] table
    cdef Py_ssize_t height, width, n_features, n_actions, horizon
    cdef Py_ssize_t stride, plane_size, n_tiles, n_bands, n_panels, scratch_size
    cdef int n_threads
    cdef Tile* tiles
    cdef int* lists
    cdef Py_ssize_t* shifts
    cdef float* memory
    cdef float* gains    # a plane: exp(the cell's best reward - the best of all)
    cdef float* values   # planes 0..horizon: partition functions over their maximum
    cdef float* flows    # planes 0..horizon: sums from `gather`; later, visits over those sums
    cdef float* scratch  # per thread
    cdef float* bands    # per band: a plane of arrivals, or the counts
    cdef Py_ssize_t band_size

    def __cinit__(
        self,
        const float[:, ::1] weights, const float[:, :, ::1] features,  # in
        const Py_ssize_t[:, ::1] actions, Py_ssize_t horizon,  # in
        float[::1] table,  # out
        int n_threads,  # in
    ):
        self.weights, self.features, self.table = weights, features, table
        self.height, self.width = features.shape[0], features.shape[1]
        self.n_actions, self.n_features = weights.shape[0], weights.shape[1]
        self.horizon = horizon
        self.stride = round_up(self.width, VF_LANES) + VF_LANES
        self.plane_size = round_up((self.height + 2 * ROWS) * self.stride + 2 * VF_LANES, 16)
        self.n_tiles = round_up(self.height, ROWS) * round_up(self.width, VF_LANES) // TILE
        self.n_bands = min(
            self.n_tiles * TILE * self.n_actions // BAND_ENTRIES + 1, self.n_tiles,
            <Py_ssize_t> MAX_BANDS,
        )
        self.n_threads = <int> min(n_threads, self.n_bands)
        self.n_panels = round_up(self.n_features, TILE) // TILE
        self.scratch_size = (self.n_panels * TILE + horizon) * TILE
        self.band_size = max(self.plane_size, self.n_actions * self.n_panels * TILE)

        cdef Py_ssize_t n_planes = 2 * horizon + 3
        self.tiles = <Tile*> aligned_malloc(self.n_tiles * sizeof(Tile))
        self.lists = <int*> aligned_malloc(self.n_tiles * (self.n_actions + GROUP) * sizeof(int))
        self.shifts = <Py_ssize_t*> aligned_malloc(self.n_actions * sizeof(Py_ssize_t))
        self.memory = <float*> aligned_malloc(sizeof(float) * (
            n_planes * self.plane_size + self.n_threads * self.scratch_size
            + self.n_bands * self.band_size
        ))
        if not (self.tiles and self.lists and self.shifts and self.memory):
            raise MemoryError
        self.gains = self.memory
        self.values = self.gains + self.plane_size
        self.flows = self.values + (horizon + 1) * self.plane_size
        self.scratch = self.memory + n_planes * self.plane_size
        self.bands = self.scratch + self.n_threads * self.scratch_size
        with nogil:
            memset(self.memory, 0, n_planes * self.plane_size * sizeof(float))
            self.lay_out_tiles(&actions[0, 0])

    def __dealloc__(self):
        free(self.tiles)
        free(self.lists)
        free(self.shifts)
        free(self.memory)

    cdef inline Py_ssize_t cell(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil:
        return (y + ROWS) * self.stride + VF_LANES + x

    cdef void lay_out_tiles(self, const Py_ssize_t* actions) noexcept nogil:
        cdef Py_ssize_t across = round_up(self.width, VF_LANES) // VF_LANES, i, a, n, x, y
        cdef Py_ssize_t width = self.width, height = self.height, tile_width, tile_height
        cdef vf* table = <vf*> round_up(<Py_ssize_t> &self.table[0], 64)
        cdef int* listed
        for a in range(self.n_actions):
            self.shifts[a] = actions[2 * a + 1] * self.stride + actions[2 * a]
        for i in range(self.n_tiles):
            x, y = i % across * VF_LANES, i // across * ROWS
            tile_width = min(<Py_ssize_t> VF_LANES, width - x)
            tile_height = min(<Py_ssize_t> ROWS, height - y)
            listed = self.lists + i * (self.n_actions + GROUP)
            n = 0
            for a in range(self.n_actions):
                listed[n] = <int> a
                n += overlaps(x + actions[2 * a], tile_width, width) & overlaps(
                    y + actions[2 * a + 1], tile_height, height
                )
            for a in range(n, round_up(n, GROUP)):
                listed[a] = listed[n - 1]
            self.tiles[i] = Tile(x, y, self.cell(x, y), n, listed, table)
            table += round_up(n, GROUP) * ROWS

    cdef void copy_features(
        self, Tile tile, float* out, Py_ssize_t cell_step, Py_ssize_t feature_step, float scale
    ) noexcept nogil:
        cdef Py_ssize_t r, lane, d
        cdef const float* source
        memset(out, 0, self.n_panels * TILE * TILE * sizeof(float))
        for r in range(min(<Py_ssize_t> ROWS, self.height - tile.y)):
            for lane in range(min(<Py_ssize_t> VF_LANES, self.width - tile.x)):
                source = &self.features[tile.y + r, tile.x + lane, 0]
                for d in range(self.n_features):
                    out[(r * VF_LANES + lane) * cell_step + d * feature_step] = source[d] * scale

    cdef void count_tile(self, Tile tile, float* scratch, float* counts) noexcept nogil:
        cdef vf* flows = <vf*> (scratch + self.n_panels * TILE * TILE)
        cdef Py_ssize_t k, r, n_steps = 0
        cdef const float* plane
        for k in range(self.horizon):
            plane = self.flows + (k + 1) * self.plane_size
            if not is_empty(tile, plane, self.stride):
                n_steps = k + 1
            for r in range(ROWS):
                flows[k * ROWS + r] = load(plane + tile.origin + r * self.stride)
        if n_steps:
            self.copy_features(tile, scratch, self.n_panels * TILE, 1, 1)
            add_counts(
                tile, self.shifts, flows, self.values, n_steps, self.plane_size, self.stride,
                <vf*> scratch, self.n_panels, <vf*> counts,
            )

    cdef void run_band(self, Stage stage, Py_ssize_t k, Py_ssize_t band) noexcept nogil:
        cdef float* scratch = self.scratch + thread_number() * self.scratch_size
        cdef float* sums = self.bands + band * self.band_size
        cdef float* flows = self.flows + k * self.plane_size
        cdef const float* next_values = self.values + max(k - 1, 0) * self.plane_size
        cdef Py_ssize_t i, n_tiles = self.n_tiles
        cdef Tile tile
        cdef unsigned mode = flush_subnormals()
        if stage == FORWARD or stage == COUNT:
            memset(sums, 0, (self.band_size if stage == COUNT else self.plane_size) * sizeof(float))
        for i in range(band * n_tiles // self.n_bands, (band + 1) * n_tiles // self.n_bands):
            tile = self.tiles[i]
            if stage == TABULATE:
                self.copy_features(tile, scratch, 1, TILE, M_LOG2E)
                fill_table(
                    tile, &self.weights[0, 0], <vf*> scratch, self.n_features, self.gains,
                    self.stride,
                )
            if stage == TABULATE or stage == BACKWARD:
                gather(tile, self.shifts, next_values, flows, self.stride)
            elif stage == FORWARD:
                scatter(tile, self.shifts, flows, sums, self.stride)
            else:
                self.count_tile(tile, scratch, sums)
        restore_subnormals(mode)

    cdef void run(self, Stage stage, Py_ssize_t k) noexcept nogil:
        cdef Py_ssize_t i
        # Alternate sweeps run in reverse, to begin with the tiles that are still in the cache.
        for i in prange(self.n_bands, num_threads=self.n_threads, schedule="dynamic"):
            self.run_band(stage, k, i if (k + (stage == FORWARD)) % 2 else self.n_bands - 1 - i)

    cdef double exponentiate_gains(self) noexcept nogil:
        """Turn each cell's best reward into its gain, and return the best of all."""
        cdef Py_ssize_t x, y
        cdef float best = -INFINITY
        cdef float* row
        for y in range(self.height):
            for x in range(self.width):
                best = max(best, self.gains[self.cell(x, y)])
        for y in range(self.height):
            row = self.gains + self.cell(0, y)
            for x in range(round_up(self.width, VF_LANES) // VF_LANES):
                store(row + x * VF_LANES, vf_exp2(load(row + x * VF_LANES) - best))
        return best

    cdef float rescale(self, Py_ssize_t k) noexcept nogil:
        """Fill plane k of the values. Return the divisor, or 0 if float32 cannot hold them."""
        cdef float* values = self.values + k * self.plane_size
        cdef const float* sums = self.flows + k * self.plane_size
        cdef Py_ssize_t y, i, first
        cdef float largest = 0
        cdef int n_safe = 0
        for y in range(self.height):
            first = self.cell(0, y)
            for i in range(first, first + self.width):
                values[i] = sums[i] * self.gains[i]
                n_safe += values[i] > SMALLEST_SUM
            for i in range(first, first + self.width):
                if values[i] > largest:
                    largest = values[i]
        if n_safe < self.height * self.width:
            return 0
        for i in range(self.plane_size):
            values[i] /= largest
        return largest

    cdef void write_logs(self, Py_ssize_t k, double log2_scale, double* out) noexcept nogil:
        cdef Py_ssize_t y, x, lane, first
        cdef const float* row
        cdef float logs[VF_LANES]
        for y in range(self.height):
            row = self.values + k * self.plane_size + self.cell(0, y)
            for x in range(round_up(self.width, VF_LANES) // VF_LANES):
                first = x * VF_LANES
                store(logs, vf_log2(load(row + first)))
                for lane in range(min(<Py_ssize_t> VF_LANES, self.width - first)):
                    out[y * self.width + first + lane] = (logs[lane] + log2_scale) * M_LN2

    def backward(
        self,
        double[:, :, ::1] log_partition,  # out
    ):
        cdef Py_ssize_t k, x, y
        cdef double best_reward = 0, log2_scale = 0
        cdef float divisor = 1
        with nogil:
            for y in range(self.height):
                for x in range(self.width):
                    self.values[self.cell(x, y)] = 1
                    log_partition[0, y, x] = 0
            for k in range(1, self.horizon + 1):
                self.run(TABULATE if k == 1 else BACKWARD, k)
                if k == 1:
                    best_reward = self.exponentiate_gains()
                divisor = self.rescale(k)
                if not divisor:
                    break
                log2_scale += best_reward + log2(divisor)
                self.write_logs(k, log2_scale, &log_partition[k, 0, 0])
        return divisor > 0

    cdef void add_arrivals(self, Py_ssize_t k, float* visits) noexcept nogil:
        cdef Py_ssize_t band, x, y, i
        cdef const float* values = self.values + k * self.plane_size
        for band in range(1, self.n_bands):
            for i in range(self.plane_size):
                self.bands[i] += self.bands[band * self.band_size + i]
        for y in range(self.height):
            i = self.cell(0, y)
            for x in range(self.width):
                visits[y * self.width + x] += self.bands[i + x] * values[i + x]

    def forward(
        self,
        float[:, :, ::1] visits,  # in and out
        Py_ssize_t last,  # in
    ):
        cdef Py_ssize_t k, x, y
        cdef float* flows
        with nogil:
            for k in range(self.horizon, 0, -1):
                for y in range(self.height):
                    flows = self.flows + k * self.plane_size + self.cell(0, y)
                    for x in range(self.width):
                        flows[x] = visits[k, y, x] / flows[x]
                    # Tiles overhang the grid, and nothing starts there.
                    memset(flows + self.width, 0, (self.stride - self.width) * sizeof(float))
                memset(
                    self.flows + k * self.plane_size + self.cell(0, self.height), 0,
                    ROWS * self.stride * sizeof(float),
                )
                if k > last:
                    self.run(FORWARD, k)
                    self.add_arrivals(k - 1, &visits[k - 1, 0, 0])

    def count_features(
        self,
        double[:, ::1] counts,  # in and out
    ):
        cdef Py_ssize_t band, a, d
        cdef const float* sums
        with nogil:
            self.run(COUNT, 0)
            for band in range(self.n_bands):
                for a in range(self.n_actions):
                    sums = self.bands + band * self.band_size + a * self.n_panels * TILE
                    for d in range(self.n_features):
                        counts[a, d] += sums[d]


def choose(
    const double[:, ::1] weights, const float[:, :, ::1] features,  # in
    const Py_ssize_t[:, ::1] actions, const double[:, ::1] next_values,  # in
    const Py_ssize_t[:, ::1] cells, const double[::1] uniforms,  # in
    double[:, ::1] scratch, double[::1] log_partition, double[:, ::1] probabilities,  # out
    Py_ssize_t[::1] drawn,  # out
    int n_threads,  # in
):
    cdef Choice choice = Choice(
        &weights[0, 0], &features[0, 0, 0], &actions[0, 0], &next_values[0, 0], features.shape[0],
        features.shape[1], features.shape[2], actions.shape[0],
    )
    cdef bint keep = probabilities is not None, draw = drawn is not None
    cdef Py_ssize_t i
    cdef double* row
    for i in prange(cells.shape[0], nogil=True, num_threads=n_threads, schedule="static"):
        row = &scratch[thread_number(), 0]
        log_partition[i] = policy_at(choice, cells[i, 0], cells[i, 1], row)
        if keep:
            memcpy(&probabilities[i, 0], row, choice.n_actions * sizeof(double))
        if draw:
            drawn[i] = draw_action(row, choice.n_actions, uniforms[i])
