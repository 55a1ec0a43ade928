/* A fit made of trees, whose points are prefixes of one forest, by number of rounds. */
#pragma once

#include "features/feature_values.h"
#include "model/fit.h"
#include "model/forest.h"
#include "model/response.h"

typedef struct {
    Fit fit;
    const FeatureDecoder *decoder;
    const Link *link;
    double base[MAX_CLASSES], class_fractions[MAX_CLASSES];
    size_t *rounds; /* by point, ascending */
    Forest forest;
} ForestFit;

/* The capacities of a fit. */
typedef struct {
    size_t points, trees, nodes, set_bytes;
} ForestSize;

double forest_fit_bytes(ForestSize size);
size_t forest_scratch_per_row(const Dataset *data);

/* The caller sets the link, and the fitted members after a reset. */
bool forest_fit_init(ForestFit *fit, const FeatureDecoder *decoder, ForestSize size, Arena *arena);

/* Empties the forest, to fit `points`. */
void forest_fit_reset(ForestFit *fit, PointRange points);

/* For a refit: sets each point's `nonzero` to the features that its trees use. `used` is scratch
 * with one flag per feature. */
void forest_count_features(ForestFit *fit, bool *used);

/* Returns a copy of `refit` with no unused capacity; NULL on failure. */
const Fit *forest_fit_copy(const Fit *refit, Arena *arena);
