#include "split/time_column.h"

#include "data/sample.h"
#include "parse/column_name.h"
#include "util/numeric.h"
#include "util/sort.h"

constexpr double MIN_CORRELATION = 0.2;
constexpr double MIN_Z_SCORE = 3.7;
constexpr double MAX_MISSING_FRACTION = 0.2;
constexpr int MIN_DISTINCT_TIMES = 5;
constexpr int MIN_MEAN_SERIES_LENGTH = 5;
constexpr int MAX_SERIES_COLUMNS = 16;
constexpr int MAX_UNTHINNED_COLUMNS = 3;
constexpr int MIN_THINNED_ROWS = 2000;
constexpr double MIN_DAYS_OF_BIRTHS = 20 * 365.25; /* between the first and last deciles */

/* Whether the rows are in ascending or descending order of the column; with `is_strict`, of
 * distinct whole numbers. */
static bool is_in_row_order(const Table *table, const Column *column, RowList rows,
                            bool is_strict) {
    double previous = NAN;
    bool increases = false, decreases = false;
    for (size_t i = 0; i < rows.count && !(increases && decreases); i++) {
        double time = table_get_number(table, column, rows.rows[i]);
        if (isnan(time)) {
            continue;
        }
        if (is_strict && (time == previous || time != floor(time))) {
            return false;
        }
        increases |= time > previous;
        decreases |= time < previous;
        previous = time;
    }
    return !(increases && decreases);
}

/* A time of day or a whole number such as `week` is a time axis only if it sorts the rows. */
static bool could_be_time_axis(const Table *table, const Column *column, RowList sample) {
    if (column->role == ROLE_CATEGORY || has_birth_name(column->name) ||
        (double)column->missing.count > MAX_MISSING_FRACTION * (double)table->store.count) {
        return false;
    }
    if (column->role == ROLE_NUMBER) {
        return has_time_name(column->name) && is_in_row_order(table, column, sample, true);
    }
    return column->type.value_format.kind == COLUMN_DATES ||
           is_in_row_order(table, column, sample, false);
}

/* Sorts the indexes of the `rows` that have a time into `items`, which has capacity for twice as
 * many, and returns their number. Ties are in random order, since the table's may follow the
 * target. */
static size_t sort_by_time(const Table *table, const Column *column, RowList rows,
                           SortItem *items) {
    size_t count = 0;
    for (uint32_t i = 0; i < rows.count && job_continues_at(table->job, i); i++) {
        double time = table_get_number(table, column, rows.rows[i]);
        if (!isnan(time)) { /* an inside-out Fisher-Yates shuffle */
            size_t index = (random_at(1, i) >> 32) * (count + 1) >> 32;
            items[count++] = items[index];
            items[index] = (SortItem){sort_key(time), i};
        }
    }
    sort_items(items, items + count, count, table->job);
    return count;
}

/* Sets *result to whether the dates are distributed as dates of birth are: over decades, at
 * irregular intervals, and in no relation to the row order. A sample's intervals would be irregular
 * in any case, so this takes all the rows. */
static bool resembles_birth_dates(const Table *table, const Column *column, RowList rows,
                                  Arena *arena, bool *result) {
    *result = false;
    if (is_in_row_order(table, column, rows, false)) {
        return true;
    }
    SortItem *items = NEW(arena, SortItem, 2 * rows.count);
    size_t count = items ? sort_by_time(table, column, rows, items) : 0;
    size_t interval_count = 0, equal_intervals = 0;
    double previous = NAN, previous_interval = 0, span = 0;
    for (size_t i = 0; i < count && job_continues_at(table->job, i); i++) {
        if (i > 0 && items[i].key == items[i - 1].key) {
            continue;
        }
        double time = table_get_number(table, column, rows.rows[items[i].index]);
        double interval = i > 0 ? time - previous : 0;
        interval_count++;
        equal_intervals += fabs(interval - previous_interval) <= interval / 8;
        span += 10 * i > count && 10 * i < 9 * count ? interval : 0;
        previous = time;
        previous_interval = interval;
    }
    *result = span >= MIN_DAYS_OF_BIRTHS && 2 * equal_intervals <= interval_count;
    arena_release(arena, items);
    return !arena->failed && job_continues(table->job);
}

typedef struct {
    const Table *table;
    ColumnList features, categories;
    RowList sample;
    const double *target_ranks; /* by index in the sample */
    /* For the current time column: */
    SortItem *items;
    size_t count;
    double *sorted_ranks;
    uint32_t *series, *sorted_series; /* in the order of the sample, and of time */
    KeyIndex index;
    double correlation; /* the greatest significant one so far */
} SeriesAnalysis;

/* Takes the rows that are equal in `keys` as one series. Sets *is_valid to whether there are
 * several rows per series. */
