"""Gaussian HMMs: seeding, EM, inference and sampling.

A job pairs a model (a row of `parameters`) with a subset of the sequences. Subset `s` is
`members[bounds[s]:bounds[s + 1]]`, and is never empty.
"""

from cython.parallel cimport prange
from libc.math cimport INFINITY, M_LN2, isfinite
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from scanpath._ext.hmm_model cimport (
    Model, Parameters, Prior, build_tables, log2_prior, maximize, parameter_size, table_size,
    view_model, view_parameters,
)
from scanpath._ext.hmm_passes cimport (
    Batch, Sequences, batch_size, finish_log_densities, infer, pack, unpack, view_batch, viterbi
)
from scanpath._ext.hmm_seed cimport seed_model
from scanpath._ext.simd cimport (
    VD_LANES, aligned_malloc, flush_subnormals, inlined_int, restore_subnormals, thread_number, vd
)

# Each job ends in a status. Kernels return the highest.
cpdef enum:
    FINISHED = 0
    CONVERGED = 1
    NOT_POSITIVE_DEFINITE = 2
    OUT_OF_MEMORY = 3

cdef enum:
    BATCH_POINTS = 512
    # Batches are summed in this many fixed shares, so the thread count cannot change a result.
    MAX_SHARES = 64


# What a sweep over the sequences is to produce; NULL where it is not wanted.
cdef struct Outputs:
    double* log_densities
    double* posteriors
    Py_ssize_t* states


cdef struct Job:
    Sequences data
    Model model
    const Py_ssize_t* members
    Py_ssize_t n_points
    Py_ssize_t n_batches
    Py_ssize_t* batch_bounds  # into members
    Py_ssize_t n_shares
    Py_ssize_t share_size     # doubles: the statistics, then the log2 likelihood
    double* shares
    int n_threads
    Batch* batches            # one per thread
    vd* memory


