#include "features/dataset.h"

#include "features/words.h"

static bool is_missing(const Table *table, const Column *column, size_t row) {
    Cell cell = table_get_cell(table, column, row);
    return column->role == ROLE_CATEGORY ? cell_get_code(cell) == CODE_MISSING
                                         : isnan(cell_get_number(column, cell));
}

static size_t drop_rows_without(const Table *table, const Column *column, Row *rows, size_t count) {
    size_t retained_count = 0;
    for (size_t i = 0; i < count && job_continues_at(table->job, i); i++) {
        rows[retained_count] = rows[i];
        retained_count += !is_missing(table, column, rows[i]);
    }
    return retained_count;
}

bool dataset_choose_rows(const Table *table, MissingPolicy missing, RowList *rows) {
    RowList all = table_list_all_rows(table, table->arena);
    Row *chosen = (Row *)all.rows;
    size_t count = all.count;
    if (!chosen) {
        return false;
    }
    if (table->target->missing.count > 0) { /* missing-value markers that are not a class */
        count = drop_rows_without(table, table->target, chosen, count);
    }
    const Column *most_missing = nullptr;
    for (size_t i = 0; i < table->column_count && missing == MISSING_DROP_ROWS; i++) {
        const Column *column = &table->columns[i];
        if (is_feature(column) && column->missing.count > 0) {
            count = drop_rows_without(table, column, chosen, count);
            if (!most_missing || column->missing.count > most_missing->missing.count) {
                most_missing = column;
            }
        }
    }
    *rows = (RowList){chosen, count};
    if (!job_continues(table->job)) {
        return false;
    }
    if (count < 2 && most_missing) {
        return FAIL(table->arena->error,
                    "\"drop_rows\" leaves %zu of %zu rows, and \"%s\" alone is missing in %zu; set "
                    "missing to \"impute\", or exclude the emptiest columns",
                    count, table->store.count, FORMAT_EXCERPT(most_missing->name),
                    most_missing->missing.count);
    }
    return count >= 2 ||
           FAIL(table->arena->error, "%s has only 1 usable row, and validation needs at least 2",
                table->name);
}

/* A derived feature's code is its level index. */
static bool add_category(Dataset *data, Feature *feature) {
    const WordLists *lists = feature->word_lists;
    data->categories[data->category_count++] = feature;
    data->has_words |= lists != nullptr;
    if (lists || !feature_is_word(feature)) {
        data->encoders[data->encoder_count++] = feature;
        data->max_indicators += lists ? lists->max_length : 1;
        data->mean_indicators += lists ? (size_t)ceil(lists->mean_length) : 1;
    }
    if (feature_is_word(feature)) {
        return true;
    }
    const uint32_t *level_of_code = feature->level_of_code;
    size_t code_count = level_of_code ? feature->column->dictionary.count : feature->level_count;
    feature->indicator_of_code = NEW(data->table->arena, uint32_t, code_count);
    for (uint32_t code = 0; feature->indicator_of_code && code < code_count; code++) {
        uint32_t level = level_of_code ? level_of_code[code] : code;
        uint32_t term = level == NO_TERM ? NO_TERM : feature->levels[level].term;
        feature->indicator_of_code[code] =
            term == NO_TERM ? NO_TERM : term - (uint32_t)data->terms.numbers;
    }
    return feature->indicator_of_code != nullptr;
}

static void add_to_runs(Dataset *data, size_t index, size_t slot) {
    DenseRun *last = &data->runs[data->run_count ? data->run_count - 1 : 0];
    if (data->run_count && last->index + last->count == index && last->slot + last->count == slot) {
        last->count++;
    } else {
        data->runs[data->run_count++] = (DenseRun){index, slot, 1};
    }
}

static void add_dense_column(Dataset *data, size_t index, const Column *column, size_t slot) {
    Terms *terms = &data->terms;
    data->dense[index] = column;
    data->dense_slots[index] = slot;
    add_to_runs(data, index, slot);
    terms->missing_indicator_of[index] = NO_TERM;
    if (column != data->table->target && column->missing.count > 0) {
        terms->missing_indicator_of[index] =
            (uint32_t)(terms->indicators + terms->missing_indicator_count);
        terms->missing_indicator_terms[terms->missing_indicator_count++] = (uint32_t)index;
    }
    if (column->missing.count > 0 || column->dictionary.count > FIRST_CODE) {
        data->coded[data->coded_count++] = index;
    }
}

