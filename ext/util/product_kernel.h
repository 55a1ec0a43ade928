/* The product for one type and width of vector. product.c includes this once for each, having
 * defined SCALAR, OPERAND, TARGET, VECTOR_BYTES, BLOCK_VECTORS, and SUFFIXED(name), which gives the
 * functions their names. A block of BLOCK_ROWS x BLOCK_VECTORS of the product stays in registers.
 */

typedef SCALAR SUFFIXED(Vector) __attribute__((vector_size(VECTOR_BYTES), may_alias));

ALWAYS_INLINE void SUFFIXED(multiply_block)(OPERAND left, size_t first_row, const SCALAR *right,
                                            size_t width, bool adds, SCALAR *product, size_t rows,
                                            size_t vectors) {
    const SCALAR *values = left.values + first_row * left.row_step;
    /* The hardware prefetcher cannot track this many rows or columns at once. */
    bool is_by_rows = left.column_step == 1;
    const SCALAR *ahead = values + (is_by_rows ? 2 * left.row_step : 8) * BLOCK_ROWS;
    size_t ahead_step = is_by_rows ? BLOCK_ROWS : left.column_step;
    SUFFIXED(Vector) sums[BLOCK_ROWS][BLOCK_VECTORS] = {};
    for (size_t k = 0; k < left.columns; k++) {
        const SUFFIXED(Vector) *factors = (const SUFFIXED(Vector) *)(right + k * width);
        __builtin_prefetch(ahead + k * ahead_step);
#pragma GCC unroll 8
        for (size_t i = 0; i < rows; i++) {
#pragma GCC unroll 8
            for (size_t j = 0; j < vectors; j++) {
                sums[i][j] += values[i * left.row_step + k * left.column_step] * factors[j];
            }
        }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < rows; i++) {
        SUFFIXED(Vector) *row = (SUFFIXED(Vector) *)(product + (first_row + i) * width);
#pragma GCC unroll 8
        for (size_t j = 0; j < vectors; j++) {
            if (adds) {
                sums[i][j] += row[j];
            }
            row[j] = sums[i][j];
        }
    }
}

ALWAYS_INLINE void SUFFIXED(multiply_strip)(OPERAND left, const SCALAR *right, size_t width,
                                            bool adds, SCALAR *product, size_t vectors) {
    size_t row = 0;
    for (; row + BLOCK_ROWS <= left.rows; row += BLOCK_ROWS) {
        SUFFIXED(multiply_block)(left, row, right, width, adds, product, BLOCK_ROWS, vectors);
    }
    for (; row < left.rows; row++) {
        SUFFIXED(multiply_block)(left, row, right, width, adds, product, 1, vectors);
    }
}

TARGET static void SUFFIXED(multiply_in_place)(OPERAND left, const SCALAR *right, size_t width,
                                               bool adds, SCALAR *product) {
    const size_t length = VECTOR_BYTES / sizeof(SCALAR);
    size_t vector = 0, vectors = width / length;
    for (; vector + BLOCK_VECTORS <= vectors; vector += BLOCK_VECTORS) {
        SUFFIXED(multiply_strip)(left, right + vector * length, width, adds,
                                 product + vector * length, BLOCK_VECTORS);
    }
    for (; vector + 2 <= vectors; vector += 2) {
        SUFFIXED(multiply_strip)(left, right + vector * length, width, adds,
                                 product + vector * length, 2);
    }
    if (vector < vectors) {
        SUFFIXED(multiply_strip)(left, right + vector * length, width, adds,
                                 product + vector * length, 1);
    }
}

#undef SUFFIXED
#undef TARGET
#undef VECTOR_BYTES
#undef BLOCK_VECTORS
