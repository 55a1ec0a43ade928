/* The sums of the rows' cells in each bin of each feature; see bins.h for the layout. */
#pragma once

#include "learn/gbdt/gradients.h"

typedef struct {
    uint32_t *rows;
    size_t count;
} RowSpan;

constexpr int CHUNK_ROWS = 4096;
constexpr int BATCH_WORDS = 4;

/* Contiguous copies of a chunk's cells and bin words. */
typedef struct {
    uint64_t cells[2 * CHUNK_ROWS];
    uint64_t words[BATCH_WORDS][CHUNK_ROWS + LANES]; /* padded, to avoid cache set conflicts */
} Gathered;

/* The prefetch distance: histogram_build may read this far past `rows`. */
constexpr int PREFETCH_ROWS = 64;

/* Sets the histogram of `rows`, which must be ascending. */
void histogram_build(const Gradients *gradients, RowSpan rows, Gathered *gathered,
                     uint64_t *histogram, Job *job);

/* Sets only the cells of the words. */
void histogram_build_words(const Gradients *gradients, RowSpan rows, uint64_t *histogram);

Sums sum_rows(const Gradients *gradients, RowSpan rows);

/* Sets only the cells of `feature`, which is not a word. */
void histogram_build_feature(const Gradients *gradients, const BinnedFeature *feature, RowSpan rows,
                             uint64_t *histogram);
