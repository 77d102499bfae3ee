# The recursions over a batch of sequences. Each SIMD lane carries whole sequences end to end,
# so short and ragged ones fill the vectors. Logarithms are to base 2.

from libc.math cimport INFINITY

from scanpath._ext.hmm_model cimport Model, Parameters
from scanpath._ext.simd cimport (
    VD_LANES, inlined_void, vd, vd_all, vd_exp2, vd_if_above, vd_log2, vd_max, vd_sum
)

cdef enum:
    WIDEST = 10        # sums that fit in registers at once
    CHUNK = 48         # steps that stay in the first-level cache
    MIN_EMISSION = -730  # relative to the best state; too small to matter at any probability


cdef struct Sequences:
    const double* points       # (N, D)
    const Py_ssize_t* offsets  # sequence s is rows offsets[s] to offsets[s + 1]
    Py_ssize_t n_features


cdef struct Batch:
    Py_ssize_t n_steps
    Py_ssize_t* rows  # (T, lanes) the row in each lane; -1 is padding
    vd* points        # (T, D)
    vd* real          # (T,) 0 for padding, else 1
    vd* follows       # (T + 1,) 1 where the step continues a sequence
    vd* emission      # (T, K) over the step's best; the backward pass overwrites it
    vd* alpha         # (T, K) unnormalised
    vd* posterior     # (T, K)
    vd* scale         # (T,) 1 / sum of alpha
    vd* log_density   # (T,) the best emission; once finished, given the points before
    vd* scratch


cdef inline Py_ssize_t batch_size(Py_ssize_t T, Py_ssize_t K, Py_ssize_t D) noexcept nogil:
    """Vectors of memory that `view_batch` needs."""
    return T * (5 + D + 3 * K) + 1 + CHUNK * (D + 2) + K * K + K + D * D + D


cdef inline Batch view_batch(vd* memory, Py_ssize_t T, Py_ssize_t K, Py_ssize_t D) noexcept nogil:
    cdef Batch batch
    batch.n_steps = 0
    batch.rows = <Py_ssize_t*> memory
    batch.points = memory + T
    batch.real = batch.points + T * D
    batch.follows = batch.real + T
    batch.emission = batch.follows + T + 1
    batch.alpha = batch.emission + T * K
    batch.posterior = batch.alpha + T * K
    batch.scale = batch.posterior + T * K
    batch.log_density = batch.scale + T
    batch.scratch = batch.log_density + T
    return batch


cdef inline void put(
    Batch* batch, const Sequences* data, Py_ssize_t t, Py_ssize_t lane, Py_ssize_t row,
    bint real, bint follows,
) noexcept nogil:
    cdef Py_ssize_t d, D = data.n_features
    batch.rows[t * VD_LANES + lane] = row if real else -1
    (<double*> (batch.real + t))[lane] = real
    (<double*> (batch.follows + t))[lane] = follows
    for d in range(D):
        (<double*> (batch.points + t * D + d))[lane] = data.points[row * D + d]


cdef inline void pack(
    Batch* batch, const Sequences* data, const Py_ssize_t* members, Py_ssize_t n_members
) noexcept nogil:
    """Give each sequence in turn to the emptiest lane."""
    cdef Py_ssize_t filled[VD_LANES]
    cdef Py_ssize_t m, lane, other, first, t
    for lane in range(VD_LANES):
        filled[lane] = 0
    batch.n_steps = 0
    for m in range(n_members):
        lane = 0
        for other in range(1, VD_LANES):
            if filled[other] < filled[lane]:
                lane = other
        first = data.offsets[members[m]]
        for t in range(data.offsets[members[m] + 1] - first):
            put(batch, data, filled[lane], lane, first + t, True, t > 0)
            filled[lane] += 1
        batch.n_steps = max(batch.n_steps, filled[lane])
    for lane in range(VD_LANES):
        for t in range(filled[lane], batch.n_steps):
            put(batch, data, t, lane, data.offsets[members[0]], False, False)
    batch.follows[batch.n_steps] = vd_all(0)


cdef inline inlined_void combine_block(
    vd* out, Py_ssize_t width, const vd* weights, Py_ssize_t weight_step,
    const vd* rows, Py_ssize_t row_step, Py_ssize_t n_rows, bint add,
) noexcept nogil:
    cdef vd sums[WIDEST]
    cdef Py_ssize_t i, j
    for j in range(width):
        sums[j] = weights[0] * rows[j]
    for i in range(1, n_rows):
        for j in range(width):
            sums[j] += weights[i * weight_step] * rows[i * row_step + j]
    for j in range(width):
        if add:
            out[j] += sums[j]
        else:
            out[j] = sums[j]


