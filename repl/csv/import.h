/* Atomic import of a delimited file into a table. */
#pragma once

#include <sqlite3.h>

#include "parse/value_format.h"
#include "util/notes.h"

typedef enum { TABLE_NEW, TABLE_APPEND, TABLE_REPLACE } TableMode;

/* The options of .import. */
typedef struct {
    const char *path; /* "-" for standard input */
    const char *table;
    const char *encoding; /* NULL for UTF-8 */
    size_t skip;          /* lines above the header */
    TableMode mode;
    Conventions given;
    char separator; /* 0 to detect it */
    bool skip_is_given, has_no_header, has_no_footer;
} CsvSettings;

typedef struct {
    const char *summary; /* what was read */
    Notes notes;
} ImportReport;

/* `arena` owns the contents of `report`. Removes the progress handler of `db`. */
bool csv_import(sqlite3 *db, const CsvSettings *settings, Arena *arena, ImportReport *report);
