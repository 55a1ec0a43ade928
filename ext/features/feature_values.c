#include "features/feature_values.h"

#include <string.h>

bool decoder_init(FeatureDecoder *decoder, const Dataset *data, Arena *arena) {
    const Terms *terms = &data->terms;
    *decoder = (FeatureDecoder){
        .data = data,
        .centre = NEW(arena, double, terms->width),
        .of_number = NEW(arena, uint32_t, terms->numbers),
        .of_sparse = NEW(arena, FeatureValue, terms->indicators + terms->missing_indicator_count)};
    for (uint32_t i = 0; i < data->transformer.feature_count && !arena->failed; i++) {
        const Feature *feature = &data->transformer.features[i];
        for (size_t level = 0; level < feature->level_count; level++) {
            uint32_t term = feature->levels[level].term;
            if (term != NO_TERM) {
                decoder->of_sparse[term - terms->numbers] = (FeatureValue){i, (double)level};
            }
        }
        if (feature->levels) {
            continue;
        }
        decoder->of_number[feature->term] = i;
        if (terms->missing_indicator_of[feature->term] != NO_TERM) {
            decoder->of_sparse[terms->missing_indicator_of[feature->term]] = (FeatureValue){i, NAN};
        }
    }
    return !arena->failed;
}

void decode_columns(const FeatureDecoder *decoder, const Tile *tile, double *values,
                    size_t spacing) {
    const Dataset *data = decoder->data;
    for (size_t i = 0; i < data->category_count; i++) {
        size_t feature = (size_t)(data->categories[i] - data->transformer.features);
        memset(values + feature * spacing, 0, tile->count * sizeof *values);
    }
    for (size_t row = 0; row < tile->count; row++) {
        decode_features(decoder, tile, row, values + row, spacing);
    }
}