cdef inline inlined_void combine(
    vd* out, Py_ssize_t width, const vd* weights, Py_ssize_t weight_step,
    const vd* rows, Py_ssize_t row_step, Py_ssize_t n_rows, bint add,
) noexcept nogil:
    """Set `out` to a weighted sum of rows, or add the sum to it."""
    while width > WIDEST:
        combine_block(out, 8, weights, weight_step, rows, row_step, n_rows, add)
        out, rows, width = out + 8, rows + 8, width - 8
    combine_block(out, width, weights, weight_step, rows, row_step, n_rows, add)


cdef inline inlined_void log_emissions_2d(
    Batch* batch, const Model* model, Py_ssize_t K
) noexcept nogil:
    cdef Py_ssize_t t, k
    cdef const vd* points = batch.points
    cdef vd* out = batch.emission
    cdef vd mean_x, mean_y, xx, yx, yy, log_norm, dx, u, v
    for k in range(K):
        mean_x = vd_all(model.parameters.means[2 * k])
        mean_y = vd_all(model.parameters.means[2 * k + 1])
        xx, yx, yy = model.whitener[4 * k], model.whitener[4 * k + 2], model.whitener[4 * k + 3]
        log_norm = vd_all(model.log_norm[k])
        for t in range(batch.n_steps):
            dx = points[2 * t] - mean_x
            u = xx * dx
            v = yx * dx + yy * (points[2 * t + 1] - mean_y)
            out[t * K + k] = log_norm - u * u - v * v


