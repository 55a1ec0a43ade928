/* The Hessian H of a loss, or an approximation of it, as the proximal Newton driver uses it.
 *
 * An implementation embeds a Hessian as its first member: dense blocks in class_blocks.c, Schur
 * complements in class_levels.c, and a working set in wide_path.c. A vector has each output's
 * penalised coefficients in turn, and then the intercepts. */
#pragma once

#include "learn/linear/glm/glm.h"

typedef struct Hessian Hessian;

struct Hessian {
    /* Recomputes H at the coefficients of the last gradient pass. */
    void (*update)(Hessian *hessian);

    /* With `is_proximal`, replaces `v`, the loss's negative gradient at `b`, by the step that
     * minimises the quadratic model plus `penalty`. Otherwise replaces it by about (H + l2)^-1 v,
     * where an L1 penalty holds the zeros of `b` at 0. Returns false on failure. */
    bool (*solve)(Hessian *hessian, Penalty penalty, const double *b, bool is_proximal, double *v);

    /* Returns the trace of H (H + l2)^-1 where `mask` is not zero, or with nullptr everywhere.
     * Optional. */
    double (*compute_df)(Hessian *hessian, double l2, const double *mask);

    bool is_exact;                  /* so that after an update it needs no L-BFGS correction */
    double update_cost, solve_cost; /* in the units of Newton.gradient_cost */
};

/* The two Hessians of the multinomial loss: dense blocks of classes, and one Schur system per class
 * for high-cardinality categories. They borrow `glm`, and `probabilities`: the training rows' at
 * the last pass, row-major. A failure is recorded in `arena`. */
Hessian *class_blocks_create(Glm *glm, const float *probabilities, Arena *arena);
Hessian *class_levels_create(Glm *glm, const float *probabilities, Arena *arena);
double class_blocks_bytes(const Glm *glm);
double class_levels_bytes(const Glm *glm);

/* Whether the dense blocks have all the classes in one block, and so are exact. */
bool class_blocks_are_whole(const Problem *problem);
