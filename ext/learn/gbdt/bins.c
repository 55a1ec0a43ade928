#include "learn/gbdt/bins.h"

#include <stdlib.h>

#include "features/words.h"
#include "split/stored_order.h"

constexpr int TILE_ROWS = 128;
constexpr int SAMPLE_ROWS = 16384;              /* for choosing the cuts */
constexpr int DISTINCT_CAPACITY = 2 * MAX_BINS; /* oversized, to keep hash collisions rare */
constexpr uint16_t NO_WORD = UINT16_MAX;

size_t find_max_levels(const Dataset *data) {
    size_t max = 0;
    for (size_t i = 0; i < data->category_count; i++) {
        max = size_max(max, data->categories[i]->level_count);
    }
    return max;
}

typedef struct {
    size_t narrow, dense, words, row_words; /* the last is the maximum in one row */
} FeatureCounts;

static FeatureCounts count_features(const Dataset *data) {
    FeatureCounts counts = {};
    for (size_t i = 0; i < data->transformer.feature_count; i++) {
        const Feature *feature = &data->transformer.features[i];
        counts.words += feature_is_word(feature);
        counts.dense += !feature_is_word(feature);
        counts.narrow += !feature_is_word(feature) && feature->level_count <= MAX_BINS;
        counts.row_words += feature->word_lists ? feature->word_lists->max_length : 0;
    }
    return counts;
}

static size_t count_column_bytes(FeatureCounts counts, size_t rows) {
    return padded_to_lanes(rows) * (2 * counts.dense - counts.narrow) +
           divide_up(rows, 8) * counts.words;
}

/* A group has as many bins as its last category, which has no more than any in the next group. So
 * apart from those with numbers and the last two, the groups have no more cells than levels. */
size_t bins_max_cells(const Dataset *data, size_t max_rows) {
    size_t max_bins = size_min(MAX_BINS, size_max(max_rows + 1, find_max_levels(data)));
    size_t cells = (divide_up(data->terms.numbers, GROUP_LANES) + 2) * GROUP_LANES * max_bins;
    for (size_t i = 0; i < data->category_count; i++) {
        cells += data->categories[i]->level_count;
    }
    return padded_to_lanes(cells);
}

double bins_bytes(const Dataset *data, size_t max_rows) {
    size_t sample = size_min(SAMPLE_ROWS, max_rows);
    FeatureCounts counts = count_features(data);
    size_t word_bytes =
        counts.words > 0 ? counts.words / 8 + 2 * counts.row_words + sizeof(size_t) : 0;
    size_t per_row = 2 * counts.dense + word_bytes + GROUP_LANES +
                     sizeof(double) * (1U + (data->table->weight != nullptr) +
                                       (data->table->exposure != nullptr));
    size_t per_number = sizeof(Cuts) + (3 * (size_t)DISTINCT_CAPACITY + sample) * sizeof(double);
    return (double)max_rows * (double)per_row + (double)(data->terms.numbers * per_number) +
           tile_bytes(data, TILE_ROWS) +
           (double)(TILE_ROWS * data->transformer.feature_count * sizeof(double)) +
           (double)(sample * (2 * sizeof(SortItem) + sizeof(double) + sizeof(uint32_t))) +
           (double)data->table->store.count / 8;
}

bool bins_init(Bins *bins, const Dataset *data, size_t max_rows, Arena *arena) {
    FeatureCounts counts = count_features(data);
    size_t sample = size_min(SAMPLE_ROWS, max_rows), word_rows = counts.words > 0 ? max_rows : 0;
    size_t group_count = divide_up(counts.narrow, GROUP_LANES), bytes = max_rows * sizeof(double);
    *bins = (Bins){.data = data,
                   .features = NEW(arena, BinnedFeature, data->transformer.feature_count),
                   .narrow_count = counts.narrow,
                   .dense_count = counts.dense,
                   .group_count = group_count,
                   .by_row = arena_allocate_bulk(arena, max_rows * group_count * sizeof(uint64_t)),
                   .by_column = arena_allocate_bulk(arena, count_column_bytes(counts, max_rows)),
                   .row_words = arena_allocate_bulk(arena, (max_rows * counts.row_words + 1) *
                                                               sizeof(uint16_t)),
                   .row_word_starts = NEW(arena, size_t, word_rows + 1),
                   .word_of_feature = NEW(arena, uint16_t, data->transformer.feature_count),
                   .targets = arena_allocate_bulk(arena, bytes),
                   .weights = data->table->weight ? arena_allocate_bulk(arena, bytes) : nullptr,
                   .exposures = data->table->exposure ? arena_allocate_bulk(arena, bytes) : nullptr,
                   .values = NEW(arena, double, (TILE_ROWS * data->transformer.feature_count)),
                   .distribution = {.values = NEW(arena, double, sample),
                                    .ranks = NEW(arena, uint32_t, sample + 1),
                                    .items = NEW(arena, SortItem, 2 * sample)},
                   .is_training = NEW(arena, uint64_t, divide_up(data->table->store.count, 64))};
    for (uint32_t i = 0; i < data->transformer.feature_count && !arena->failed; i++) {
        bool is_word = feature_is_word(&data->transformer.features[i]);
        bins->words = bins->features + counts.dense;
        bins->word_of_feature[i] = is_word ? (uint16_t)bins->word_count : NO_WORD;
        BinnedFeature *feature =
            is_word ? &bins->words[bins->word_count++] : &bins->features[i - bins->word_count];
        *feature = (BinnedFeature){
            .index = i, .bin_count = data->transformer.features[i].level_count, .is_word = is_word};
        if (feature->bin_count == 0 &&
            key_index_init(&feature->distinct, DISTINCT_CAPACITY, arena)) {
            feature->cuts = NEW(arena, Cuts, 1);
            feature->sample = NEW(arena, double, sample);
        }
    }
    return decoder_init(&bins->decoder, data, arena) &&
           tile_init(&bins->tile, data, TILE_ROWS, arena);
}

