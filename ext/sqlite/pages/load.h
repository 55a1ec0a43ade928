/* Loads a plain table from the pages of its database file, on all cores. Only this directory
 * bypasses SQL, and it only reads. SQL remains the definition: the table is
 * left exactly as a scan would leave it, and the scan reads whatever cannot be validated. */
#pragma once

#include "data/loader.h"
#include "sqlite/pages/stored_table.h"
#include "sqlite/sql_source.h"

/* The scan's columns are the store's slots, and then the key if it is requested. Sets *rows_read,
 * and returns whether those were all the rows. If not, the call has failed or the scan must read
 * the rest. */
bool load_pages(const StoredTable *stored, const Scan *scan, SqlSource *source, Loader *loader,
                size_t *rows_read);
