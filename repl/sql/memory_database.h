/* An in-memory database behind a file VFS, so that searches can read its pages in parallel. The
 * pages of ":memory:" are private to SQLite's cache, and its memdb VFS is limited to 2 GB. */
#pragma once

#include <sqlite3.h>

/* As sqlite3_open_v2 of ":memory:". Files that are attached later open as usual. */
int memory_database_open(sqlite3 **db, int flags);
