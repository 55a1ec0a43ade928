/* Rows are compared by 64-bit hashes. A row's hash is the sum of its cells' hashes, so the hash of
 * all columns but one takes one subtraction. */
#include "split/copies.h"

#include "data/sample.h"
#include "util/numeric.h"
#include "util/sort.h"

/* In a sample, 10 repeats correspond to about 0.5% of the table. */
constexpr int MIN_REPEATS = 10;
constexpr int MIN_TARGET_VALUES = 50;
constexpr int MAX_MEAN_COPIES = 5; /* of a row, where equal features have several targets */

uint64_t hash_columns(const Table *table, ColumnList columns, Row row) {
    uint64_t hash = 0;
    for (size_t i = 0; i < columns.count; i++) {
        hash += random_at(get_cell_key(table, columns.items[i], row), i);
    }
    return hash;
}

static uint64_t hash_target(const Table *table, ColumnList columns, Row row) {
    return random_at(get_cell_key(table, table->target, row), columns.count);
}

bool rank_copies(const Table *table, ColumnList columns, RowList rows, Arena *arena, Ranks *ranks) {
    uint64_t all_missing = 0;
    for (size_t i = 0; i < columns.count; i++) {
        all_missing += random_at(cell_from_code(CODE_MISSING).bits, i);
    }
    Arena scratch = {.error = arena->error};
    KeyIndex index = {};
    *ranks = (Ranks){.of_row = arena_allocate_bulk(arena, rows.count * sizeof(uint32_t)),
                     .row_count = rows.count};
    bool ok = ranks->of_row && key_index_init(&index, rows.count, &scratch);
    for (size_t i = 0; ok && i < rows.count && job_continues_at(table->job, i); i++) {
        uint64_t hash = hash_columns(table, columns, rows.rows[i]);
        ranks->of_row[i] = key_index_add(
            &index, hash == all_missing ? i : hash + hash_target(table, columns, rows.rows[i]));
    }
    ranks->count = index.count;
    arena_free(&scratch);
    return ok && job_continues(table->job);
}

RowList list_first_copies(RowList rows, const Ranks *ranks, Job *job, Arena *arena) {
    Row *first_rows = NEW(arena, Row, ranks->count);
    size_t count = 0;
    for (size_t i = 0; first_rows && i < rows.count && job_continues_at(job, i); i++) {
        if (ranks->of_row[i] == count) {
            first_rows[count++] = rows.rows[i];
        }
    }
    return (RowList){job_continues(job) ? first_rows : nullptr, count};
}

/* The arrays are indexed as the sample is. */
typedef struct {
    const Table *table;
    RowList sample;
    KeyIndex index;
    uint64_t *feature_hashes, *keys;
    uint32_t *feature_matches, *matches, *other_matches;
    size_t distinct_count, repeated_count; /* of distinct rows: all, and those with a copy */
    size_t combination_count;              /* of distinct values of the features */
    double *combinations_by_value;         /* of one column, by id */
    SortItem *items;                       /* twice as many as the rows */
} CopyAnalysis;

/* Sets counts[i] to the number of rows, row i included, whose key equals keys[i]. */
static void count_matches(CopyAnalysis *analysis, const uint64_t *keys, uint32_t *counts) {
    key_index_clear(&analysis->index);
    for (size_t i = 0; i < analysis->sample.count; i++) {
        counts[i] = key_index_add(&analysis->index, keys[i]);
    }
    for (size_t i = 0; i < analysis->sample.count; i++) {
        counts[i] = analysis->index.sizes[counts[i]];
    }
}

/* Estimates how many rows have equal features by chance, from the rows that differ in `column`
 * alone. If row i has d such neighbors, and a fraction p of the other combinations of features has
 * its value there, an independent column gives it a Poisson number of exact matches with mean
 * d p / (1 - p). */
static double estimate_chance_matches(CopyAnalysis *analysis, const Column *column,
                                      size_t column_index) {
    size_t count = analysis->sample.count;
    uint32_t *value_ids = analysis->matches;
    key_index_clear(&analysis->index);
    for (size_t i = 0; i < count; i++) {
        uint64_t key = get_cell_key(analysis->table, column, analysis->sample.rows[i]);
        value_ids[i] = key_index_add(&analysis->index, key);
        analysis->keys[i] = analysis->feature_hashes[i] - random_at(key, column_index);
    }
    double *combinations = analysis->combinations_by_value, expected = 0;
    memset(combinations, 0, analysis->index.count * sizeof *combinations);
    for (size_t i = 0; i < count; i++) {
        combinations[value_ids[i]] += 1.0 / analysis->feature_matches[i];
    }
    count_matches(analysis, analysis->keys, analysis->other_matches);
    for (size_t i = 0; i < count; i++) {
        double neighbors = analysis->other_matches[i] - analysis->feature_matches[i];
        double same = round(combinations[value_ids[i]]);
        if (neighbors > 0) {
            /* A rare neighbor is evidence of chance matches in other rows too. */
            double odds = (same - 1) / ((double)analysis->combination_count - same),
                   limit = fmax(1, odds);
            expected -= limit * expm1(-neighbors * odds / limit);
        }
    }
    return expected;
}

static bool exceeds_chance(double observed, double expected) {
    return observed > 2 * expected + 4.5 * sqrt(expected);
}

