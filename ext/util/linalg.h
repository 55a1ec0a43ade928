/* Dense linear algebra: the only caller of BLAS and LAPACKE. blas_prepare must have succeeded.
 *
 * A matrix is column-major, with columns `stride` apart, unless a function says otherwise. Sides
 * stay far below 2^31, because the memory budget is checked before a matrix is allocated. Only
 * LAPACKE's _work routines are used, as the others allocate. */
#pragma once

#include <cblas.h>
#include <lapacke.h>
#include <stddef.h>

/* Which triangle of a symmetric matrix is stored. */
typedef enum { LOWER_TRIANGLE = 'L', UPPER_TRIANGLE = 'U' } Triangle;

/* Whether a function uses an operand A or its transpose; written op(A) below. */
typedef enum { UNTRANSPOSED = 'N', TRANSPOSED = 'T' } Transposition;

static inline enum CBLAS_TRANSPOSE convert_transposition(Transposition op) {
    return op == TRANSPOSED ? CblasTrans : CblasNoTrans;
}

static inline double vector_dot(size_t n, const double *x, const double *y) {
    return cblas_ddot((int)n, x, 1, y, 1);
}

static inline double vector_l1_norm(size_t n, const double *x) {
    return cblas_dasum((int)n, x, 1);
}

static inline double vector_l2_norm(size_t n, const double *x) {
    return cblas_dnrm2((int)n, x, 1);
}

/* Returns the index of the largest absolute value. */
static inline size_t vector_find_max_abs(size_t n, const double *x) {
    return cblas_idamax((int)n, x, 1);
}

static inline void vector_scale(size_t n, double alpha, double *x) {
    cblas_dscal((int)n, alpha, x, 1);
}

/* y += alpha x. */
static inline void vector_add(size_t n, double alpha, const double *x, double *y) {
    cblas_daxpy((int)n, alpha, x, 1, y, 1);
}

/* y = x + beta y. */
static inline void vector_scale_add(size_t n, const double *x, double beta, double *y) {
    cblas_daxpby((int)n, 1, x, 1, beta, y, 1);
}

/* y = x, where their values are `x_step` and `y_step` apart. */
static inline void vector_copy(size_t n, const double *x, size_t x_step, double *y, size_t y_step) {
    cblas_dcopy((int)n, x, (int)x_step, y, (int)y_step);
}

static inline void vector_swap(size_t n, double *x, size_t x_step, double *y, size_t y_step) {
    cblas_dswap((int)n, x, (int)x_step, y, (int)y_step);
}

/* Returns the sum of the absolute values on the diagonal of an n x n matrix. */
static inline double matrix_abs_trace(size_t n, const double *a) {
    return cblas_dasum((int)n, a, (int)n + 1);
}

/* y = alpha op(A) x + beta y. */
static inline void matrix_apply(Transposition op, size_t rows, size_t columns, double alpha,
                                const double *a, size_t stride, const double *x, size_t x_step,
                                double beta, double *y) {
    cblas_dgemv(CblasColMajor, convert_transposition(op), (int)rows, (int)columns, alpha, a,
                (int)stride, x, (int)x_step, beta, y, 1);
}

/* C = alpha op(A) op(B) + beta C, where all are row-major, C is m x n, and op(A) has k columns. */
static inline void matrix_multiply(Transposition a_op, Transposition b_op, size_t m, size_t n,
                                   size_t k, double alpha, const double *a, size_t a_stride,
                                   const double *b, size_t b_stride, double beta, double *c,
                                   size_t c_stride) {
    cblas_dgemm(CblasRowMajor, convert_transposition(a_op), convert_transposition(b_op), (int)m,
                (int)n, (int)k, alpha, a, (int)a_stride, b, (int)b_stride, beta, c, (int)c_stride);
}

