/* Helpers for the paths that commands take. */
#pragma once

#include "util/arena.h"

/* Returns whether the file has a database header. `path` must not be an open database's -shm
 * file. */
bool is_database_file(const char *path);

/* Returns `path` with a leading ~/ replaced by the home directory, or NULL on failure. */
const char *expand_path(const char *path, Arena *arena);
