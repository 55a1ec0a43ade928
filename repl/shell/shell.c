#include "shell/shell.h"

#include <string.h>

#include "results/latest.h"
#include "shell/redirection.h"
#include "sql/memory_database.h"
#include "sql/profile.h"
#include "sql/series.h"
#include "sqlite/kfold.h"
#include "view/activity.h"

/* Rows wider than a page scan far slower, so an empty database gets 64 KB pages. page_size = 0 then
 * cancels the request, which any VACUUM would otherwise apply. The query fails if the file is not a
 * database. */
static const char SETUP[] = "PRAGMA page_size = 65536; PRAGMA temp.page_size = 65536; "
                            "PRAGMA page_size = 0; SELECT count(*) FROM sqlite_schema";

void shell_init(Shell *shell) {
    *shell = (Shell){.output = {.mode = MODE_BOX, .has_headers = true}};
    shell->arena.error = shell->run_arena.error = shell->results.arena.error = &shell->error;
    shell->results.scratch = &shell->arena;
    output_attach(&shell->output, stdout);
    activity_init();
    latest_init();
    (void)sqlite3_auto_extension((void (*)())kfold_init_for_shell);
}

static void close_database(Shell *shell) {
    results_clear(&shell->results);
    latest_clear();
    (void)sqlite3_close_v2(shell->db);
}

bool shell_close(Shell *shell, bool has_succeeded) {
    arena_free(&shell->arena);
    arena_free(&shell->run_arena);
    close_database(shell);
    return redirection_end(shell, has_succeeded);
}

bool shell_open(Shell *shell, const char *path, bool is_read_only) {
    int flags = SQLITE_OPEN_NOMUTEX |
                (is_read_only ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    sqlite3 *db = nullptr;
    int status = strcmp(path, ":memory:") == 0 ? memory_database_open(&db, flags)
                                               : sqlite3_open_v2(path, &db, flags, nullptr);
    if (status != SQLITE_OK || profile_register(db) != SQLITE_OK ||
        series_register(db) != SQLITE_OK ||
        sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS) != SQLITE_OK ||
        sqlite3_exec(db, SETUP, nullptr, nullptr, nullptr) != SQLITE_OK) {
        (void)FAIL(&shell->error, "cannot open %s: %s%s", path, sqlite3_errmsg(db),
                   sqlite3_errcode(db) == SQLITE_NOTADB ? "; a CSV file is loaded with .import"
                                                        : "");
        (void)sqlite3_close(db);
        return false;
    }
    close_database(shell);
    shell->db = db;
    activity_watch(db, true);
    return true;
}

void shell_report_error(Shell *shell) {
    Output screen;
    output_attach(&screen, stderr);
    activity_hide();
    put_colour(&screen, RED);
    put(stderr, "Error: ");
    put_colour(&screen, PLAIN);
    put_format(stderr, "%s\n", escape_text(shell->error.message, &shell->arena));
    arena_free(&shell->arena);
    shell->error.kind = ERROR_NONE;
}