/* C = alpha op(A) op(A)' + beta C, where op(A) is n x k. */
static inline void symmetric_add_gram(Triangle triangle, Transposition op, size_t n, size_t k,
                                      double alpha, const double *a, size_t a_stride, double beta,
                                      double *c, size_t c_stride) {
    cblas_dsyrk(CblasColMajor, triangle == LOWER_TRIANGLE ? CblasLower : CblasUpper,
                convert_transposition(op), (int)n, (int)k, alpha, a, (int)a_stride, beta, c,
                (int)c_stride);
}

/* A += alpha x x', in the lower triangle. */
static inline void symmetric_add_outer(size_t n, double alpha, const double *x, double *a) {
    cblas_dsyr(CblasColMajor, CblasLower, (int)n, alpha, x, 1, a, (int)n);
}

/* y = A x, from the lower triangle. */
static inline void symmetric_apply(size_t n, const double *a, const double *x, double *y) {
    cblas_dsymv(CblasColMajor, CblasLower, (int)n, 1, a, (int)n, x, 1, 0, y, 1);
}

/* C = alpha A B, from the upper triangle of A. B and C are n x `width` and row-major. */
static inline void symmetric_multiply(size_t n, size_t width, double alpha, const double *a,
                                      const double *b, double *c) {
    cblas_dsymm(CblasRowMajor, CblasLeft, CblasLower, (int)n, (int)width, alpha, a, (int)n, b,
                (int)width, 0, c, (int)width);
}

/* Replaces a triangle of A by its Cholesky factor. Returns false unless A is positive definite. */
static inline bool symmetric_factor(Triangle triangle, size_t n, double *a) {
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, (char)triangle, (int)n, a, (int)n) == 0;
}

/* Replaces the n x `count` matrix B by A^-1 B, given the result of symmetric_factor. */
static inline void symmetric_solve(Triangle triangle, size_t n, size_t count, const double *factor,
                                   double *b) {
    (void)LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, (char)triangle, (int)n, (int)count, factor, (int)n,
                              b, (int)n);
}

/* Replaces x by (L L')^-1 x. For one vector this is faster than symmetric_solve. */
static inline void triangular_solve_twice(size_t n, const double *lower, size_t stride, double *x) {
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, (int)n, lower, (int)stride,
                x, 1);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, (int)n, lower, (int)stride, x,
                1);
}

/* Replaces the n x `count` matrix B by L^-1 B. */
static inline void triangular_solve(size_t n, size_t count, const double *lower, double *b) {
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, (int)n,
                (int)count, 1, lower, (int)n, b, (int)n);
}

static inline void triangular_invert(size_t n, double *lower, size_t stride) {
    (void)LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'L', 'N', (int)n, lower, (int)stride);
}

/* Returns the doubles of `work` that let the functions below run blocked, where no side of a matrix
 * exceeds `side`. */
static inline size_t lapack_work_size(size_t side) {
    constexpr int BLOCK = 64;
    return (2 * side + BLOCK + 1) * BLOCK;
}

/* A = Q T Q', with T tridiagonal. Q's reflectors replace the lower triangle of A. */
static inline void tridiagonal_reduce(size_t n, double *a, double *diagonal, double *off_diagonal,
                                      double *tau, double *work, size_t work_size) {
    (void)LAPACKE_dsytrd_work(LAPACK_COL_MAJOR, 'L', (int)n, a, (int)n, diagonal, off_diagonal, tau,
                              work, (int)work_size);
}

/* Replaces the `rows` x n matrix C by C op(Q), for the Q of tridiagonal_reduce. */
static inline void tridiagonal_apply_q(Transposition op, size_t rows, size_t n, const double *a,
                                       const double *tau, double *c, double *work,
                                       size_t work_size) {
    (void)LAPACKE_dormtr_work(LAPACK_COL_MAJOR, 'R', 'L', (char)op, (int)rows, (int)n, a, (int)n,
                              tau, c, (int)rows, work, (int)work_size);
}

