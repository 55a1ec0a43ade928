/* One training set with each number replaced by its bin, so that a split can be found from sums by
 * bin. The bins are cut from those rows alone. A category's bins are its levels. Few rows have
 * any one word, so each row has a list of its words, and only their presence has a cell. */
#pragma once

#include "features/feature_values.h"
#include "learn/gbdt/cuts.h"
#include "split/fold_assignment.h"
#include "util/key_index.h"
#include "util/numeric.h"

/* A feature's bin takes a one-byte lane, unless it is wide: a category with over MAX_BINS levels. A
 * group is the features that share a uint64_t, the first in its lowest bits. */
constexpr int GROUP_LANES = 8;

typedef struct {
    uint32_t index; /* among the dataset's features */
    size_t bin_count;
    size_t first_cell; /* in a histogram */
    void *column;      /* each row's bin: a bit for a word, uint16_t if it is wide, or uint8_t */
    bool is_word;

    /* For a number; `cuts` is NULL for a category. */
    Cuts *cuts;
    KeyIndex distinct; /* its values, up to MAX_BINS of them */
    double *sample;    /* those values if cuts->is_exact; else those of the sampled rows */
} BinnedFeature;

typedef struct {
    const Dataset *data;
    FeatureDecoder decoder;
    size_t row_count, cell_count;

    /* The numbers by descending bin count, and then the categories by ascending bin count. So those
     * in a group have about as many bins, and the wide ones come after `narrow_count`. The words
     * come after `dense_count`. */
    BinnedFeature *features, *words;
    size_t narrow_count, dense_count, word_count, group_count;

    /* The bins are stored twice: by rows for histograms, and by columns for partitioning. */
    uint64_t *by_row; /* a uint64_t per group */
    uint8_t *by_column;
    uint16_t *row_words;       /* each row's indexes in `words` */
    size_t *row_word_starts;   /* by row, and one more: an index in `row_words` */
    double *targets, *weights; /* the weights average 1; NULL if the table has none */
    double *exposures;         /* NULL if the table has none */

    /* Workspace: */
    Tile tile;
    double *values;            /* a tile's, by feature */
    uint16_t *word_of_feature; /* its index in `words`, or NO_WORD */
    Distribution distribution;
    uint64_t *is_training; /* a bit for each stored row */
} Bins;

static inline bool feature_is_wide(const BinnedFeature *feature) {
    return feature->bin_count > MAX_BINS;
}

static inline size_t feature_get_bin(const BinnedFeature *feature, size_t row) {
    const uint8_t *bytes = feature->column;
    return feature->is_word           ? (size_t)bytes[row / 8] >> row % 8 & 1
           : feature_is_wide(feature) ? ((const uint16_t *)feature->column)[row]
                                      : bytes[row];
}

/* A histogram has a cell for each bin. A group's cells are by bin and then by lane. The words'
 * cells are consecutive. */
static inline size_t feature_get_cell(const BinnedFeature *feature, size_t bin) {
    return feature->first_cell + bin * (feature_is_wide(feature) ? 1 : GROUP_LANES);
}

/* The maximum level count of a category; 0 if there is none. */
size_t find_max_levels(const Dataset *data);

size_t bins_max_cells(const Dataset *data, size_t max_rows);
double bins_bytes(const Dataset *data, size_t max_rows);
bool bins_init(Bins *bins, const Dataset *data, size_t max_rows, Arena *arena);

/* Reads the rows in stored order, so that a fold's bins are those of a table of its training rows.
 * `scratch` has capacity for that many. If the job is cancelled the bins must not be used. */
void bins_load(Bins *bins, TrainingRows training, Row *scratch, Job *job);
