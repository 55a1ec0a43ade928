/* Adds a moments table's records into each fold's Moments, for the terms of one search. */
#include "features/calendar.h"
#include "learn/fold_sums.h"
#include "remote/aggregated_table.h"

/* Sums about a centre d SDs from the mean amplify rounding error by d squared. */
constexpr double MAX_SQUARED_DISTANCE = 1e7;

/* Returns the number of the described feature that has that column and kind. */
static size_t find_item_number(const Description *description, const Dataset *data,
                               const Column *column, const FeatureKind *kind) {
    size_t number = (size_t)(column - data->table->columns) + 1;
    for (size_t i = description->table.column_count + 1; i < description->feature_count; i++) {
        const Feature *feature = &description->features[i];
        if (feature->kind == kind && get_column_number(description, feature) == number) {
            return i;
        }
    }
    return number;
}

static uint32_t find_indicator(const Feature *feature, const MomentItem *item) {
    uint32_t code =
        feature->kind->derive ? find_calendar_level(feature, (int)item->level - 1) : item->level;
    return code == NO_TERM ? NO_TERM : feature->indicator_of_code[code];
}

/* Sets each item's `index`, and returns that of each slot's value. It is NO_TERM for items unused
 * by the search. */
static const uint32_t *assign_indexes(const Records *records, const Dataset *data, Arena *arena) {
    const Description *description = &records->description;
    const Terms *terms = &data->terms;
    const Feature **fitted = NEW(arena, const Feature *, description->feature_count);
    uint32_t *index_of_slot = NEW(arena, uint32_t, description->product_count);
    if (arena->failed) {
        return nullptr;
    }
    for (size_t slot = 0; slot < description->product_count; slot++) {
        index_of_slot[slot] = NO_TERM;
    }
    index_of_slot[0] = (uint32_t)get_constant_index(terms);
    index_of_slot[description->target->slot] = (uint32_t)target_index(terms);
    for (size_t i = 0; i < data->transformer.feature_count; i++) {
        const Feature *feature = &data->transformer.features[i];
        size_t number = find_item_number(description, data, feature->column, feature->kind);
        fitted[number] = feature;
        if (!feature->levels) {
            index_of_slot[description->features[number].slot] = feature->term;
        }
    }
    for (size_t code = FIRST_CODE; code < records->items.codes.count; code++) {
        MomentItem *item = &records->items.by_code[code];
        const Feature *feature = fitted[item->number];
        uint32_t sparse = !feature                     ? NO_TERM
                          : item->kind == ITEM_LEVEL   ? find_indicator(feature, item)
                          : item->kind == ITEM_MISSING ? terms->missing_indicator_of[feature->term]
                                                       : NO_TERM;
        item->index = item->kind == ITEM_NUMBER
                          ? index_of_slot[description->features[item->number].slot]
                      : sparse == NO_TERM ? NO_TERM
                                          : (uint32_t)terms->width + sparse;
    }
    return index_of_slot;
}

static double *get_product(const Moments *moments, size_t a, size_t b) {
    return &moments->products[size_max(a, b) * moments->size + size_min(a, b)];
}

static void add_record(const Records *records, const MomentRecord *record,
                       const uint32_t *index_of_slot, Moments *moments) {
    const MomentItem *a = &records->items.by_code[record->a],
                     *b = &records->items.by_code[record->b];
    const double *sums = records->sums + record->first_sum;
    if (record->b != CODE_MISSING) {
        if (b->index != NO_TERM) {
            *get_product(moments, a->index, b->index) += sums[0];
        }
        return;
    }
    size_t first = a->kind == ITEM_NUMBER ? (size_t)NUMBER_PRODUCTS : ITEM_PRODUCTS;
    for (size_t slot = 0; first + slot < record->sum_count; slot++) {
        if (index_of_slot[slot] != NO_TERM) {
            *get_product(moments, a->index, index_of_slot[slot]) += sums[first + slot];
        }
    }
    if (a->kind != ITEM_NUMBER) {
        *get_product(moments, a->index, a->index) += sums[first];
        moments->counts[a->index - moments->terms->width] += record->row_count;
    }
}

