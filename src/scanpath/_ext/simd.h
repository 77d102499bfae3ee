/* Vectors of floats (vf) and doubles (vd) as wide as the build allows, and their maths.
 * Arithmetic operators come from the vector extension of GCC and Clang. */
#ifndef SCANPATH_SIMD_H
#define SCANPATH_SIMD_H

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

#ifdef __AVX2__
#define VECTOR_BYTES 32
#define X86(name) _mm256_##name
#else
#define VECTOR_BYTES 16
#define X86(name) _mm_##name
#endif
#define VF_LANES (VECTOR_BYTES / 4)
#define VD_LANES (VECTOR_BYTES / 8)

/* Aligned only as their elements are, so any array can be read through a vector pointer. */
typedef float vf __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
typedef double vd __attribute__((vector_size(VECTOR_BYTES), aligned(8), may_alias));
typedef uint32_t vf_bits __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vf_ints __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t vd_bits __attribute__((vector_size(VECTOR_BYTES)));

/* Return types that force inlining, so that constant sizes unroll into registers. */
#define INLINED_VOID __attribute__((always_inline)) void
#define INLINED_INT __attribute__((always_inline)) int
#define SIMD static inline __attribute__((always_inline))

SIMD vf vf_all(float x) { return x - (vf){0}; }
SIMD vd vd_all(double x) { return x - (vd){0}; }

SIMD vf vf_if_above(vf a, vf b, vf yes, vf no) {
    vf_bits mask = (vf_bits)(a > b);
    return (vf)((mask & (vf_bits)yes) | (~mask & (vf_bits)no));
}

SIMD vd vd_if_above(vd a, vd b, vd yes, vd no) {
    vd_bits mask = (vd_bits)(a > b);
    return (vd)((mask & (vd_bits)yes) | (~mask & (vd_bits)no));
}

SIMD vd vd_one_if_equal(vd a, vd b) { return (vd)((vd_bits)(a == b) & (vd_bits)vd_all(1)); }

#ifdef __SSE2__
#define vf_max X86(max_ps)
#define vf_min X86(min_ps)
#define vf_sqrt X86(sqrt_ps)
#define vd_sqrt X86(sqrt_pd)
#define vd_max X86(max_pd)
#define vd_min X86(min_pd)
#else
SIMD vf vf_max(vf a, vf b) { return vf_if_above(a, b, a, b); }
SIMD vf vf_min(vf a, vf b) { return vf_if_above(b, a, a, b); }
SIMD vd vd_max(vd a, vd b) { return vd_if_above(a, b, a, b); }
SIMD vd vd_min(vd a, vd b) { return vd_if_above(b, a, a, b); }
SIMD vf vf_sqrt(vf x) {
    for (int i = 0; i < VF_LANES; i++) x[i] = sqrtf(x[i]);
    return x;
}
SIMD vd vd_sqrt(vd x) {
    for (int i = 0; i < VD_LANES; i++) x[i] = sqrt(x[i]);
    return x;
}
#endif

SIMD vf vf_abs(vf x) { return (vf)((vf_bits)x & 0x7fffffff); }

SIMD float vf_sum(vf x) {
    float total = x[0];
    for (int i = 1; i < VF_LANES; i++) total += x[i];
    return total;
}

SIMD double vd_sum(vd x) {
    double total = x[0];
    for (int i = 1; i < VD_LANES; i++) total += x[i];
    return total;
}

/* Separate loads, which beat the gather instruction on AMD's processors. */
SIMD vd vd_gather(const double *values, const int *places) {
#if VD_LANES == 4
    return (vd){values[places[0]], values[places[1]], values[places[2]], values[places[3]]};
#else
    return (vd){values[places[0]], values[places[1]]};
#endif
}

SIMD void vd_store_floats(float *out, vd x) {
    for (int i = 0; i < VD_LANES; i++) out[i] = (float)x[i];
}

/* The polynomials below interpolate at Chebyshev nodes. Adding 1.5 * 2^mantissa rounds to an
 * integer and leaves it in the low bits. */

