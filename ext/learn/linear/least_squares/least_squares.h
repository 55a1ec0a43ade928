/* Penalised least squares: minimise RSS / 2n + lambda (a |b|_1 + (1 - a) |b|^2 / 2s), where a is
 * the l1_ratio. With Z the standardised terms and W the weights, summing to 1, the sufficient
 * statistics are Z'WZ and Z'Wy. Ridge, the lasso and the elastic net differ only in a.
 *
 * least_squares.c loads a fold; ridge_path.c and sparse_path.c solve it. */
#pragma once

#include "learn/linear/duplicate_columns.h"
#include "learn/linear/lambdas.h"
#include "learn/linear/least_squares/fold_moments.h"
#include "learn/linear/least_squares/hat.h"
#include "learn/linear/shifted.h"
#include "learn/linear/working_gram.h"
#include "model/linear.h"

/* Vectors are indexed as in `quadratic`. */
typedef struct {
    Quadratic quadratic;
    WorkingGram working;             /* in the row space */
    double *b;                       /* the latest solution */
    double *earlier, *earlier_slope; /* the previous solution, and the quadratic's slope there */
    double *residuals;               /* in the row space; by row */
} SparsePath;

/* The solver features required. */
typedef struct {
    bool has_ridge, has_sparse;
    bool in_row_space;
    size_t rank; /* an upper bound on the terms' rank */
    size_t side; /* of the largest Gram matrix */
    size_t stride;
} Shape;

typedef struct {
    const Problem *problem;
    const FoldAssignment *assignment;
    Shape shape;
    bool can_use_svd;                /* it needs rows */
    const FoldMoments *fold_moments; /* NULL in the row space */

    /* The members above are shared by all the workers. */
    TrainingMoments *moments; /* NULL in the row space */
    Tile tile;
    Standardizer standardizer;
    double *matrix; /* a Gram matrix or a QR triangle */
    double *design; /* in the row space: standardizer_design of all the training rows */
    size_t design_rows;
    double *target_products;
    double *standardized; /* terms x stride: the solutions */
    LinearFit linear;

    /* For the points without an L1 part: */
    ShiftedSystem system;
    Spectrum spectrum;
    double *penalties; /* lambda / s, by point; huge for the other points */
    double min_penalty;
    bool *is_rejected;   /* by point: the Gram matrix is too ill-conditioned */
    double *coordinates; /* the solutions in the row space, or along the spectrum */
    double *work_vector; /* by column */
    double *eigen_work;  /* for the hat matrix */
    HatFit hat;

    /* For L1 points: */
    SparsePath sparse;
    DuplicateColumns duplicates;
} LeastSquares;

/* The solver must have its matrix, and any design. */
bool sparse_path_init(LeastSquares *solver, Arena *arena);

/* Both need the fold loaded, and overwrite its matrix or design. Each sets its own points'
 * solutions, to NaN where it fails, and in a refit their df. ridge_path overwrites the other
 * points' too. */
void ridge_path(LeastSquares *solver, size_t fold);
void sparse_path(LeastSquares *solver, size_t fold);

/* Sets solver->spectrum and ->penalties from the loaded rows. False if that failed. */
bool ridge_decompose(LeastSquares *solver, size_t fold);
