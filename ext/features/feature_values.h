/* Converts a tile's terms back to one value per feature, for a learner that uses no indicators:
 * a number, which is NaN if it is missing, or a level index. */
#pragma once

#include "features/tile.h"

typedef struct {
    uint32_t feature;
    double value;
} FeatureValue;

typedef struct {
    const Dataset *data;
    double *centre;          /* all 0: tiles must be loaded with it */
    uint32_t *of_number;     /* by term: its feature */
    FeatureValue *of_sparse; /* by sparse index: the feature and value that it encodes */
} FeatureDecoder;

bool decoder_init(FeatureDecoder *decoder, const Dataset *data, Arena *arena);

/* Sets the values of a tile's rows: that of row i and feature j is at i + j x `spacing`. */
void decode_columns(const FeatureDecoder *decoder, const Tile *tile, double *values,
                    size_t spacing);

/* Sets the values of one row, `spacing` apart. Categorical values must already be 0, as level 0 of
 * 2 has no indicator. */
static inline void decode_features(const FeatureDecoder *decoder, const Tile *tile, size_t row,
                                   double *values, size_t spacing) {
    const Dataset *data = decoder->data;
    const double *dense = tile->dense + row * data->terms.width;
    for (size_t term = 0; term < data->terms.numbers; term++) {
        values[decoder->of_number[term] * spacing] = dense[term];
    }
    for (size_t entry = tile->sparse_start[row]; entry < tile->sparse_start[row + 1]; entry++) {
        const FeatureValue *decoded = &decoder->of_sparse[tile->sparse[entry]];
        values[decoded->feature * spacing] = decoded->value;
    }
}
