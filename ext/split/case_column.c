#include "split/case_column.h"

#include "data/roles.h"
#include "data/sample.h"
#include "util/sort.h"

constexpr int MIN_REPEATED_VALUES = 20;
constexpr int MIN_SAMPLED_REPEATS = 10;
constexpr double MAX_LOG_PROBABILITY = -15; /* of constant targets under independence */
constexpr double MAX_AUTOCORRELATION = 0.5; /* above it, the target is a function of the number */

typedef struct {
    bool allows_fractions; /* for a single feature, whose copies are otherwise undetectable */
    KeyIndex index;
    uint64_t *target_keys;                /* by id in the index */
    Row *first_rows;                      /* by id in the index */
    size_t repeat_count, repeated_values; /* rows after a value's first; values with such rows */
} Cases;

static bool init_cases(Cases *cases, size_t capacity, Arena *arena) {
    cases->target_keys = NEW(arena, uint64_t, capacity);
    cases->first_rows = NEW(arena, Row, capacity);
    return key_index_init(&cases->index, capacity, arena);
}

/* Returns false at the first row whose target differs from an earlier one of the same value, or
 * whose value is a fraction that is not allowed. Rows with a missing value belong to no case. */
static bool collect_cases(Cases *cases, const Table *table, const Column *column, RowList rows) {
    if (cases->index.count > 0) {
        key_index_clear(&cases->index);
    }
    cases->repeat_count = cases->repeated_values = 0;
    for (size_t i = 0; i < rows.count && job_continues_at(table->job, i); i++) {
        Row row = rows.rows[i];
        Cell cell = {.bits = get_cell_key(table, column, row)};
        if (cell.bits == cell_from_code(CODE_MISSING).bits) {
            continue;
        }
        if (!cases->allows_fractions && !cell_is_code(cell) && cell.number != floor(cell.number)) {
            return false;
        }
        uint32_t id = key_index_add(&cases->index, cell.bits);
        if (cases->index.sizes[id] == 1) {
            cases->first_rows[id] = row;
            cases->target_keys[id] = get_cell_key(table, table->target, row);
        } else if (get_cell_key(table, table->target, row) != cases->target_keys[id]) {
            return false;
        }
        cases->repeat_count += cases->index.sizes[id] > 1;
        cases->repeated_values += cases->index.sizes[id] == 2;
    }
    return job_continues(table->job);
}

/* For a numeric feature: rejects it if the target changes smoothly with it, as y = f(x) does. */
static bool check_numeric_cases(const Table *table, const Cases *cases, Arena *arena,
                                CaseColumn *candidate) {
    size_t count = cases->index.count;
    SortItem *items = NEW(arena, SortItem, 2 * count);
    Row *sorted = NEW(arena, Row, count);
    if (arena->failed) {
        return false;
    }
    for (size_t id = 0; id < count; id++) {
        Row row = cases->first_rows[id];
        items[id] = (SortItem){sort_key(table_get_number(table, candidate->column, row)), row};
    }
    sort_items(items, items + count, count, table->job);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = items[i].index;
    }
    const double *ranks = compute_target_ranks(table, (RowList){sorted, count}, arena);
    Autocorrelation along_values;
    if (!ranks || !compute_autocorrelation(ranks, nullptr, count, 1, arena, &along_values)) {
        return false;
    }
    double range = table_get_number(table, candidate->column, sorted[count - 1]) -
                   table_get_number(table, candidate->column, sorted[0]);
    candidate->is_measurement = candidate->column->role == ROLE_DATE || range > 2 * (double)count;
    candidate->column =
        along_values.correlation > MAX_AUTOCORRELATION ? nullptr : candidate->column;
    return true;
}

/* Sets the candidate's column to NULL unless it is a case column in all `rows`. */
static bool verify_candidate(const Table *table, RowList rows, double mode_fraction, Arena *arena,
                             CaseColumn *candidate) {
    Cases cases = {.allows_fractions = true};
    if (!init_cases(&cases, rows.count, arena)) {
        return false;
    }
    Role role = candidate->column->role;
    /* Each repeat has the target of its first row with probability at most mode_fraction. */
    if (!collect_cases(&cases, table, candidate->column, rows) ||
        cases.repeated_values < MIN_REPEATED_VALUES ||
        (double)cases.repeat_count * log(mode_fraction) > MAX_LOG_PROBABILITY) {
        candidate->column = nullptr;
        return job_continues(table->job);
    }
    return (role != ROLE_NUMBER && role != ROLE_DATE) ||
           check_numeric_cases(table, &cases, arena, candidate);
}

bool find_case_column(const Table *table, size_t feature_count, RowList rows, RowList sample,
                      double mode_fraction, Arena *arena, CaseColumn *result) {
    *result = (CaseColumn){};
    Cases cases = {.allows_fractions = feature_count == 1};
    bool ok = init_cases(&cases, sample.count, arena);
    for (size_t i = 0; ok && i < table->column_count && job_continues(table->job); i++) {
        Column *column = &table->columns[i];
        if (!could_identify_cases(column) || !collect_cases(&cases, table, column, sample) ||
            cases.repeat_count < MIN_SAMPLED_REPEATS || cases.repeat_count < result->repeat_count) {
            continue;
        }
        /* Of equivalent columns, the first non-numeric one is most likely the identifier. */
        if (result->column && cases.repeat_count == result->repeat_count &&
            (column->role == ROLE_NUMBER || result->column->role != ROLE_NUMBER)) {
            continue;
        }
        Arena scratch = {.error = arena->error};
        CaseColumn candidate = {.column = column, .repeat_count = cases.repeat_count};
        ok = verify_candidate(table, rows, mode_fraction, &scratch, &candidate);
        *result = candidate.column ? candidate : *result;
        arena_free(&scratch);
    }
    return ok && job_continues(table->job);
}