/* Sorts the distinct rows by target into `items`, and returns their number. */
static size_t sort_distinct_rows(CopyAnalysis *analysis) {
    const Table *table = analysis->table;
    size_t count = 0;
    key_index_clear(&analysis->index);
    for (uint32_t i = 0; i < analysis->sample.count; i++) {
        if (key_index_add(&analysis->index, analysis->keys[i]) == count) {
            double target = table_get_number(table, table->target, analysis->sample.rows[i]);
            analysis->items[count++] = (SortItem){isnan(target) ? 0 : sort_key(target), i};
        }
    }
    sort_items(analysis->items, analysis->items + count, count, table->job);
    return count;
}

/* Ties in the target may be significant even where equal features are common by chance. A near tie
 * is a pair with equal features, of one of the s rows that have a target and one of the s rows just
 * above them. For a target of many values, chance makes near ties at least as common as ties. */
static bool has_excess_ties(CopyAnalysis *analysis, double conflicts) {
    const SortItem *items = analysis->items;
    size_t count = sort_distinct_rows(analysis), value_count = 0;
    double near_ties = 0;
    key_index_clear(&analysis->index);
    for (size_t first = 0, end = 0; first < count; first = end, value_count++) {
        while (end < count && items[end].key == items[first].key) {
            end++;
        }
        size_t known_count = analysis->index.count + end - first;
        for (size_t i = first; i < size_min(count, 2 * end - first); i++) {
            uint64_t key = analysis->feature_hashes[items[i].index] + random_at(first, 0);
            near_ties += key_index_add(&analysis->index, key) < known_count && i >= end;
        }
    }
    return value_count >= MIN_TARGET_VALUES && 4 * near_ties <= conflicts &&
           analysis->sample.count - count < (MAX_MEAN_COPIES - 1) * analysis->repeated_count &&
           exceeds_chance((double)analysis->repeated_count, 2 * (near_ties + 1));
}

/* A fast filter: rows that differ in the first SCREENED_FEATURES cannot be copies. */
static bool may_have_copies(CopyAnalysis *analysis, ColumnList features) {
    constexpr int SCREENED_FEATURES = 4;
    const Table *table = analysis->table;
    RowList sample = analysis->sample;
    features.count = size_min(features.count, SCREENED_FEATURES);
    for (size_t i = 0; i < sample.count && i < analysis->index.count + MIN_REPEATS; i++) {
        (void)key_index_add(&analysis->index, hash_columns(table, features, sample.rows[i]) +
                                                  hash_target(table, features, sample.rows[i]));
    }
    return sample.count >= analysis->index.count + MIN_REPEATS;
}

/* Whether enough distinct rows have copies: many, or a few among many that have none. */
static bool has_enough_repeats(CopyAnalysis *analysis, ColumnList features) {
    const Table *table = analysis->table;
    RowList sample = analysis->sample;
    for (size_t i = 0; i < sample.count && job_continues_at(table->job, i); i++) {
        analysis->feature_hashes[i] = hash_columns(table, features, sample.rows[i]);
        analysis->keys[i] =
            analysis->feature_hashes[i] + hash_target(table, features, sample.rows[i]);
    }
    count_matches(analysis, analysis->keys, analysis->matches);
    size_t distinct = analysis->distinct_count = analysis->index.count, repeated = 0;
    for (size_t id = 0; id < distinct; id++) {
        repeated += analysis->index.sizes[id] > 1;
    }
    analysis->repeated_count = repeated;
    return repeated >= MIN_REPEATS || (repeated >= 3 && 10 * repeated <= distinct &&
                                       20 * (sample.count - distinct) >= sample.count &&
                                       sample.count - distinct >= MIN_REPEATS);
}

static bool has_excess_copies(CopyAnalysis *analysis, ColumnList features, double tie_probability) {
    size_t count = analysis->sample.count;
    count_matches(analysis, analysis->feature_hashes, analysis->feature_matches);
    analysis->combination_count = analysis->index.count;
    double copies = 0, conflicts = 0; /* rows whose equal features have one target, or several */
    for (size_t i = 0; i < count; i++) {
        bool has_conflict = analysis->matches[i] < analysis->feature_matches[i];
        conflicts += has_conflict;
        copies += !has_conflict && analysis->matches[i] > 1;
    }
    if (10 * conflicts >= copies && has_excess_ties(analysis, conflicts)) {
        return true;
    }
    /* One feature has no neighbors to compare with: the target may simply be a function of it. */
    bool is_excess =
        features.count > 1 &&
        exceeds_chance(copies, conflicts * fmax(1, tie_probability / (1 - tie_probability)));
    for (size_t i = 0; is_excess && i < features.count && job_continues(analysis->table->job);
         i++) {
        is_excess = exceeds_chance(copies, estimate_chance_matches(analysis, features.items[i], i));
    }
    return is_excess;
}

bool count_excess_copies(const Table *table, ColumnList features, RowList sample,
                         double tie_probability, Arena *arena, size_t *repeat_count) {
    size_t count = sample.count;
    CopyAnalysis analysis = {.table = table,
                             .sample = sample,
                             .feature_hashes = NEW(arena, uint64_t, count),
                             .keys = NEW(arena, uint64_t, count),
                             .matches = NEW(arena, uint32_t, count)};
    *repeat_count = 0;
    if (!key_index_init(&analysis.index, 2 * count, arena)) {
        return false;
    }
    if (may_have_copies(&analysis, features) && has_enough_repeats(&analysis, features)) {
        analysis.feature_matches = NEW(arena, uint32_t, count);
        analysis.other_matches = NEW(arena, uint32_t, count);
        analysis.combinations_by_value = NEW(arena, double, count);
        analysis.items = NEW(arena, SortItem, 2 * count);
        if (!arena->failed && has_excess_copies(&analysis, features, tie_probability)) {
            *repeat_count = count - analysis.distinct_count;
        }
    }
    return !arena->failed && job_continues(table->job);
}