static bool test_series(SeriesAnalysis *analysis, ColumnList keys, Arena *arena, bool *is_valid) {
    size_t count = analysis->count;
    key_index_clear(&analysis->index);
    *is_valid = true;
    for (size_t i = 0; i < analysis->sample.count && *is_valid; i++) {
        uint64_t hash = hash_columns(analysis->table, keys, analysis->sample.rows[i]);
        analysis->series[i] = key_index_add(&analysis->index, hash);
        *is_valid = analysis->index.count * MIN_MEAN_SERIES_LENGTH <= count;
    }
    for (size_t i = 0; i < count && *is_valid; i++) {
        analysis->sorted_series[i] = analysis->series[analysis->items[i].index];
    }
    Autocorrelation result = {};
    if (*is_valid && !compute_autocorrelation(analysis->sorted_ranks, analysis->sorted_series,
                                              count, analysis->index.count, arena, &result)) {
        return false;
    }
    if (result.z_score > MIN_Z_SCORE) {
        analysis->correlation = fmax(analysis->correlation, result.correlation);
    }
    return job_continues(analysis->table->job);
}

/* A table may stack several series, such as one per store. Series are tested in all the rows, in
 * the levels of each discrete feature, and in the combinations of all the categories. */
static bool measure_time_correlation(SeriesAnalysis *analysis, const Column *time, Arena *arena) {
    const SortItem *items = analysis->items;
    size_t count = analysis->count =
        sort_by_time(analysis->table, time, analysis->sample, analysis->items);
    size_t time_count = 0;
    for (size_t i = 0; i < count; i++) {
        analysis->sorted_ranks[i] = analysis->target_ranks[items[i].index];
        time_count += i == 0 || items[i].key != items[i - 1].key;
    }
    ColumnList features = analysis->features, *categories = &analysis->categories;
    categories->count = 0;
    analysis->correlation = 0;
    if (time_count < MIN_DISTINCT_TIMES) {
        return true;
    }
    bool is_valid, ok = test_series(analysis, *categories, arena, &is_valid);
    for (size_t i = 0, tested = 0; ok && i < features.count && tested < MAX_SERIES_COLUMNS; i++) {
        Column *column = features.items[i];
        double first = table_get_number(analysis->table, column, analysis->sample.rows[0]);
        if (column->role == ROLE_CATEGORY ||
            (column->role == ROLE_NUMBER && first == floor(first))) {
            ok = test_series(analysis, (ColumnList){&column, 1}, arena, &is_valid);
            tested += is_valid;
            categories->items[categories->count] = column;
            categories->count += is_valid && column->role == ROLE_CATEGORY;
        }
    }
    return ok && (categories->count < 2 || test_series(analysis, *categories, arena, &is_valid));
}

/* Keeps every k-th row, to limit the work to about that of MAX_UNTHINNED_COLUMNS. */
static RowList subsample_rows(RowList sample, size_t column_count, Arena *arena) {
    size_t stride = size_min(divide_up(column_count, MAX_UNTHINNED_COLUMNS),
                             divide_up(sample.count, MIN_THINNED_ROWS));
    size_t count = sample.count / size_max(1, stride);
    Row *rows = NEW(arena, Row, count);
    for (size_t i = 0; rows && i < count; i++) {
        rows[i] = sample.rows[i * stride];
    }
    return (RowList){rows, count};
}

bool find_time_column(const Table *table, ColumnList features, RowList rows, RowList sample,
                      Arena *arena, Column **result) {
    ColumnList candidates = {.items = NEW(arena, Column *, features.count)};
    for (size_t i = 0; candidates.items && i < features.count && job_continues(table->job); i++) {
        candidates.items[candidates.count] = features.items[i];
        candidates.count += could_be_time_axis(table, features.items[i], sample);
    }
    *result = nullptr;
    if (candidates.count == 0) {
        return candidates.items && job_continues(table->job);
    }
    sample = subsample_rows(sample, candidates.count, arena);
    SeriesAnalysis analysis = {
        .table = table,
        .features = features,
        .categories.items = NEW(arena, Column *, features.count),
        .sample = sample,
        .target_ranks = sample.rows ? compute_target_ranks(table, sample, arena) : nullptr,
        .items = NEW(arena, SortItem, 2 * sample.count),
        .sorted_ranks = NEW(arena, double, sample.count),
        .series = NEW(arena, uint32_t, sample.count),
        .sorted_series = NEW(arena, uint32_t, sample.count)};
    if (!analysis.target_ranks || !key_index_init(&analysis.index, sample.count, arena)) {
        return false;
    }
    double max_correlation = MIN_CORRELATION;
    for (size_t i = 0; i < candidates.count && job_continues(table->job); i++) {
        Column *column = candidates.items[i];
        bool is_birth = false;
        if (!measure_time_correlation(&analysis, column, arena) ||
            (analysis.correlation > max_correlation &&
             !resembles_birth_dates(table, column, rows, arena, &is_birth))) {
            return false;
        }
        if (analysis.correlation > max_correlation && !is_birth) {
            max_correlation = analysis.correlation;
            *result = column;
        }
    }
    return job_continues(table->job);
}
