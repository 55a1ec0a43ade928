/* Writes a fitted point as a model. The format is described in docs/model-format.md. Each function
 * returns a new reference, or NULL if memory ran out; after a cancellation it may be incomplete. */
#pragma once

#include "features/model_json.h"
#include "model/fit.h"

/* A model has the minimum format, at least the default, that represents it correctly. */
constexpr int DEFAULT_MODEL_FORMAT = 2;
constexpr int FORMAT_OF_TREES_WITH_EXPOSURE = 3;
constexpr int FORMAT_OF_ENSEMBLES = 3;
constexpr int MAX_MODEL_FORMAT = 3;

/* Steals the reference to `params`, and borrows `search`. */
json_t *model_write(const Fit *fit, size_t point, const char *learner, json_t *params,
                    json_t *search);

/* For a fit's `describe`: the features, with any members that `serialize_term` adds to a term. */
json_t *describe_features(const Fit *fit,
                          json_t *(*serialize_term)(const void *context, size_t term),
                          const void *context);

/* Likewise: a value for each of the fit's outputs, `spacing` apart; an array if it has several. */
json_t *describe_outputs(const Fit *fit, const double *values, size_t spacing);
