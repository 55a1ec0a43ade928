/* A numeric dataset that a learner computes, and may overwrite between passes. */
#pragma once

#include "features/dataset.h"

/* A row has its target, its weight, its exposure, and then its features. */
enum { TARGET_SLOT, WEIGHT_SLOT, EXPOSURE_SLOT, FIRST_FEATURE_SLOT };

/* Has the classes of `like`, and an exposure if `like` does. Lists every row; cells are 0 until
 * written through store_row. NULL on failure. */
Dataset *computed_dataset_new(const Dataset *like, size_t rows, size_t features, Arena *arena);

/* Returns a Dataset with only its sizes set, for estimates. */
static inline Dataset computed_get_shape(const Dataset *like, size_t rows, size_t features) {
    return (Dataset){.rows = {.count = rows},
                     .classes = like->classes,
                     .terms = {.numbers = features, .count = features, .width = features + 2}};
}
