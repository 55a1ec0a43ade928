/* A model's record of its search's held-out errors, from which a prediction gets an interval.
 *
 * The held-out rows are split into bands by their predictions, since errors often grow with those.
 * Each band stores several lower and upper quantiles of the errors (observed minus predicted). */
#pragma once

#include "util/json.h"
#include "util/sort.h"

constexpr int MAX_TIME_BLOCKS = 10;

typedef struct {
    double predicted, error, weight;
    size_t time_block; /* its decile among the held-out rows, in split order */
    size_t index;      /* a tie-breaker for intervals_write, as qsort is unstable */
} HeldOutError;

/* Returns a new object, or NULL if out of memory. Overwrites `errors`. Under a time split, errors
 * are serially correlated and their signs do not persist, so only absolute errors are used.
 * `is_nonnegative` means that no training target was negative. */
json_t *intervals_write(HeldOutError *errors, size_t count, bool is_time_split, bool is_nonnegative,
                        Arena *arena);

/* The bands of one coverage level. */
typedef struct {
    size_t count;
    double *tops;         /* by band: its maximum prediction; the last is unbounded */
    double *lows, *highs; /* by band: the prediction's offset */
    bool is_nonnegative;
} PredictionIntervals;

/* `record` is a model's member "errors", or NULL. Fails if it is absent or
 * malformed, or has too few rows for the coverage `interval`. */
bool intervals_read(PredictionIntervals *intervals, const json_t *record, double interval,
                    Arena *arena);

size_t intervals_find_band(const PredictionIntervals *intervals, double predicted);
