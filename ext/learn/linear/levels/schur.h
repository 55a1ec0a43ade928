/* The active-set solver on a LevelGram.
 *
 * A block is diagonal, so it is eliminated directly, leaving a matrix the size of the core: its
 * Schur complement. With one block that solves a Newton step. With several, each is solved with the
 * core alone (additive Schwarz), and the sum preconditions conjugate gradients. */
#pragma once

#include "learn/linear/active_set.h"
#include "learn/linear/levels/gram.h"
#include "learn/standardizer.h"

typedef struct {
    ActiveSet solver;
    LevelGram gram;
    double *factors;   /* for each block, the Cholesky factor of its Schur complement */
    double *inverses;  /* by index in a block: 1 / its shifted diagonal if it is free, or 0 */
    double *scaled;    /* a batch of a block's products with the core, times sqrt(inverses) */
    double *core_part; /* of one block's solution */
} Schur;

double schur_bytes(LevelShape shape, size_t max_rows, size_t tile_rows);
bool schur_init(Schur *schur, const LevelLayout *layout, size_t max_rows, size_t tile_rows,
                Job *job, Arena *arena);

/* Sets the penalties, given as they apply to the standardizer's columns. The terms are not
 * standardised here, so each has its own. The Gram matrix must be complete. */
void schur_set_penalty(Schur *schur, const Standardizer *standardizer, double l1, double l2);

/* Factors over the free indexes at `b`. Returns false if cancelled, or if A is not finite. */
bool schur_factor(Schur *schur, const double *b);

/* Returns the trace of A (A + shifts)^-1 over the factored indexes. It needs one block, and
 * overwrites the factor. */
double schur_compute_df(Schur *schur);
