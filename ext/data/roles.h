/* Infers each column's role in a search. */
#pragma once

#include "data/table.h"

typedef enum {
    MISSING_IMPUTE,
    MISSING_DROP_ROWS,
    MISSING_DROP_COLUMNS,
    MISSING_ERROR
} MissingPolicy;

/* Infers every undecided column's role, and checks the target, weight and time columns. An invalid
 * column gets ROLE_ERROR; this fails only if out of memory or cancelled. The table must be
 * finalized, and have rows. */
bool infer_column_roles(Table *table, MissingPolicy missing);

/* Fails with the note of the first invalid column, checking the target first. */
bool check_column_roles(const Table *table);

#define REJECT(table, column, reason, ...)                                                         \
    column_set_role(column, ROLE_ERROR, reason, arena_format((table)->arena, __VA_ARGS__))

/* Sets ROLE_SKIPPED, or ROLE_ERROR if the column is in `features`. */
void skip_column(const Table *table, Column *column, const char *reason, const char *note);

#define TOO_MANY_LEVELS_NOTE                                                                       \
    "it is an identifier: over 2,000 levels; to use it, merge the rare ones"
#define DROPPED_COLUMN_NOTE "it has missing values, and missing is \"drop_columns\""

static inline bool is_feature(const Column *column) {
    return column->role == ROLE_NUMBER || column->role == ROLE_DATE ||
           column->role == ROLE_CATEGORY;
}

/* Whether equal values in the column could mean that rows describe the same case. */
static inline bool could_identify_cases(const Column *column) {
    return (is_feature(column) || column->role == ROLE_SKIPPED || column->may_name_cases) &&
           column->role != ROLE_ERROR && column_count_cells(column, CELL_BLOB).count == 0;
}
