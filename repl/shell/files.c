#include "shell/files.h"

#include <sqlite3.h>
#include <string.h>

#include "system/system.h"

/* Closing any descriptor of a file drops all of the process's POSIX locks on it. SQLite keeps its
 * descriptors open while one of its connections has a lock, so the header is read through SQLite.
 * The path is resolved first, so that it is not parsed as a URI. */
bool is_database_file(const char *path) {
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic], resolved[PATH_BYTES];
    sqlite3 *db = nullptr;
    sqlite3_file *file = nullptr;
    bool matches =
        get_path_status(path).kind == FILE_REGULAR && resolve_path(path, resolved) &&
        sqlite3_open_v2(resolved, &db, SQLITE_OPEN_READONLY, nullptr) == SQLITE_OK &&
        sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file) == SQLITE_OK &&
        file->pMethods && file->pMethods->xRead(file, start, sizeof start, 0) == SQLITE_OK &&
        memcmp(start, magic, sizeof magic) == 0;
    (void)sqlite3_close(db);
    return matches;
}

const char *expand_path(const char *path, Arena *arena) {
    const char *home = get_home_directory();
    return home && strncmp(path, "~/", 2) == 0 ? arena_format(arena, "%s%s", home, path + 1) : path;
}
