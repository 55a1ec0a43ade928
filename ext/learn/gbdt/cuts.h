/* The boundaries between a numeric feature's bins. */
#pragma once

#include "util/sort.h"

/* Bin 0 of a number is for missing values. */
constexpr int MAX_BINS = 256;
constexpr int MISSING_BIN = 0;

typedef struct {
    bool is_exact;           /* each bin has one value */
    double values[MAX_BINS]; /* by bin: that value */
    double bounds[MAX_BINS]; /* by bin: its inclusive upper bound; infinity from the last bin on */
} Cuts;

/* An empirical distribution: the distinct values of a sample, in ascending order. */
typedef struct {
    size_t count;
    double *values;
    uint32_t *ranks; /* count + 1 elements: the number of sampled rows below each value */
    SortItem *items; /* scratch, for twice the sample */
} Distribution;

/* Sets the distribution of the values in `sample` that are not missing. */
void distribution_build(Distribution *distribution, const double *sample, size_t count);

/* Sets the values and bounds for a column of `row_count` rows, and returns the bin count. If
 * `is_sampled`, the distribution may lack some of the column's values. */
size_t cuts_choose(Cuts *cuts, const Distribution *distribution, size_t row_count, bool is_sampled);

/* Returns the threshold between bins `below` and `above`, if the node has no rows in those between.
 * A row goes left if its value is at most the result, or its bin at most *last_left. */
double cuts_find_threshold(const Cuts *cuts, size_t below, size_t above, size_t *last_left);