cdef inline void log_emissions_nd(Batch* batch, const Model* model) noexcept nogil:
    cdef Py_ssize_t K = model.n_states, D = model.n_features, block, first, t, k, d
    cdef vd* centered = batch.scratch  # (D, 8)
    cdef vd white[8]
    cdef vd total[8]
    for k in range(K):
        for block in range((batch.n_steps + 7) // 8):
            first = 8 * block
            for t in range(8):
                total[t] = vd_all(model.log_norm[k])
                for d in range(D):
                    centered[d * 8 + t] = (
                        batch.points[min(first + t, batch.n_steps - 1) * D + d]
                        - model.parameters.means[k * D + d]
                    )
            for d in range(D):
                combine_block(
                    white, 8, model.whitener + (k * D + d) * D, 1, centered, 8, d + 1, False
                )
                for t in range(8):
                    total[t] -= white[t] * white[t]
            for t in range(min(8, batch.n_steps - first)):
                batch.emission[(first + t) * K + k] = total[t]


cdef inline inlined_void log_emissions(
    Batch* batch, const Model* model, Py_ssize_t K
) noexcept nogil:
    if model.n_features == 2:
        log_emissions_2d(batch, model, K)
    else:
        log_emissions_nd(batch, model)


cdef inline inlined_void forward(Batch* batch, const Model* model, Py_ssize_t K) noexcept nogil:
    """Needs the log emissions in `emission`."""
    cdef Py_ssize_t t, k, T = batch.n_steps
    cdef Batch b = batch[0]  # a copy that stores through vector pointers cannot alias
    cdef vd* start = model.start
    cdef const vd* onward = model.onward
    cdef vd* emission
    cdef vd* alpha
    cdef vd best, total, carried, fresh
    for t in range(T):
        emission = b.emission + t * K
        best = emission[0]
        for k in range(1, K):
            best = vd_max(best, emission[k])
        for k in range(K):
            emission[k] = vd_exp2(vd_max(emission[k] - best, vd_all(MIN_EMISSION)))
        b.log_density[t] = best

    carried = vd_all(0)
    for t in range(T):
        emission = b.emission + t * K
        alpha = b.alpha + t * K
        # Scaling after the product lets the last step's division overlap with it.
        combine(alpha, K, alpha - K if t else start, 1, onward, K, K, False)
        fresh = 1 - b.follows[t]
        total = vd_all(0)
        for k in range(K):
            alpha[k] = (alpha[k] * carried + start[k] * fresh) * emission[k]
            total += alpha[k]
        b.scale[t] = 1 / total
        carried = b.scale[t] * b.follows[t + 1]


cdef inline void finish_log_densities(Batch* batch) noexcept nogil:
    """Follows `forward`, where each point's own density is wanted."""
    cdef Py_ssize_t t
    for t in range(batch.n_steps):
        batch.log_density[t] -= vd_log2(batch.scale[t])


cdef inline double log2_likelihood(const Batch* batch) noexcept nogil:
    """Follows `forward`. Three scales share a logarithm; more could overflow."""
    cdef Py_ssize_t t
    cdef vd total = vd_all(0), product = vd_all(1)
    for t in range(batch.n_steps):
        total += batch.log_density[t] * batch.real[t]
        product *= vd_if_above(batch.real[t], vd_all(0), batch.scale[t], vd_all(1))
        if t % 3 == 2:
            total, product = total - vd_log2(product), vd_all(1)
    return vd_sum(total - vd_log2(product))


cdef inline inlined_void backward(Batch* batch, const Model* model, Py_ssize_t K) noexcept nogil:
    """Fill the posteriors, and leave in `emission` each step's factor of the pair posterior."""
    cdef Py_ssize_t t, k, T = batch.n_steps
    cdef Batch b = batch[0]
    cdef const vd* transposed = model.backward
    cdef vd* emission
    cdef vd* beta
    cdef vd last, carried, value
    for t in range(T - 1, -1, -1):
        emission = b.emission + t * K
        beta = b.posterior + t * K
        if t + 1 < T:
            combine(beta, K, emission + K, 1, transposed, K, K, False)
        else:
            for k in range(K):
                beta[k] = vd_all(0)
        last = (b.real[t] - b.follows[t + 1]) * b.scale[t]
        carried = b.follows[t] * b.scale[max(t - 1, 0)]
        for k in range(K):
            value = beta[k] + last
            emission[k] = emission[k] * value * carried
            beta[k] = b.alpha[t * K + k] * value


cdef inline inlined_void add_moments_2d(
    const Batch* batch, const Model* model, Parameters* stats, Py_ssize_t K
) noexcept nogil:
    cdef Py_ssize_t t, k
    cdef vd mean_x, mean_y, weight, dx, dy, wx, wy, count, starts, x, y, xx, xy, yy
    for k in range(K):
        mean_x = vd_all(model.parameters.means[2 * k])
        mean_y = vd_all(model.parameters.means[2 * k + 1])
        count = starts = x = y = xx = xy = yy = vd_all(0)
        for t in range(batch.n_steps):
            weight = batch.posterior[t * K + k]
            dx = batch.points[2 * t] - mean_x
            dy = batch.points[2 * t + 1] - mean_y
            wx = weight * dx
            wy = weight * dy
            count += weight
            starts += weight * (1 - batch.follows[t])
            x += wx
            y += wy
            xx += wx * dx
            xy += wx * dy
            yy += wy * dy
        stats.startprob[k] += vd_sum(starts)
        stats.counts[k] += vd_sum(count)
        stats.means[2 * k] += vd_sum(x)
        stats.means[2 * k + 1] += vd_sum(y)
        stats.covariances[4 * k] += vd_sum(xx)
        stats.covariances[4 * k + 2] += vd_sum(xy)
        stats.covariances[4 * k + 3] += vd_sum(yy)


cdef inline void add_moments_nd(Batch* batch, const Model* model, Parameters* stats) noexcept nogil:
    cdef Py_ssize_t K = model.n_states, D = model.n_features, chunk, first, n, t, k, d, e
    cdef vd* centered = batch.scratch  # (CHUNK, D)
    cdef vd* weighted = centered + CHUNK * D
    cdef vd* firsts = weighted + CHUNK
    cdef vd* seconds = firsts + D
    cdef const vd* weights
    cdef vd count, starts
    for k in range(K):
        count = starts = vd_all(0)
        for d in range(D + D * D):
            firsts[d] = vd_all(0)
        for chunk in range((batch.n_steps + CHUNK - 1) // CHUNK):
            first = chunk * CHUNK
            n = min(<Py_ssize_t> CHUNK, batch.n_steps - first)
            weights = batch.posterior + first * K + k
            for t in range(n):
                count += weights[t * K]
                starts += weights[t * K] * (1 - batch.follows[first + t])
                for d in range(D):
                    centered[t * D + d] = (
                        batch.points[(first + t) * D + d] - model.parameters.means[k * D + d]
                    )
            for d in range(D):
                for t in range(n):
                    weighted[t] = weights[t * K] * centered[t * D + d]
                    firsts[d] += weighted[t]
                combine(seconds + d * D, d + 1, weighted, 1, centered, D, n, True)
        stats.startprob[k] += vd_sum(starts)
        stats.counts[k] += vd_sum(count)
        for d in range(D):
            stats.means[k * D + d] += vd_sum(firsts[d])
            for e in range(d + 1):
                stats.covariances[(k * D + d) * D + e] += vd_sum(seconds[d * D + e])


cdef inline inlined_void add_transitions(
    Batch* batch, const Model* model, double* counts, Py_ssize_t K
) noexcept nogil:
    cdef Py_ssize_t first = 1, n, k
    cdef vd* pairs = batch.scratch  # (K, K)
    for k in range(K * K):
        pairs[k] = vd_all(0)
    while first < batch.n_steps:
        n = min(<Py_ssize_t> CHUNK, batch.n_steps - first)
        for k in range(K):
            combine(
                pairs + k * K, K, batch.alpha + (first - 1) * K + k, K,
                batch.emission + first * K, K, n, True,
            )
        first += n
    for k in range(K * K):
        counts[k] += vd_sum(pairs[k] * model.onward[k])


cdef inline inlined_void add_statistics(
    Batch* batch, const Model* model, Parameters* stats, Py_ssize_t K
) noexcept nogil:
    add_transitions(batch, model, stats.transmat, K)
    if model.n_features == 2:
        add_moments_2d(batch, model, stats, K)
    else:
        add_moments_nd(batch, model, stats)


cdef inline inlined_void infer_with(
    Batch* batch, const Model* model, bint smooth, Parameters* stats, Py_ssize_t K
) noexcept nogil:
    log_emissions(batch, model, K)
    forward(batch, model, K)
    if smooth:
        backward(batch, model, K)
    if stats:
        add_statistics(batch, model, stats, K)


cdef inline double infer(
    Batch* batch, const Model* model, bint smooth, Parameters* stats
) noexcept nogil:
    """Return the batch's log2 likelihood. `stats` is NULL, or is added to and needs `smooth`."""
    cdef Py_ssize_t K = model.n_states
    # A literal size makes the compiler unroll a copy of the passes for it.
    if K == 2:
        infer_with(batch, model, smooth, stats, 2)
    elif K == 3:
        infer_with(batch, model, smooth, stats, 3)
    elif K == 4:
        infer_with(batch, model, smooth, stats, 4)
    elif K == 5:
        infer_with(batch, model, smooth, stats, 5)
    elif K == 6:
        infer_with(batch, model, smooth, stats, 6)
    elif K == 7:
        infer_with(batch, model, smooth, stats, 7)
    elif K == 8:
        infer_with(batch, model, smooth, stats, 8)
    elif K == 9:
        infer_with(batch, model, smooth, stats, 9)
    elif K == 10:
        infer_with(batch, model, smooth, stats, 10)
    else:
        infer_with(batch, model, smooth, stats, K)
    return log2_likelihood(batch)


cdef inline void unpack(
    const Batch* batch, const vd* values, Py_ssize_t width, double factor, double* out
) noexcept nogil:
    """Copy (T, width) vectors to the rows that they belong to."""
    cdef Py_ssize_t t, lane, row, k
    for t in range(batch.n_steps):
        for lane in range(VD_LANES):
            row = batch.rows[t * VD_LANES + lane]
            if row >= 0:
                for k in range(width):
                    out[row * width + k] = (<const double*> (values + t * width + k))[lane] * factor


cdef inline double viterbi(Batch* batch, const Model* model, Py_ssize_t* states) noexcept nogil:
    """Write the likeliest state of each row, and return the paths' log2 probability."""
    cdef Py_ssize_t K = model.n_states, t, lane, i, j, row, state = 0, next_state
    cdef vd* log_start = batch.scratch
    cdef vd* log_into = log_start + K  # [to, from]
    cdef vd* scores = batch.emission
    cdef vd best
    cdef double total = 0, highest, score
    cdef bint continues
    log_emissions(batch, model, K)  # first, as it uses the scratch too
    for j in range(K):
        log_start[j] = vd_log2(model.start[j])
    for j in range(K * K):
        log_into[j] = vd_log2(model.backward[j])
    for t in range(batch.n_steps):
        for j in range(K):
            best = vd_all(0)
            if t:
                best = scores[(t - 1) * K] + log_into[j * K]
                for i in range(1, K):
                    best = vd_max(best, scores[(t - 1) * K + i] + log_into[j * K + i])
            scores[t * K + j] += best * batch.follows[t] + log_start[j] * (1 - batch.follows[t])

    # Finding each predecessor again is cheaper than storing all of them.
    for lane in range(VD_LANES):
        for t in range(batch.n_steps - 1, -1, -1):
            row = batch.rows[t * VD_LANES + lane]
            if row < 0:
                continue
            continues = (<double*> (batch.follows + t + 1))[lane] > 0
            next_state = state
            highest = -INFINITY
            for i in range(K):
                score = (<double*> (scores + t * K + i))[lane]
                if continues:
                    score += (<double*> (log_into + next_state * K + i))[lane]
                if score > highest:
                    highest, state = score, i
            states[row] = state
            if not continues:
                total += highest
    return total