/* A column that is constant in a fold is centred on its value, so that its products are exactly 0.
 * Otherwise rounding error would give a nonzero variance in a training set where it is constant. */
static void set_centre(const Records *records, size_t number, size_t fold, size_t index,
                       Moments *moments) {
    FeatureSummary range = records_get_range(records, number, fold);
    if (range.min <= range.max) {
        moments->centre[index] = records->description.features[number].mean;
    }
    if (range.min == range.max) {
        moments->centre[index] += range.min;
        for (size_t other = 0; other < moments->size; other++) {
            *get_product(moments, index, other) = 0;
        }
    }
}

/* Whether dense column `index` has enough accurate digits in the rows outside `held_out`. */
static bool is_near_centre(const FoldSums *sums, size_t index, size_t held_out) {
    RunningVariance variance = {};
    double squares = 0;
    for (size_t fold = 0; fold < sums->fold_count; fold++) {
        if (fold != held_out) {
            const Moments *moments = &sums->folds[fold];
            variance_merge(&variance,
                           moments_get_variance(moments, index, sums->all.centre[index]));
            squares += moments_get_product(moments, index, index);
        }
    }
    return squares <= MAX_SQUARED_DISTANCE * variance.squares;
}

static bool check_digits(const FoldSums *sums, const Dataset *data) {
    for (size_t index = 0; index < data->terms.width; index++) {
        for (size_t fold = 0; data->dense[index] && fold < sums->fold_count; fold++) {
            if (!is_near_centre(sums, index, fold)) {
                return FAIL(data->table->arena->error,
                            "the sample's values of \"%s\" lie so far from the table's that the "
                            "sums have lost their digits; give moments_sql a sample drawn at "
                            "random from the table",
                            FORMAT_EXCERPT(data->dense[index]->name));
            }
        }
    }
    return true;
}

static bool check_size(const Dataset *data, size_t folds) {
    size_t workers = 1;
    double bytes = moments_bytes(&data->terms);
    return (data->terms.count <= MAX_AGGREGATED_TERMS ||
            FAIL(data->table->arena->error,
                 "%zu terms is over the limit of %d for a moments table; leave out a category of "
                 "many levels, with the option exclude",
                 data->terms.count, MAX_AGGREGATED_TERMS)) &&
           job_fit_budget(data->table->job, (double)(folds + 1) * bytes, 2 * bytes, &workers);
}

bool assemble_moments(DataSource *source, Dataset *data) {
    AggregatedTable *aggregated = (AggregatedTable *)source;
    const Records *records = &aggregated->records;
    Arena *arena = &aggregated->moments_arena;
    arena_free(arena);
    if (!check_size(data, aggregated->assignment.fold_count)) {
        return false;
    }
    FoldSums *sums = fold_sums_new(&data->terms, &aggregated->assignment, arena);
    const uint32_t *index_of_slot = assign_indexes(records, data, arena);
    if (!sums || !index_of_slot) {
        return false;
    }
    for (size_t i = 0; i < records->count && job_continues_at(records->job, i); i++) {
        const MomentRecord *record = &records->records[i];
        const MomentItem *fold = &records->folds.by_code[record->fold];
        if (fold->kind == FOLD_USED && records->items.by_code[record->a].index != NO_TERM) {
            add_record(records, record, index_of_slot, &sums->folds[fold->index]);
        }
    }
    for (size_t number = 1; number < records->description.feature_count; number++) {
        size_t slot = records->description.features[number].slot;
        for (size_t fold = 0; slot && index_of_slot[slot] != NO_TERM && fold < sums->fold_count;
             fold++) {
            set_centre(records, number, fold, index_of_slot[slot], &sums->folds[fold]);
        }
    }
    return fold_sums_finish(sums, data, arena) && check_digits(sums, data);
}
