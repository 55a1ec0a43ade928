/* Decides whether a source's rows can be read from the pages of its database file, and if so says
 * where they are. docs/method.md lists the conditions. SQL reads every other source. */
#pragma once

#include "sqlite/scan.h"

constexpr int MIN_PAGE_SIZE = 512;
constexpr int MAX_PAGE_SIZE = 65536;

constexpr size_t FIELD_ROWID = SIZE_MAX;

/* The location of a scanned column. */
typedef struct {
    size_t field; /* its index in a record, or FIELD_ROWID */
    bool has_real_affinity;
    bool has_default; /* so it is not NULL in a record that ends before it */
} StoredColumn;

typedef struct {
    sqlite3_stmt *lock; /* the file cannot change until this is reset; may be NULL */
    sqlite3_file *file; /* SQLite's own handle, for the calling thread only */
    size_t page_size, max_read_bytes;
    uint64_t page_count, root_page;
    size_t max_value_bytes; /* SQLITE_LIMIT_LENGTH */
    StoredColumn *columns;  /* by column of the scan */
    size_t field_count;     /* up to the last that is requested */
    bool needs_last_field;
} StoredTable;

/* Returns false if the pages are unusable, or after recording an error. The caller must always
 * reset `lock`. */
bool stored_table_open(StoredTable *stored, const Scan *scan);
