/* A fit with a Network for each point. All its networks have the same inputs. */
#pragma once

#include "features/feature_values.h"
#include "model/fit.h"
#include "model/network.h"
#include "model/response.h"

typedef struct {
    Fit fit;
    FeatureDecoder decoder;
    const Link *link;
    Network *networks;
    double base[MAX_CLASSES];
} NetworkFit;

/* `shape` and `points` are the maximum sizes. */
bool network_fit_init(NetworkFit *fit, const Dataset *data, NetworkShape shape, size_t points,
                      Arena *arena);

/* Sets `values` (features x rows) as network_encode takes them. */
void network_fit_decode(const NetworkFit *fit, const Tile *tile, double *values);

size_t network_scratch_per_row(const Dataset *data);

/* A learner's `copy_fit`. Inputs and statistics are shared, as they are equal in every refit. */
const Fit *network_fit_copy(const Fit *refit, Arena *arena);
