/* The columns of an imported file, and the storage type chosen from each inferred type. */
#pragma once

#include "csv/layout.h"
#include "parse/column_type.h"
#include "sql/rows.h"

/* A TYPE_EMPTY column has at most markers such as NA. It is declared without a type, and keeps them
 * as text, so that an append can make it a column of any type. */
typedef enum { TYPE_DROPPED, TYPE_EMPTY, TYPE_TEXT, TYPE_INTEGER, TYPE_REAL, TYPE_DATE } CsvType;

/* The type of a column in the table being appended to. TARGET_ANY has no type and no values yet.
 * TARGET_NUMBERS stores long integers exactly, and TARGET_REALS would round them. */
typedef enum { TARGET_ANY, TARGET_TEXT, TARGET_DATES, TARGET_NUMBERS, TARGET_REALS } Target;

typedef struct {
    double value;
    size_t line;
} NumberAt;

typedef struct {
    const char *header_name; /* in the file; NULL if it has none */
    const char *name;        /* in the table */
    bool is_matched;         /* to a column of the table appended to */
    Target target;
    bool takes_any_value;   /* SQLite never converts values stored in it */
    size_t cleared_markers; /* in the rows that the table had */

    ColumnCounts counts; /* example indexes are line numbers */
    double sum;
    NumberAt first, last; /* candidates for a total */
    ColumnType type;

    /* A second pass is needed only if these change. */
    CsvType storage;
    ValueFormat value_format;
} CsvColumn;

typedef struct {
    sqlite3 *db;
    const CsvSettings *settings;
    Arena *arena;
    Layout layout;
    CsvColumn *columns, *columns_end;
    size_t column_count, max_columns;
    const Rows *existing_columns; /* name and Target of each, for an append; else NULL */
    sqlite3_stmt *insert_row, *insert_batch;
    size_t batch_size; /* row count of `insert_batch` */
} CsvTable;

/* Sets `type`, `storage` and `value_format` of each column. Returns whether any `storage` or
 * `value_format` changed. */
bool infer_column_types(CsvTable *table);

/* Counts the values that would lose digits if `column` were stored as numbers. */
OccurrenceCount count_lossy_numbers(const CsvColumn *column);

/* Adds notes on the inferred types (column_notes.c). Fails if an append would lose digits. */
bool explain_columns(const CsvTable *table, Notes *notes);

static inline bool has_numeric_target(const CsvColumn *column) {
    return column->target == TARGET_NUMBERS || column->target == TARGET_REALS;
}

static inline bool has_numeric_storage(const CsvColumn *column) {
    return column->storage == TYPE_INTEGER || column->storage == TYPE_REAL;
}

static inline bool stores_markers_as_null(const CsvColumn *column) {
    return has_numeric_storage(column) || column->storage == TYPE_DATE ||
           column->target == TARGET_DATES || has_numeric_target(column);
}
