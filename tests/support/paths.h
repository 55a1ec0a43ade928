/* Detects whether a table was read from its pages or through SQL, by tracing statements. */
#pragma once

#include <sqlite3.h>

/* From now on, *scans counts the tables that SQL reads for searches on the connection. */
void count_sql_scans(sqlite3 *connection, int *scans);

/* If `is_forced`, an authorizer denies kfold the metadata needed to decode records. */
void force_sql(sqlite3 *connection, bool is_forced);

/* Reopens `db` on a new file, and returns its path. */
const char *use_database_file();
