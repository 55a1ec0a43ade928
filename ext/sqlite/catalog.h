/* Schema lookups for tables and views. */
#pragma once

#include "sqlite/call.h"
#include "util/tokens.h"

typedef struct {
    const char *schema, *name; /* `name` is NULL if none was found */
    bool is_view, is_virtual, has_rowid;
} Relation;

/* Resolves `text` as a name, as schema.name, and as either with SQL's quotes. */
bool catalog_find(Call *call, const char *text, const Token *tokens, Relation *relation);

/* Records a "no such table" error with suggestions. `subject` is the argument's name. */
void catalog_report_unknown(Call *call, const char *text, const char *subject);

/* Returns the ORDER BY terms of a WITHOUT ROWID table's primary key, or NULL on failure. */
const char *catalog_get_key_order(Call *call, const Relation *relation);

typedef struct {
    bool is_key; /* the column is the rowid, or the one column of the primary key */
    bool has_binary_collation;
} ColumnMetadata;

/* A failure is recorded in `call`. */
ColumnMetadata catalog_describe_column(Call *call, const char *schema, const char *table,
                                       const char *column);

/* Steps a schema query, which may be NULL. Returns false at its end, or after recording an error.
 */
bool catalog_has_row(Call *call, sqlite3_stmt *statement);

/* Returns the first value of a query; or NULL, if it has no row or fails. */
const char *catalog_query_text(Call *call, const char *sql, const char *error_context);

typedef enum { AFFINITY_TEXT, AFFINITY_REAL, AFFINITY_OTHER } Affinity;

/* Returns the affinity of a declared `type`, which may be NULL. */
Affinity get_affinity(const char *type);