/* Replaces `diagonal` by the eigenvalues, ascending. Returns false if they did not converge. */
static inline bool tridiagonal_find_eigenvalues(size_t n, double *diagonal, double *off_diagonal) {
    return LAPACKE_dsterf_work((int)n, diagonal, off_diagonal) == 0;
}

/* Replaces A, given by its lower triangle, by its eigenvectors. `work` has `doubles` doubles and
 * then `integers` ints. Returns false if they did not converge. */
static inline bool symmetric_find_eigenvectors(size_t n, double *a, double *eigenvalues,
                                               double *work, size_t doubles, size_t integers) {
    return LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, 'V', 'L', (int)n, a, (int)n, eigenvalues, work,
                               (int)doubles, (int *)(work + doubles), (int)integers) == 0;
}

/* A = L Q, in place. */
static inline void lq_factor(size_t rows, size_t columns, double *a, double *tau, double *work,
                             size_t work_size) {
    (void)LAPACKE_dgelqf_work(LAPACK_COL_MAJOR, (int)rows, (int)columns, a, (int)rows, tau, work,
                              (int)work_size);
}

/* Replaces the `rows` x `columns` matrix C by C Q, for the `rank` reflectors of lq_factor. */
static inline void lq_apply_q(size_t rows, size_t columns, size_t rank, const double *a,
                              size_t a_stride, const double *tau, double *c, size_t c_stride,
                              double *work, size_t work_size) {
    (void)LAPACKE_dormlq_work(LAPACK_COL_MAJOR, 'R', 'N', (int)rows, (int)columns, (int)rank, a,
                              (int)a_stride, tau, c, (int)c_stride, work, (int)work_size);
}

/* Updates the n x n triangle R of a QR factorisation with the `rows` x n matrix B, which it
 * overwrites. `reflectors` is `block` x n scratch. */
static inline void qr_append_rows(size_t rows, size_t n, size_t block, double *r, double *b,
                                  double *reflectors, double *work) {
    (void)LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, (int)rows, (int)n, 0, (int)block, r, (int)n, b,
                              (int)rows, reflectors, (int)block, work);
}

/* The SVD A = U S V' of a `rows` x `columns` matrix, in place. U is applied to a vector y, and is
 * never formed. The four vectors have min(rows, columns) values. */
typedef struct {
    int rows, columns, stride, work_size;
    double *a, *y;
    double *sigma, *off_diagonal, *left_tau, *right_tau, *work;
} Svd;

/* The three stages must run in this order; a caller can poll for cancellation between them. */
static inline void svd_bidiagonalize(const Svd *s) {
    (void)LAPACKE_dgebrd_work(LAPACK_COL_MAJOR, s->rows, s->columns, s->a, s->stride, s->sigma,
                              s->off_diagonal, s->left_tau, s->right_tau, s->work, s->work_size);
    (void)LAPACKE_dormbr_work(LAPACK_COL_MAJOR, 'Q', 'L', 'T', s->rows, 1, s->columns, s->a,
                              s->stride, s->left_tau, s->y, s->stride, s->work, s->work_size);
}

static inline bool svd_form_basis(const Svd *s) {
    int rank = s->rows < s->columns ? s->rows : s->columns;
    return LAPACKE_dorgbr_work(LAPACK_COL_MAJOR, 'P', rank, s->columns, s->rows, s->a, s->stride,
                               s->right_tau, s->work, s->work_size) == 0;
}

/* Stores S in `sigma`, V' in `a` and U'y in `y`. Returns false if it did not converge. */
static inline bool svd_diagonalize(const Svd *s) {
    bool is_wide = s->rows < s->columns;
    return LAPACKE_dbdsqr_work(LAPACK_COL_MAJOR, is_wide ? 'L' : 'U',
                               is_wide ? s->rows : s->columns, s->columns, 0, 1, s->sigma,
                               s->off_diagonal, s->a, s->stride, nullptr, 1, s->y, s->stride,
                               s->work) == 0;
}
