/* Reconstructs the SQL for a search's source rows and folds from its results. */
#pragma once

#include "results/search_results.h"

/* Returns a query of the source's rows, each after its fold and its row number. For a saved search,
 * records an error unless the source is a table and is unchanged. */
const char *origin_format_folds_sql(const SearchResults *results, sqlite3 *db);

/* Adds the table `digests` before the results are saved, if the source is a table. */
bool origin_add_digests(const SearchResults *results, sqlite3 *db);
