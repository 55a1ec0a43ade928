/* The factor L of M = L L', updated as M's rows and columns change.
 *
 * A large factor does not fit in the CPU cache, so reading it dominates the cost of an update. Each
 * function therefore batches updates in one pass. */
#pragma once

#include <stdint.h>

#include "util/arena.h"
#include "util/job.h"

typedef struct {
    Job *job;
    size_t size, capacity, stride;
    double *values; /* the lower triangle, column-major with `stride` */
    double *work;   /* the rows being added, or the columns being removed */
} Cholesky;

bool cholesky_init(Cholesky *factor, size_t capacity, Job *job, Arena *arena);
double cholesky_bytes(size_t capacity);

static inline double *cholesky_get_column(const Cholesky *factor, size_t column) {
    return factor->values + column * factor->stride;
}

/* Grows to `size`; the caller stores M's new rows in `values`. A squared pivot is clamped to at
 * least `min_fraction` of M's diagonal. */
void cholesky_extend(Cholesky *factor, size_t size, double min_fraction);

/* Removes the rows and columns at ascending `indexes` from M. */
void cholesky_remove(Cholesky *factor, const uint32_t *indexes, size_t count);

/* Replaces v by M^-1 v. */
void cholesky_solve(const Cholesky *factor, double *v);
