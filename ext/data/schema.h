/* The roles of a table's columns in one search. Searches with different schemas share one table
 * through views, and change neither the table's roles nor each other's. */
#pragma once

#include "data/table.h"

typedef struct Schema Schema;

/* Returns an immutable copy of the current roles, in the table's arena; NULL on failure. */
const Schema *schema_capture(const Table *table);

/* Sets the roles of the table that `schema` was captured from, or of a view of it. */
void schema_apply(const Schema *schema, Table *table);

/* Returns a table with the roles of `schema`, which shares the rows and dictionaries of `table`;
 * NULL on failure. Role inference encodes cells, so it must precede the first view. */
Table *table_create_view(Table *table, const Schema *schema, Arena *arena);
