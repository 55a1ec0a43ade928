/* The shell's state: its database, its output and the current error. */
#pragma once

#include "results/search_results.h"
#include "shell/output_file.h"
#include "view/output.h"

/* Timeout for another connection's lock. */
constexpr int BUSY_TIMEOUT_MS = 2000;

typedef struct InputFile InputFile;

typedef struct {
    OutputFile file; /* closed while results go to standard output */
    bool has_failed; /* an interactive line failed since `file` was opened */
} Redirection;

typedef struct {
    sqlite3 *db;
    Output output;
    Redirection redirection;
    const InputFile *inputs;
    bool times, has_quit;
    size_t read_depth;
    SearchResults results; /* cache of the most recently loaded search */
    Error error;
    Arena arena;     /* freed after each statement or command */
    Arena run_arena; /* freed at exit */
} Shell;

void shell_init(Shell *shell);

/* Ends any redirection as redirection_end does. */
bool shell_close(Shell *shell, bool has_succeeded);

/* Replaces the current database with `path`. On failure the current one stays open. */
bool shell_open(Shell *shell, const char *path, bool is_read_only);

/* Prints the error to standard error, and clears it. */
void shell_report_error(Shell *shell);