cdef bint open_job(
    Job* job, const Sequences* data, const Py_ssize_t* members, Py_ssize_t n_members,
    double* row, Py_ssize_t K, int n_threads,
) noexcept nogil:
    """Cut the subset into batches and allocate. Call `close_job` even if this returns False."""
    cdef Py_ssize_t D = data.n_features, m, length, points = 0, longest = 0, n_steps = 0, thread
    job.data = data[0]
    job.members = members
    job.memory = NULL
    job.batches = <Batch*> malloc(n_threads * sizeof(Batch))
    job.batch_bounds = <Py_ssize_t*> malloc((n_members + 1) * sizeof(Py_ssize_t))
    if not job.batches or not job.batch_bounds:
        return False
    job.n_points = job.n_batches = job.batch_bounds[0] = 0
    for m in range(n_members):
        length = data.offsets[members[m] + 1] - data.offsets[members[m]]
        job.n_points += length
        points += length
        longest = max(longest, length)
        if m + 1 == n_members or (points >= BATCH_POINTS and (m + 1) % VD_LANES == 0):
            n_steps = max(n_steps, (points - longest) // VD_LANES + longest)
            job.n_batches += 1
            job.batch_bounds[job.n_batches] = m + 1
            points = longest = 0

    job.n_shares = min(job.n_batches, <Py_ssize_t> MAX_SHARES)
    job.n_threads = <int> min(job.n_shares, n_threads)
    job.share_size = (parameter_size(K, D) + K + 8) // 8 * 8
    cdef Py_ssize_t tables = table_size(K, D), per_thread = batch_size(n_steps, K, D)
    job.memory = <vd*> aligned_malloc(
        (tables + job.n_threads * per_thread) * sizeof(vd)
        + job.n_shares * job.share_size * sizeof(double)
    )
    if not job.memory:
        return False
    job.model = view_model(row, K, D, job.memory)
    for thread in range(job.n_threads):
        job.batches[thread] = view_batch(job.memory + tables + thread * per_thread, n_steps, K, D)
    job.shares = <double*> (job.memory + tables + job.n_threads * per_thread)
    return True


cdef void close_job(Job* job) noexcept nogil:
    free(job.batches)
    free(job.batch_bounds)
    free(job.memory)


cdef void sweep_share(
    Job* job, Py_ssize_t share, Batch* batch, bint learn, const Outputs* out
) noexcept nogil:
    cdef Py_ssize_t K = job.model.n_states, index = share, first
    cdef double* sums = job.shares + share * job.share_size
    cdef double* likelihood = sums + job.share_size - 1
    cdef Parameters stats = view_parameters(sums, K, job.data.n_features)
    cdef unsigned mode = flush_subnormals()
    memset(sums, 0, job.share_size * sizeof(double))
    while index < job.n_batches:
        if job.n_batches > 1 or batch.n_steps == 0:
            first = job.batch_bounds[index]
            pack(batch, &job.data, job.members + first, job.batch_bounds[index + 1] - first)
        if out.states:
            likelihood[0] += viterbi(batch, &job.model, out.states)
        else:
            likelihood[0] += infer(
                batch, &job.model, learn or out.posteriors != NULL, &stats if learn else NULL
            )
        if out.log_densities:
            finish_log_densities(batch)
            unpack(batch, batch.log_density, 1, M_LN2, out.log_densities)
        if out.posteriors:
            unpack(batch, batch.posterior, K, 1, out.posteriors)
        index += job.n_shares
    restore_subnormals(mode)


cdef double sweep(Job* job, bint learn, const Outputs* out) noexcept nogil:
    """Pass over every sequence. Return the log likelihood; statistics end in the first share."""
    cdef Py_ssize_t share, i
    if job.n_threads > 1:
        for share in prange(job.n_shares, num_threads=job.n_threads, schedule="dynamic"):
            sweep_share(job, share, job.batches + thread_number(), learn, out)
    else:
        for share in range(job.n_shares):
            sweep_share(job, share, job.batches, learn, out)
    for share in range(1, job.n_shares):
        for i in range(job.share_size):
            job.shares[i] += job.shares[share * job.share_size + i]
    return job.shares[job.share_size - 1] * M_LN2


cdef struct Settings:
    Prior prior
    Py_ssize_t max_iter
    double tol


cdef inline inlined_int run_em(
    Job* job, const Settings* settings, double* likelihood, double* objective, Py_ssize_t* n_iter,
    Py_ssize_t D,
) noexcept nogil:
    cdef Py_ssize_t K = job.model.n_states
    cdef Parameters stats = view_parameters(job.shares, K, D)
    cdef Outputs nothing = Outputs(NULL, NULL, NULL)
    cdef double previous = -INFINITY
    cdef bint last
    n_iter[0] = 0
    while True:
        last = n_iter[0] == settings.max_iter
        if not build_tables(&job.model, D):
            return NOT_POSITIVE_DEFINITE
        likelihood[0] = sweep(job, not last, &nothing)
        if not isfinite(likelihood[0]):
            return NOT_POSITIVE_DEFINITE
        if last or settings.tol > 0:
            objective[0] = likelihood[0] + log2_prior(&job.model, &settings.prior, D) * M_LN2
            if settings.tol > 0 and objective[0] - previous < settings.tol * job.n_points:
                return CONVERGED
            previous = objective[0]
        if last:
            return FINISHED
        maximize(&job.model.parameters, &stats, &settings.prior, K, D)
        n_iter[0] += 1


cdef struct Jobs:
    Sequences data
    const Py_ssize_t* members
    const Py_ssize_t* bounds
    const Py_ssize_t* subsets
    const Py_ssize_t* n_states
    double* parameters
    Py_ssize_t row_size
    const Settings* settings  # NULL for a single sweep
    Outputs out
    double* scores
    Py_ssize_t* n_iter
    Py_ssize_t* statuses
    const double* uniforms    # NULL to start from `parameters`
    Py_ssize_t n_uniforms     # per job


cdef inline inlined_int finish_job(
    const Jobs* jobs, Py_ssize_t i, Job* job, Py_ssize_t n_members, Py_ssize_t D
) noexcept nogil:
    if jobs.uniforms and not seed_model(
        &jobs.data, job.members, n_members, jobs.n_states[i], D,
        jobs.uniforms + i * jobs.n_uniforms, jobs.settings.prior.covariance,
        job.model.parameters.startprob,
    ):
        return OUT_OF_MEMORY
    if jobs.settings:
        return run_em(
            job, jobs.settings, jobs.scores + 2 * i, jobs.scores + 2 * i + 1, jobs.n_iter + i, D
        )
    if not build_tables(&job.model, D):
        return NOT_POSITIVE_DEFINITE
    jobs.scores[i] = sweep(job, False, &jobs.out)
    return FINISHED


cdef void run_job(const Jobs* jobs, Py_ssize_t i, int n_threads) noexcept nogil:
    cdef Job job
    cdef Py_ssize_t first = jobs.bounds[jobs.subsets[i]], end = jobs.bounds[jobs.subsets[i] + 1]
    if not open_job(
        &job, &jobs.data, jobs.members + first, end - first, jobs.parameters + i * jobs.row_size,
        jobs.n_states[i], n_threads,
    ):
        jobs.statuses[i] = OUT_OF_MEMORY
    elif jobs.data.n_features == 2:  # a literal size makes the compiler unroll a copy for gaze
        jobs.statuses[i] = finish_job(jobs, i, &job, end - first, 2)
    else:
        jobs.statuses[i] = finish_job(jobs, i, &job, end - first, jobs.data.n_features)
    close_job(&job)


cdef void run_jobs(const Jobs* jobs, Py_ssize_t n_jobs, int n_threads) noexcept nogil:
    """Thread within a lone job, and across several."""
    cdef Py_ssize_t i
    if n_jobs == 1:
        run_job(jobs, 0, n_threads)
    else:
        for i in prange(n_jobs, num_threads=n_threads, schedule="dynamic"):
            run_job(jobs, i, 1)


cdef Py_ssize_t highest(const Py_ssize_t[::1] statuses):
    cdef Py_ssize_t i, status = FINISHED
    for i in range(statuses.shape[0]):
        status = max(status, statuses[i])
    return status


def accumulate(
    const Py_ssize_t[::1] lengths,  # in
    Py_ssize_t[::1] offsets,  # out
):
    cdef Py_ssize_t i
    offsets[0] = 0
    for i in range(lengths.shape[0]):
        if lengths[i] < 1 or (lengths[i] - 1) >> 31:
            return False
        offsets[i + 1] = offsets[i] + lengths[i]
    return True


def variances(
    const double[:, ::1] points, double share,  # in
    double[:, ::1] out,  # in and out
):
    cdef Py_ssize_t n = points.shape[0], i, d
    cdef double offset, total, squares
    with nogil:
        for d in range(points.shape[1]):
            total = squares = 0
            for i in range(n):
                offset = points[i, d] - points[0, d]  # exactly zero in a constant column
                total += offset
                squares += offset * offset
            squares = (squares - total * total / n) / n
            out[d, d] = share * (1 if squares <= 0 else squares)


def fit(
    const double[:, ::1] points, const Py_ssize_t[::1] offsets, const Py_ssize_t[::1] members,  # in
    const Py_ssize_t[::1] bounds, const Py_ssize_t[::1] subsets,  # in
    const Py_ssize_t[::1] n_states, const double[:, ::1] prior_covariance,  # in
    double covariance_weight, double transition_count, Py_ssize_t max_iter, double tol,  # in
    const double[:, ::1] uniforms,  # in
    double[:, ::1] parameters,  # in and out
    double[:, ::1] scores, Py_ssize_t[::1] n_iter, Py_ssize_t[::1] statuses,  # out
    int n_threads,  # in
):
    cdef Settings settings = Settings(
        Prior(&prior_covariance[0, 0], covariance_weight, transition_count), max_iter, tol
    )
    cdef Jobs jobs = Jobs(
        Sequences(&points[0, 0], &offsets[0], points.shape[1]), &members[0], &bounds[0],
        &subsets[0], &n_states[0], &parameters[0, 0], parameters.shape[1], &settings,
        Outputs(NULL, NULL, NULL), &scores[0, 0], &n_iter[0], &statuses[0], NULL, 0,
    )
    if uniforms is not None:
        jobs.uniforms, jobs.n_uniforms = &uniforms[0, 0], uniforms.shape[1]
    with nogil:
        run_jobs(&jobs, subsets.shape[0], n_threads)
    return highest(statuses)


def infer_states(
    const double[:, ::1] points, const Py_ssize_t[::1] offsets, const Py_ssize_t[::1] members,  # in
    const Py_ssize_t[::1] bounds, const Py_ssize_t[::1] subsets,  # in
    const Py_ssize_t[::1] n_states, const double[:, ::1] parameters,  # in
    double[::1] scores, double[::1] log_densities, double[:, ::1] posteriors,  # out
    Py_ssize_t[::1] states, Py_ssize_t[::1] statuses,  # out
    int n_threads,  # in
):
    cdef Jobs jobs = Jobs(
        Sequences(&points[0, 0], &offsets[0], points.shape[1]), &members[0], &bounds[0],
        &subsets[0], &n_states[0], <double*> &parameters[0, 0], parameters.shape[1], NULL,
        Outputs(NULL, NULL, NULL), &scores[0], NULL, &statuses[0], NULL, 0,
    )
    if log_densities is not None:
        jobs.out.log_densities = &log_densities[0]
    if posteriors is not None:
        jobs.out.posteriors = &posteriors[0, 0]
    if states is not None:
        jobs.out.states = &states[0]
    with nogil:
        run_jobs(&jobs, subsets.shape[0], n_threads)
    return highest(statuses)


def sample_states(
    const double[:, ::1] cumulative, const Py_ssize_t[::1] offsets,  # in
    const double[::1] uniforms,  # in
    Py_ssize_t[::1] states,  # out
    int n_threads,  # in
):
    cdef Py_ssize_t K = cumulative.shape[1], sequence, row, source, state
    for sequence in prange(offsets.shape[0] - 1, nogil=True, num_threads=n_threads):
        source = 0
        for row in range(offsets[sequence], offsets[sequence + 1]):
            state = 0
            while state < K - 1 and cumulative[source, state] <= uniforms[row]:
                state = state + 1
            states[row] = state
            source = state + 1
