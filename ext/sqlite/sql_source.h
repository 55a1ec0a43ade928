/* Opens the `source` argument as a DataSource. This is the only place that chooses between rows and
 * a moments table. Results belong to the call's arena, and are NULL on failure. */
#pragma once

#include "search/run_search.h"
#include "sqlite/scan.h"

/* A DataSource of the rows of a table, view or query. */
typedef struct {
    DataSource base;
    Source source;
    Condition condition;
    bool stores_keys; /* set it before reading, to use sql_source_get_row_id */
    Datum *keys;      /* by stored row; NULL unless a key column is stored */
    size_t key_capacity;
} SqlSource;

/* Finds the source and its target; no row is read yet. Rejects a moments table. */
SqlSource *open_row_source(Call *call, Request *request);

/* The same, but accepts a moments table, which it reads at once. */
DataSource *open_data_source(Call *call, Request *request);

/* Opens, loads and splits the rows for `spec`, which may be NULL after a failure, and sets up its
 * search. */
SqlSource *set_up_row_search(Call *call, SearchSpec *spec, bool stores_keys);

/* Stores a copy of `key` for the row that is about to be appended. */
bool sql_source_store_key(SqlSource *source, Datum key);

/* Returns the `row_id` of a stored row: its key, or else its rowid, or else NULL. */
Datum sql_source_get_row_id(const SqlSource *source, Row row);
