"""What the processor and OpenMP offer. Built for the baseline alone, so it imports anywhere."""

cdef extern from *:
    """
    #if defined(__x86_64__)
    #define cpu_has_avx2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    #else
    #define cpu_has_avx2() 0
    #endif

    #ifdef _OPENMP
    #include <omp.h>
    #else
    #define omp_get_max_threads() 1
    #endif

    #if defined(_OPENMP) && (_OPENMP >= 201811 || (__GNUC__ >= 9 && !defined(__clang__)))
    #define stop_openmp_threads() omp_pause_resource_all(omp_pause_soft)
    #else
    #define stop_openmp_threads()
    #endif
    """
    bint cpu_has_avx2()
    int omp_get_max_threads()
    void stop_openmp_threads()


def has_avx2():
    return cpu_has_avx2()


def max_threads():
    return omp_get_max_threads()


def stop_threads():
    stop_openmp_threads()
