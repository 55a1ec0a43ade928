/* The hot loop of boosting. One group's cells fit in the L1 cache, but the whole histogram does
 * not, so a chunk of rows is added one group at a time. A node's rows are scattered, so one pass
 * gathers the bins of BATCH_WORDS groups. */
#include "learn/gbdt/histogram.h"

typedef uint64_t TwoWords __attribute__((vector_size(2 * sizeof(uint64_t)), may_alias));

/* One pass over a chunk, for one group. */
typedef struct {
    size_t count;
    uint64_t *sums;          /* of the group */
    uint64_t *cells, *words; /* as gathered */

    /* For a pass that gathers: */
    const uint32_t *rows;
    const uint64_t *all_cells, *all_words;
    size_t row_words, batch;
} Pass;

ALWAYS_INLINE void add_cell(uint64_t *sum, const uint64_t *restrict cell, size_t words) {
    if (words == 1) {
        *sum += *cell;
    } else {
        *(TwoWords *)sum += *(const TwoWords *)cell;
    }
}

/* Returns the byte offset of the cells of one lane's bin. One rotation both extracts the bin from
 * the word and multiplies it. */
ALWAYS_INLINE size_t get_bin_offset(uint64_t word, size_t lane, size_t cell_words) {
    const unsigned size_bits = cell_words == 1 ? 6 : 7,
                   rotation = (8 * (unsigned)lane - size_bits) % 64;
    return (word >> rotation | word << (64 - rotation)) & ((uint64_t)0xff << size_bits);
}

ALWAYS_INLINE uint64_t gather_row(Pass pass, size_t i, size_t cell_words) {
    size_t row = pass.rows[i], next_row = pass.rows[i + PREFETCH_ROWS];
    const uint64_t *words = pass.all_words + row * pass.row_words;
    __builtin_prefetch(pass.all_words + next_row * pass.row_words);
    __builtin_prefetch(pass.all_words + next_row * pass.row_words + pass.batch - 1);
    __builtin_prefetch(pass.all_cells + next_row * cell_words);
    memcpy(pass.cells + i * cell_words, pass.all_cells + row * cell_words,
           cell_words * sizeof(uint64_t));
#pragma GCC unroll 4
    for (size_t j = 1; j < BATCH_WORDS; j++) {
        if (j < pass.batch) {
            pass.words[j * (CHUNK_ROWS + LANES) + i] = words[j];
        }
    }
    return words[0];
}

ALWAYS_INLINE void run_pass(Pass pass, size_t cell_words, size_t lanes, bool gathers) {
    for (size_t i = 0; i < pass.count; i++) {
        uint64_t word = gathers ? gather_row(pass, i, cell_words) : pass.words[i];
        alignas(TwoWords) uint64_t cell[2];
        memcpy(cell, pass.cells + i * cell_words, cell_words * sizeof *cell);
#pragma GCC unroll 8
        for (size_t lane = 0; lane < lanes; lane++) {
            char *sums = (char *)pass.sums + get_bin_offset(word, lane, cell_words);
            add_cell((uint64_t *)sums + lane * cell_words, cell, cell_words);
        }
    }
}

/* Specializes run_pass on constant arguments. Skips the upper lanes if they are empty. */
ALWAYS_INLINE void specialize_pass(Pass pass, size_t cell_words, size_t lanes, bool gathers) {
    if (lanes > GROUP_LANES / 2) {
        gathers ? run_pass(pass, cell_words, GROUP_LANES, true)
                : run_pass(pass, cell_words, GROUP_LANES, false);
    } else {
        gathers ? run_pass(pass, cell_words, GROUP_LANES / 2, true)
                : run_pass(pass, cell_words, GROUP_LANES / 2, false);
    }
}

VECTORIZED static void add_group(const Pass *pass, size_t cell_words, size_t lanes, bool gathers) {
    if (cell_words == 1) {
        specialize_pass(*pass, 1, lanes, gathers);
    } else {
        specialize_pass(*pass, 2, lanes, gathers);
    }
}

