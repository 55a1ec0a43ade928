/* The intercept-only model of a GLM: the class fractions, or the target per unit of exposure. */
#pragma once

#include "learn/standardizer.h"

/* Sets a mean for each output. From then on the standardizer leaves the target uncentred in a tile,
 * and its target_mean is the first of the means. It must be fitted to `rows`. */
void find_null_means(Standardizer *standardizer, TrainingRows rows, Tile *tile, double *means);

/* Returns the loss's maximum |gradient| at the null model, over standardised terms and outputs.
 * Calls find_null_means. NaN on failure. */
double find_null_steepest(Standardizer *standardizer, TrainingRows rows, Tile *tile, Arena *arena);
