/* Dense ranks of a column's values, for the splits by a column. */
#pragma once

#include "data/table.h"

typedef struct {
    uint32_t *of_row; /* by index in the row list; from 0, in the order of value_compare */
    size_t row_count;
    size_t count;     /* of distinct values */
    bool has_missing; /* if so, missing is rank 0 */
} Ranks;

typedef enum {
    RANK_LABELS,  /* the column must have has_labels or may_name_cases set */
    RANK_NUMBERS, /* by the value of numbers and dates, in any format */
} RankBy;

bool rank_column(const Table *table, const Column *column, RowList rows, RankBy by, Arena *arena,
                 Ranks *ranks);

/* Returns how many rows precede each rank: ranks->count + 1 values. NULL on failure. */
size_t *count_rows_before(const Ranks *ranks, Job *job, Arena *arena);
