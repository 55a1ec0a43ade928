/* A table or view that a command names. */
#pragma once

#include "sql/rows.h"

typedef struct {
    const char *sql; /* its name, qualified and quoted */
    const char **names;
    size_t count;
} NamedTable;

/* Resolves `name` by the rules for a search's source. Leaves `sql` NULL if there is no such
 * table. */
bool relation_lookup(sqlite3 *db, const char *name, NamedTable *relation, Arena *arena);

/* Like relation_lookup, but fails with a suggestion if the table does not exist. */
bool relation_find(sqlite3 *db, const char *name, NamedTable *relation, Arena *arena);

bool relation_has_column(const NamedTable *relation, const char *column);