static void add_feature(const Gradients *gradients, BinnedFeature feature, const uint32_t *rows,
                        size_t count, uint64_t *histogram) {
    const uint64_t *cells = gradients->cells;
    const size_t words = gradients->words;
    for (size_t i = 0; i < count; i++) {
        size_t cell = feature_get_cell(&feature, feature_get_bin(&feature, rows[i]));
        add_cell(histogram + cell * words, cells + rows[i] * words, words);
    }
}

void histogram_build_feature(const Gradients *gradients, const BinnedFeature *feature, RowSpan rows,
                             uint64_t *histogram) {
    for (size_t bin = 0; bin < feature->bin_count; bin++) {
        uint64_t *cell = histogram + feature_get_cell(feature, bin) * gradients->words;
        cell[0] = cell[gradients->words - 1] = 0;
    }
    add_feature(gradients, *feature, rows.rows, rows.count, histogram);
}

ALWAYS_INLINE void add_words(const Gradients *gradients, RowSpan rows, size_t cell_words,
                             uint64_t *sums) {
    const size_t *starts = gradients->bins->row_word_starts;
    const uint16_t *row_words = gradients->bins->row_words;
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = rows.rows[i];
        alignas(TwoWords) uint64_t cell[2];
        memcpy(cell, gradients->cells + row * cell_words, cell_words * sizeof *cell);
        for (size_t j = starts[row], end = starts[row + 1]; j < end; j++) {
            add_cell(sums + row_words[j] * cell_words, cell, cell_words);
        }
    }
}

void histogram_build_words(const Gradients *gradients, RowSpan rows, uint64_t *histogram) {
    const Bins *bins = gradients->bins;
    if (bins->word_count > 0) {
        uint64_t *sums = histogram + bins->words->first_cell * gradients->words;
        memset(sums, 0, bins->word_count * gradients->words * sizeof *sums);
        gradients->words == 1 ? add_words(gradients, rows, 1, sums)
                              : add_words(gradients, rows, 2, sums);
    }
}

Sums sum_rows(const Gradients *gradients, RowSpan rows) {
    alignas(TwoWords) uint64_t sum[2] = {};
    for (size_t i = 0; i < rows.count; i++) {
        add_cell(sum, gradients->cells + rows.rows[i] * gradients->words, gradients->words);
    }
    return unpack_cell(gradients, sum);
}

void histogram_build(const Gradients *gradients, RowSpan rows, Gathered *gathered,
                     uint64_t *histogram, Job *job) {
    const Bins *bins = gradients->bins;
    memset(histogram, 0, bins->cell_count * gradients->words * sizeof *histogram);
    for (size_t first = 0; first < rows.count && (first == 0 || job_continues(job));
         first += CHUNK_ROWS) {
        size_t chunk_rows = size_min(CHUNK_ROWS, rows.count - first);
        for (size_t group = 0; group < bins->group_count; group++) {
            size_t lane = group * GROUP_LANES, slot = group % BATCH_WORDS;
            Pass pass = {.count = chunk_rows,
                         .sums = histogram + bins->features[lane].first_cell * gradients->words,
                         .cells = gathered->cells,
                         .words = (uint64_t *)gathered->words + slot * (CHUNK_ROWS + LANES),
                         .rows = rows.rows + first,
                         .all_cells = gradients->cells,
                         .all_words = bins->by_row + group,
                         .row_words = bins->group_count,
                         .batch = size_min(BATCH_WORDS, bins->group_count - group)};
            add_group(&pass, gradients->words, bins->narrow_count - lane, slot == 0);
        }
        for (size_t i = bins->narrow_count; i < bins->dense_count; i++) {
            add_feature(gradients, bins->features[i], rows.rows + first, chunk_rows, histogram);
        }
    }
    histogram_build_words(gradients, rows, histogram);
}
