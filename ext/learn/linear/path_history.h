/* The last few solutions along a path of decreasing lambdas, to extrapolate the next. */
#pragma once

#include "util/arena.h"

constexpr int MAX_HISTORY_LENGTH = 6;

typedef struct {
    size_t count, capacity; /* set the count to 0 to start a new path */
    double *solutions[MAX_HISTORY_LENGTH], log_lambdas[MAX_HISTORY_LENGTH]; /* the newest first */
} PathHistory;

bool history_init(PathHistory *history, size_t capacity, size_t length, Arena *arena);

/* Returns the vector in which to store the solution at `lambda`. */
double *history_add(PathHistory *history, double lambda);

/* Sets `guess` to the polynomial in log lambda through the last solutions, if the step to `lambda`
 * is not much longer than theirs. Returns false if there are too few. An L1 path is not smooth, so
 * it is extrapolated linearly from two, and a coefficient that has just left zero, or would cross
 * it, is not extrapolated further. */
bool history_extrapolate(const PathHistory *history, double lambda, bool has_l1, size_t length,
                         double *guess);