/* Sets `values`. False at the end of the rows, or if the job is cancelled. */
static bool load_next_tile(Bins *bins, RowList *rows, Job *job) {
    if (!job_continues(job) || !tile_next(&bins->tile, rows, bins->decoder.centre)) {
        return false;
    }
    decode_columns(&bins->decoder, &bins->tile, bins->values, TILE_ROWS);
    return true;
}

static const double *get_values(const Bins *bins, const BinnedFeature *feature) {
    return bins->values + (size_t)feature->index * TILE_ROWS;
}

/* Returns whether the distinct count is below MAX_BINS. */
static bool add_distinct(BinnedFeature *number, const double *values, size_t count) {
    for (size_t i = 0; i < count && number->distinct.count < MAX_BINS; i++) {
        if (!isnan(values[i])) {
            number->sample[key_index_add(&number->distinct, sort_key(values[i]))] = values[i];
        }
    }
    number->cuts->is_exact = number->distinct.count < MAX_BINS;
    return number->cuts->is_exact;
}

static void find_distinct(Bins *bins, RowList rows, Job *job) {
    BinnedFeature *end = bins->words;
    for (BinnedFeature *feature = bins->features; feature < end; feature++) {
        if (feature->cuts) {
            key_index_clear(&feature->distinct);
        }
    }
    for (bool has_exact = true; has_exact && load_next_tile(bins, &rows, job);) {
        has_exact = false;
        for (BinnedFeature *feature = bins->features; feature < end; feature++) {
            has_exact |=
                feature->cuts && add_distinct(feature, get_values(bins, feature), bins->tile.count);
        }
    }
}

/* Samples one row from each of `size` equal ranges. Its offset is hashed, to avoid aliasing with
 * periodic data. */
static void take_sample(Bins *bins, RowList rows, size_t size, Job *job) {
    Row chosen[TILE_ROWS];
    for (size_t first = 0; first < size; first += TILE_ROWS) {
        RowList batch = {chosen, size_min(TILE_ROWS, size - first)};
        for (uint64_t i = first; i < first + batch.count; i++) {
            size_t begin = i * rows.count / size, end = (i + 1) * rows.count / size;
            chosen[i - first] = rows.rows[begin + (i * 0x9e3779b97f4a7c15 >> 32) % (end - begin)];
        }
        if (!load_next_tile(bins, &batch, job)) {
            return;
        }
        for (size_t i = 0; i < bins->dense_count; i++) {
            const BinnedFeature *feature = &bins->features[i];
            if (feature->cuts && !feature->cuts->is_exact) {
                memcpy(feature->sample + first, get_values(bins, feature),
                       bins->tile.count * sizeof(double));
            }
        }
    }
}

static int compare_features(const void *a, const void *b) {
    const BinnedFeature *first = a, *second = b;
    int order = COMPARE((first->cuts ? -1 : 1) * (int)first->bin_count,
                        (second->cuts ? -1 : 1) * (int)second->bin_count);
    return order ? order : COMPARE(first->index, second->index);
}

static void compute_feature_layout(Bins *bins) {
    qsort(bins->features, bins->dense_count, sizeof(BinnedFeature), compare_features);
    uint8_t *column = bins->by_column;
    size_t end_cell = 0;
    for (size_t i = 0; i < bins->dense_count; i++) {
        BinnedFeature *feature = &bins->features[i];
        bool is_wide = feature_is_wide(feature);
        size_t lane = is_wide ? 0 : i % GROUP_LANES;
        feature->first_cell = lane ? feature[-1].first_cell + 1 : end_cell;
        end_cell = size_max(end_cell, feature_get_cell(feature, feature->bin_count) - lane);
        feature->column = column;
        column += padded_to_lanes(bins->row_count) << is_wide;
    }
    for (size_t i = 0, bytes = divide_up(bins->row_count, 8); i < bins->word_count; i++) {
        bins->words[i].first_cell = end_cell++;
        bins->words[i].column = memset(column + i * bytes, 0, bytes);
    }
    bins->cell_count = padded_to_lanes(end_cell);
}

