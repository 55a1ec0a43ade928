#include "util/product.h"

#include "util/linalg.h"
#include "util/numeric.h"

/* dgemm's repacking is costly for these small matrices, and OpenBLAS may not recognise a new CPU,
 * so they are multiplied in place. With AVX2, a logistic search takes 20% less time. */
constexpr int BLOCK_ROWS = 6;

#define SCALAR float
#define OPERAND FloatOperand
#define SUFFIXED(name) name##_float
#define TARGET
#define VECTOR_BYTES 16
#define BLOCK_VECTORS 2
#include "util/product_kernel.h"

#ifdef __x86_64__
#define SUFFIXED(name) name##_float_avx512
#define TARGET [[gnu::target("avx512f,fma")]]
#define VECTOR_BYTES 64
#define BLOCK_VECTORS 4
#include "util/product_kernel.h"

#define SUFFIXED(name) name##_float_avx2
#define TARGET [[gnu::target("avx2,fma")]]
#define VECTOR_BYTES 32
#define BLOCK_VECTORS 2
#include "util/product_kernel.h"

#undef SCALAR
#undef OPERAND
#define SCALAR double
#define OPERAND Operand
#define SUFFIXED(name) name##_avx512
#define TARGET [[gnu::target("avx512f,fma")]]
#define VECTOR_BYTES 64
#define BLOCK_VECTORS 4
#include "util/product_kernel.h"

#define SUFFIXED(name) name##_avx2
#define TARGET [[gnu::target("avx2,fma")]]
#define VECTOR_BYTES 32
#define BLOCK_VECTORS 2
#include "util/product_kernel.h"

#endif

void multiply(Operand left, const double *right, size_t width, bool adds, double *product) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) {
        multiply_in_place_avx512(left, right, width, adds, product);
        return;
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        multiply_in_place_avx2(left, right, width, adds, product);
        return;
    }
#endif
    bool is_by_rows = left.column_step == 1 && left.row_step >= left.columns;
    matrix_multiply(is_by_rows ? UNTRANSPOSED : TRANSPOSED, UNTRANSPOSED, left.rows, width,
                    left.columns, 1, left.values, is_by_rows ? left.row_step : left.column_step,
                    right, width, adds, product, width);
}

void multiply_floats(FloatOperand left, const float *right, size_t width, float *product) {
    auto kernel = multiply_in_place_float;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) {
        kernel = multiply_in_place_float_avx512;
    } else if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        kernel = multiply_in_place_float_avx2;
    }
#endif
    kernel(left, right, width, false, product);
}