/* 2^x for x < 127, to 2e-7; exactly 0 below -125. */
SIMD vf vf_exp2(vf x) {
    vf rounded = x + 0x1.8p23f, r = x - (rounded - 0x1.8p23f);
    vf p = r * 0.001339086336f + 0.009676031918f;
    p = p * r + 0.05550357114f;
    p = p * r + 0.2402210749f;
    p = p * r + 0.6931471880f;
    p = p * r + 1.0f;
    return (vf)(((vf_bits)p + ((vf_bits)rounded << 23)) & (vf_bits)(x > -125.0f));
}

/* 2^x for |x| < 1021, to 2e-14. */
SIMD vd vd_exp2(vd x) {
    vd rounded = x + 0x1.8p52, r = x - (rounded - 0x1.8p52);
    vd p = r * 1.0212097549811005e-07 + 1.3259945262689143e-06;
    p = p * r + 1.5252640059770786e-05;
    p = p * r + 0.00015403432339553542;
    p = p * r + 0.001333355825801874;
    p = p * r + 0.009618129195951041;
    p = p * r + 0.05550410866428854;
    p = p * r + 0.24022650695631514;
    p = p * r + 0.6931471805599526;
    p = p * r + 1.000000000000014;
    return (vd)((vd_bits)p + ((vd_bits)rounded << 52));
}

/* log2 of a positive normal number, as exponent + artanh series on [sqrt(1/2), sqrt(2)). */
SIMD vf vf_log2(vf x) {
    vf_ints exponent = ((vf_ints)x - 0x3f3504f3) >> 23;
    vf m = (vf)((vf_bits)x - ((vf_bits)exponent << 23));
    vf s = (m - 1.0f) / (m + 1.0f), z = s * s;
    vf p = (z * 0.5957613971f + 0.9615889072f) * z + 2.885390422f;
    return __builtin_convertvector(exponent, vf) + s * p;
}

SIMD vd vd_log2(vd x) {
    vd_bits biased = ((vd_bits)x + (0x3ff0000000000000 - 0x3fe6a09e667f3bcd)) >> 52;
    vd m = (vd)((vd_bits)x - ((biased - 1023) << 52));
    vd s = (m - 1.0) / (m + 1.0), z = s * s;
    vd p = z * 0.24545981969862157 + 0.26121592942845845;
    p = p * z + 0.3206240969266202;
    p = p * z + 0.4121982817626021;
    p = p * z + 0.5770780180939685;
    p = p * z + 0.9617966939221736;
    p = p * z + 2.8853900817779286;
    return ((vd)(biased | 0x4330000000000000) - (0x1p52 + 1023)) + s * p;
}

/* atan(x) / pi for 0 <= x <= 1, to 8e-7. */
SIMD vf vf_atanpi(vf x) {
    vf z = x * x, p = z * 0.002434546668f - 0.01157388461f;
    p = p * z + 0.02645997180f;
    p = p * z - 0.04280588078f;
    p = p * z + 0.06325466876f;
    p = p * z - 0.1060789278f;
    return (p * z + 0.3183096397f) * x;
}

/* Subnormal operands stall some processors. The mode is per thread and must be restored. */
#ifdef __SSE2__
SIMD unsigned flush_subnormals(void) {
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | 0x8040);
    return mode;
}
SIMD void restore_subnormals(unsigned mode) { _mm_setcsr(mode); }
#else
SIMD unsigned flush_subnormals(void) { return 0; }
SIMD void restore_subnormals(unsigned mode) { (void)mode; }
#endif

#define prefetch(address) __builtin_prefetch(address)

/* Memory on a cache line, to be released with free(); NULL if there is none. */
SIMD void *aligned_malloc(size_t bytes) {
#ifdef _WIN32 /* free() cannot release aligned memory there, and alignment only helps speed */
    return malloc(bytes ? bytes : 1);
#else
    void *memory;
    return posix_memalign(&memory, 64, bytes ? bytes : 1) ? NULL : memory;
#endif
}

#endif
