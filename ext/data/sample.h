/* A fixed random sample of a table's rows, and the statistics of dependence between rows that are
 * computed on it. The sample depends on the row count alone, not on the option `seed`. */
#pragma once

#include "data/table.h"
#include "util/key_index.h"

/* Selects about sqrt(2000 n) of the n `rows`, in their order, and all of them if n <= 2000. If 1%
 * of the rows repeat another row, the sample holds about 20 such pairs for any n. The result's
 * `rows` is NULL on failure. */
RowList sample_rows(RowList rows, Job *job, Arena *arena);

/* Returns 64 bits that are equal for two rows exactly if their values in `column` are equal. */
static inline uint64_t get_cell_key(const Table *table, const Column *column, size_t row) {
    Cell cell = table_get_cell(table, column, row);
    if (cell_is_code(cell)) {
        const Value *value = &column->dictionary.entries[cell_get_code(cell)].value;
        cell.number = value->kind == VALUE_NUMBER ? value->number : cell.number;
    }
    return cell.bits;
}

/* Returns the rank of each row's target among `rows`, with the mean rank for ties. Ranks make a
 * correlation robust to outliers, and are defined for classes. NULL on failure. */
double *compute_target_ranks(const Table *table, RowList rows, Arena *arena);

typedef struct {
    double correlation; /* 0 where it is undefined */
    /* The sum of the lag-1 products over the root of the sum of their squares. For independent
     * values it has tails no heavier than a standard normal's, even if a class is rare. */
    double z_score;
} Autocorrelation;

/* Computes the lag-1 autocorrelation of `values` within series, each about its own mean. `series`
 * gives each value's series, below `series_count`; NULL means one series. */
bool compute_autocorrelation(const double *values, const uint32_t *series, size_t count,
                             size_t series_count, Arena *arena, Autocorrelation *result);