/* Interleaved branchless binary searches. A missing value is above no bound, so it gets bin 0. */
static void find_bins(const BinnedFeature *number, const double *values, size_t *found) {
    const double *bounds = number->cuts->bounds;
    for (size_t step = (size_t)1 << ilogb((double)number->bin_count - 1); step > 0; step /= 2) {
#pragma GCC unroll 8
        for (size_t i = 0; i < TILE_ROWS; i++) {
            found[i] += step * (values[i] > bounds[found[i] + step - 1]);
        }
    }
}

/* Stores the tile's values of feature `position` as the rows from `first` on. */
static void store_feature(Bins *bins, size_t position, size_t first) {
    const BinnedFeature feature = bins->features[position];
    const double *values = get_values(bins, &feature);
    size_t found[TILE_ROWS] = {}, lane = position % GROUP_LANES, stride = bins->group_count;
    if (feature.cuts) {
        find_bins(&feature, values, found);
    }
    for (size_t i = 0, count = bins->tile.count; i < count; i++) {
        uint64_t bin = feature.cuts ? found[i] : (uint16_t)values[i];
        if (feature_is_wide(&feature)) {
            ((uint16_t *)feature.column)[first + i] = (uint16_t)bin;
        } else {
            uint64_t *word = bins->by_row + (first + i) * stride + position / GROUP_LANES;
            *word = (lane ? *word : 0) | bin << (8 * lane);
            ((uint8_t *)feature.column)[first + i] = (uint8_t)bin;
        }
    }
}

/* Stores the words of the tile's row `index` as those of `row`. */
static void store_words(Bins *bins, size_t index, size_t row) {
    const Tile *tile = &bins->tile;
    size_t end = bins->row_word_starts[row];
    for (size_t i = tile->sparse_start[index]; i < tile->sparse_start[index + 1]; i++) {
        uint16_t word = bins->word_of_feature[bins->decoder.of_sparse[tile->sparse[i]].feature];
        if (word != NO_WORD) {
            bins->row_words[end++] = word;
            ((uint8_t *)bins->words[word].column)[row / 8] |= (uint8_t)(1 << row % 8);
        }
    }
    bins->row_word_starts[row + 1] = end;
}

static void store_tile(Bins *bins, size_t first) {
    const Tile *tile = &bins->tile;
    for (size_t i = 0; i < bins->dense_count; i++) {
        store_feature(bins, i, first);
    }
    for (size_t i = 0; bins->word_count > 0 && i < tile->count; i++) {
        store_words(bins, i, first + i);
    }
    for (size_t i = 0; i < tile->count; i++) {
        bins->targets[first + i] = tile_get_target(tile, i);
    }
    if (bins->weights) {
        memcpy(bins->weights + first, tile->weight, tile->count * sizeof(double));
    }
    if (bins->exposures) {
        memcpy(bins->exposures + first, tile->exposure, tile->count * sizeof(double));
    }
}

static void scale_weights(Bins *bins, Job *job) {
    double total = 0;
    for (size_t i = 0; i < bins->row_count && job_continues_at(job, i); i++) {
        total += bins->weights[i];
    }
    for (size_t i = 0; i < bins->row_count && job_continues_at(job, i); i++) {
        bins->weights[i] *= (double)bins->row_count / total;
    }
}

void bins_load(Bins *bins, TrainingRows training, Row *scratch, Job *job) {
    RowList rows = list_in_stored_order(
        training, bins->is_training, divide_up(bins->data->table->store.count, 64), scratch, job);
    size_t sample = size_min(SAMPLE_ROWS, rows.count);
    bins->row_count = rows.count;
    find_distinct(bins, rows, job);
    take_sample(bins, rows, sample, job);
    for (size_t i = 0; i < bins->dense_count && job_continues(job); i++) {
        BinnedFeature *feature = &bins->features[i];
        if (feature->cuts) {
            bool is_exact = feature->cuts->is_exact;
            distribution_build(&bins->distribution, feature->sample,
                               is_exact ? feature->distinct.count : sample);
            feature->bin_count = cuts_choose(feature->cuts, &bins->distribution, rows.count,
                                             !is_exact && sample < rows.count);
        }
    }
    compute_feature_layout(bins);
    for (size_t first = 0; load_next_tile(bins, &rows, job); first += bins->tile.count) {
        store_tile(bins, first);
    }
    if (bins->weights) {
        scale_weights(bins, job);
    }
}
