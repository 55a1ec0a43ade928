/* Buffers input lines, and runs each command or SQL statement once it is complete. */
#pragma once

#include "shell/shell.h"

typedef struct {
    Shell *shell;
    const char *name; /* of the file, for messages; or NULL */
    size_t line, first_line;
    sqlite3_str *pending;  /* incomplete SQL, or NULL */
    char closer;           /* closing quote character, * in a comment, or 0 */
    bool is_mid_statement; /* `pending` has a token after its last semicolon */
} Script;

/* Processes the lines of `text`. Stops at the first failure, and records it in the shell's
 * error. */
bool script_feed(Script *script, const char *text);

/* Runs any SQL that lacks only its semicolon. */
bool script_end(Script *script);

void script_discard(Script *script);

/* Runs a file to its end, its first failure or .quit. */
bool script_run_file(Shell *shell, FILE *file, const char *name);

/* Runs `statement` and writes its rows. If `colour_column` is not negative, the integer in that
 * column selects each row's colour. */
bool write_statement(Shell *shell, sqlite3_stmt *statement, int colour_column);
