#include "shell/file_checks.h"

#include <string.h>

#include "shell/files.h"
#include "sql/rows.h"
#include "system/system.h"

/* Stored by name, because an editor that saves a file may give it a new inode. */
struct InputFile {
    const InputFile *next;
    char path[];
};

static const char *const SUFFIXES[] = {"", "-journal", "-wal", "-shm"};

bool check_not_open_database(Shell *shell, const char *path) {
    const Rows *databases = rows_query(shell->db, &shell->arena, "PRAGMA database_list");
    for (size_t row = 0; databases && row < databases->count; row++) {
        const char *database = rows_get_text(databases, row, "file");
        for (size_t i = 0; *database && i < COUNT_OF(SUFFIXES); i++) {
            const char *part = arena_format(&shell->arena, "%s%s", database, SUFFIXES[i]);
            if (!part || is_same_file(path, part)) {
                return FAIL(&shell->error, "%s is %sa database that is open; name another file",
                            path, i > 0 ? "part of " : "");
            }
        }
    }
    return databases != nullptr;
}

static bool check_not_open(Shell *shell, const char *path) {
    const OutputFile *output = &shell->redirection.file;
    if (output->stream && is_same_file(path, output->path)) {
        return FAIL(&shell->error, "results are being sent to %s; end that first, with .output",
                    path);
    }
    return check_not_open_database(shell, path);
}

bool check_text_input(Shell *shell, const char *path) {
    return check_not_open(shell, path) &&
           (!is_database_file(path) ||
            FAIL(&shell->error, "%s is a database; use .open or ATTACH", path));
}

/* Even a database that nobody has open may have committed rows in its -wal file. */
static bool check_not_journal(Shell *shell, const char *path) {
    const char *suffix = strrchr(path, '-');
    for (size_t i = 1; suffix && i < COUNT_OF(SUFFIXES); i++) {
        if (strcmp(suffix, SUFFIXES[i]) == 0) {
            const char *database = arena_text(&shell->arena, path, (size_t)(suffix - path));
            return database &&
                   (!is_database_file(database) ||
                    FAIL(&shell->error, "%s is part of a database; name another file", path));
        }
    }
    return true;
}

bool check_database_output(Shell *shell, const char *path) {
    for (const InputFile *file = shell->inputs; file; file = file->next) {
        if (is_same_file(path, file->path)) {
            return FAIL(&shell->error,
                        "%s is an input of this run, and would be overwritten; name another file",
                        path);
        }
    }
    return check_not_open(shell, path) && check_not_journal(shell, path);
}

bool check_text_output(Shell *shell, const char *path) {
    return check_database_output(shell, path) &&
           (!is_database_file(path) ||
            FAIL(&shell->error, "%s is a database, and would be overwritten; name another file",
                 path));
}

bool register_input_file(Shell *shell, const char *path) {
    char resolved[PATH_BYTES];
    if (!resolve_path(path, resolved)) {
        return true; /* a pipe, which has no name */
    }
    size_t size = strlen(resolved) + 1;
    InputFile *file = arena_allocate(&shell->run_arena, 1, sizeof *file + size);
    if (file) {
        memcpy(file->path, resolved, size);
        file->next = shell->inputs;
        shell->inputs = file;
    }
    return file != nullptr;
}