/* Sets the terms, and the tables that map a stored row to them. */
static bool build_layout(Dataset *data) {
    const Table *table = data->table;
    Arena *arena = table->arena;
    Terms *terms = &data->terms;
    for (size_t i = 0; i < data->transformer.feature_count; i++) {
        terms->numbers += !data->transformer.features[i].levels;
    }
    terms->count = data->transformer.term_count;
    terms->indicators = terms->count - terms->numbers;
    terms->width = terms->numbers + 2;
    terms->missing_indicator_of = NEW(arena, uint32_t, terms->width);
    terms->missing_indicator_terms = NEW(arena, uint32_t, terms->numbers);
    data->categories = NEW(arena, const Feature *, data->transformer.feature_count);
    data->encoders = NEW(arena, const Feature *, data->transformer.feature_count);
    data->dense = NEW(arena, const Column *, terms->width);
    data->dense_slots = NEW(arena, size_t, terms->width);
    data->runs = NEW(arena, DenseRun, terms->width);
    data->coded = NEW(arena, size_t, terms->width);
    if (arena->failed) {
        return false;
    }
    for (size_t i = 0; i < data->transformer.feature_count; i++) {
        Feature *feature = &data->transformer.features[i];
        feature->slot = feature->kind->derive ? table->store.width + data->derived_count++
                                              : feature->column->slot;
        if (!feature->levels) {
            add_dense_column(data, feature->term, feature->column, feature->slot);
        } else if (!add_category(data, feature)) {
            return false;
        }
    }
    terms->missing_indicator_of[get_constant_index(terms)] = NO_TERM;
    add_dense_column(data, target_index(terms), table->target, table->target->slot);
    return true;
}

static bool reject_no_features(const Table *table) {
    const char *example = "";
    for (size_t i = 0; i < table->column_count && example && !*example; i++) {
        const Column *column = &table->columns[i];
        if (column->role == ROLE_SKIPPED) {
            example = arena_format(table->arena, " (\"%s\" was skipped, as %s)",
                                   FORMAT_EXCERPT(column->name), column->note);
        }
    }
    return example &&
           FAIL(table->arena->error,
                "%s has no usable feature to predict \"%s\" from%s; cv_columns() says why "
                "each column is left out",
                table->name, FORMAT_EXCERPT(table->target->name), example);
}

bool dataset_build(Dataset *data, Table *table, RowList rows, Classes classes) {
    *data = (Dataset){.table = table, .rows = rows, .classes = classes};
    if (!transformer_fit(&data->transformer, table, rows)) {
        return false;
    }
    if (!build_layout(data)) {
        return false;
    }
    if (rows.count < table->store.count && dataset_compute_target_sd(data) == 0) {
        return FAIL(table->arena->error,
                    "the target \"%s\" is constant in the %zu rows that \"drop_rows\" leaves; set "
                    "missing to \"impute\"",
                    FORMAT_EXCERPT(table->target->name), rows.count);
    }
    if (data->transformer.feature_count == 0) {
        return reject_no_features(table);
    }
    return job_continues(table->job);
}

RunningVariance dataset_compute_target_variance(const Dataset *data) {
    constexpr int BATCH = 256;
    constexpr int AHEAD = 64;
    if (data->sums) {
        return data->aggregated_target;
    }
    const Table *table = data->table;
    RunningVariance variance = {};
    for (size_t begin = 0; begin < data->rows.count && job_continues_at(table->job, begin);
         begin += BATCH) {
        double values[BATCH], weights[BATCH];
        size_t count = size_min(BATCH, data->rows.count - begin);
        for (size_t i = 0; i < count; i++) {
            Row prefetched = data->rows.rows[size_min(begin + i + AHEAD, data->rows.count - 1)];
            __builtin_prefetch(store_address(&table->store, prefetched) + table->target->slot);
            values[i] = table_get_number(table, table->target, data->rows.rows[begin + i]);
            weights[i] = table_get_weight(table, data->rows.rows[begin + i]);
        }
        variance_merge(&variance, compute_variance(values, 1, weights, count));
    }
    return variance;
}

double dataset_compute_target_sd(const Dataset *data) {
    RunningVariance variance = dataset_compute_target_variance(data);
    return sqrt(variance.squares / variance.weight);
}
