/* Confusion counts at each threshold on the held-out probability of the positive class. */
#pragma once

#include "search/held_out.h"

/* The counts are weighted, and averaged over the repeats. */
typedef struct {
    size_t count;
    double *thresholds; /* descending from 1 to 0 */
    /* By threshold: the rows above it. The last counts all rows. */
    double *true_positives, *false_positives;
} ThresholdCounts;

/* For the single point of `problem`, which must have a positive class. */
bool count_thresholds(const Problem *problem, Splitter *splitter, ThresholdCounts *counts,
                      Arena *arena);
