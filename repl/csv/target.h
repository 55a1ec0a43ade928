/* The table that an import writes to. TYPE_DROPPED columns are omitted from it. */
#pragma once

#include "csv/column.h"

/* Validates `settings->mode` against the schema, and sets `existing_columns` for an append. */
bool check_table(CsvTable *table);

/* Sets each column's `name` and, for an append, its `target`. As in the sqlite3 shell, a blank name
 * becomes ?, and a duplicate gets its position as a suffix. */
bool name_columns(CsvTable *table);

/* Returns whether a stored column other than `excluded`, which may be NULL, is called `name`. */
bool has_column_named(const CsvTable *table, const char *name, const CsvColumn *excluded);

/* Creates the table, and prepares its INSERT statements. An append instead sets existing markers to
 * NULL in each column that gets its first numbers or dates, as one import of all the rows would. */
bool prepare_table(CsvTable *table);

/* Rows to insert. It owns its text, so one thread can insert while another parses. */
typedef struct {
    Arena texts;
    /* Each row is a header, with its line in `integer` and its value count in `length`, followed by
     * its values. Any later columns are NULL. */
    Datum *values;
    size_t value_count, value_capacity, row_count;
} RowBuffer;

/* Inserts the rows and empties the buffer. An error names the first line of the failed
 * statement. */
bool insert_rows(const CsvTable *table, RowBuffer *rows);
