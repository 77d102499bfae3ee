# Cython takes the vectors for scalars and passes their operators through to C.

cdef extern from "simd.h" nogil:
    ctypedef float vf
    ctypedef double vd
    ctypedef void inlined_void "INLINED_VOID"
    ctypedef bint inlined_bint "INLINED_INT"
    ctypedef int inlined_int "INLINED_INT"

    enum:
        VF_LANES
        VD_LANES

    vf vf_all(float x)
    vf vf_if_above(vf a, vf b, vf yes, vf no)
    vf vf_max(vf a, vf b)
    vf vf_min(vf a, vf b)
    vf vf_abs(vf x)
    vf vf_sqrt(vf x)
    vf vf_exp2(vf x)
    vf vf_log2(vf x)
    vf vf_atanpi(vf x)
    float vf_sum(vf x)

    vd vd_all(double x)
    vd vd_if_above(vd a, vd b, vd yes, vd no)
    vd vd_one_if_equal(vd a, vd b)
    vd vd_sqrt(vd x)
    vd vd_max(vd a, vd b)
    vd vd_min(vd a, vd b)
    vd vd_exp2(vd x)
    vd vd_log2(vd x)
    double vd_sum(vd x)
    vd vd_gather(const double* values, const int* places)
    void vd_store_floats(float* out, vd x)

    unsigned flush_subnormals()
    void restore_subnormals(unsigned mode)
    void prefetch(const void* address)
    void* aligned_malloc(size_t n_bytes)

cdef extern from *:
    """
    #ifdef _OPENMP
    #include <omp.h>
    #else
    #define omp_get_thread_num() 0
    #endif
    """
    int thread_number "omp_get_thread_num"() nogil


cdef inline Py_ssize_t round_up(Py_ssize_t value, Py_ssize_t multiple) noexcept nogil:
    return (value + multiple - 1) // multiple * multiple


cdef inline vf load(const float* source) noexcept nogil:
    return (<const vf*> source)[0]


cdef inline void store(float* target, vf value) noexcept nogil:
    (<vf*> target)[0] = value
