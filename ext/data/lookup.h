/* Column lookup by a user-supplied name. */
#pragma once

#include "data/table.h"
#include "util/json.h"

/* Ignores case, and falls back to trimmed names and rowid aliases. NULL if none. */
Column *find_column(const Table *table, const char *name);

/* The same, but an unknown name is an error with advice. `purpose`, such as "for the option
 * weights", may be NULL. A NULL `name` gives NULL and no error. */
Column *require_column(const Table *table, const char *name, const char *purpose);

/* The same for a JSON array of names, or NULL. On failure the list ends early. */
ColumnList require_columns(const Table *table, const json_t *names, const char *purpose);

/* Returns a suffix for an error message if the column names show that the sqlite3 shell misread a
 * file; or "". */
const char *get_import_hint(const Table *table);

/* SQLite's aliases for the rowid. */
constexpr int ROWID_NAME_COUNT = 3;
extern const char *const ROWID_NAMES[ROWID_NAME_COUNT];
