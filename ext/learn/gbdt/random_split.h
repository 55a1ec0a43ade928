/* One random threshold for each number (Geurts, Ernst and Wehenkel, 2006). That needs no histogram:
 * one pass over a node's rows sums the left sides of a group of features. */
#pragma once

#include "learn/gbdt/histogram.h"

typedef struct {
    size_t last_left; /* bin */
    bool missing_goes_right;
    Sums left;
} RandomSplit;

/* Sets splits[lane] for each lane of `group`. A threshold is uniform over the range of bins in a
 * sample of `rows`. Missing values go to a random side if the sample has any, and else left. */
void draw_group_splits(const Gradients *gradients, size_t group, RowSpan rows, uint64_t seed,
                       RandomSplit *splits);
