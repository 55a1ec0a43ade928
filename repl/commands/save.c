/* .save: copies the database with SQLite's backup API. */
#include <string.h>

#include "commands/command.h"
#include "shell/file_checks.h"
#include "system/system.h"
#include "view/activity.h"

constexpr int PAGES_PER_STEP = 64;

/* The copy is one transaction, so a failure or Ctrl-C leaves the target unchanged. */
static int copy_pages(sqlite3 *source, sqlite3 *target) {
    sqlite3_backup *backup = sqlite3_backup_init(target, "main", source, "main");
    if (!backup) {
        return sqlite3_errcode(target);
    }
    int status = SQLITE_OK;
    while (status == SQLITE_OK) {
        double left = (double)sqlite3_backup_remaining(backup) / sqlite3_backup_pagecount(backup);
        status = activity_advance(left > 0 ? 1 - left : -1)
                     ? sqlite3_backup_step(backup, PAGES_PER_STEP)
                     : SQLITE_INTERRUPT;
    }
    (void)sqlite3_backup_finish(backup);
    return status == SQLITE_DONE ? SQLITE_OK : status;
}

/* A backup restarts whenever another connection commits to the source. An unfinished query holds a
 * read transaction, which isolates it from such commits. */
static int copy_snapshot(sqlite3 *source, sqlite3 *target) {
    sqlite3_stmt *reader;
    int status =
        sqlite3_prepare_v2(source, "SELECT count(*) FROM main.sqlite_schema", -1, &reader, nullptr);
    status = status == SQLITE_OK ? sqlite3_step(reader) : status;
    status = status == SQLITE_ROW ? copy_pages(source, target) : status;
    (void)sqlite3_finalize(reader);
    return status;
}

static bool is_in_wal_mode(sqlite3 *db) {
    Error ignored = {};
    Arena arena = {.error = &ignored};
    const Rows *mode = rows_query(db, &arena, "PRAGMA journal_mode");
    bool is_wal = mode && strcmp(rows_get_text(mode, 0, "journal_mode"), "wal") == 0;
    arena_free(&arena);
    return is_wal;
}

/* A database cannot change its page size in WAL mode, and a backup that needs it to reports it as
 * read-only. Only then is that mode left, because no other connection may be open meanwhile. */
static int copy_database(sqlite3 *source, sqlite3 *target) {
    int status = copy_snapshot(source, target);
    if (status != SQLITE_READONLY || !is_in_wal_mode(target)) {
        return status;
    }
    status = sqlite3_exec(target, "PRAGMA journal_mode = DELETE", nullptr, nullptr, nullptr);
    if (status != SQLITE_OK) {
        return status;
    }
    status = copy_snapshot(source, target);
    int restored = sqlite3_exec(target, "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
    return status == SQLITE_OK ? restored : status;
}

static bool fail_to_save(const char *path, int status, Error *error) {
    if (status == SQLITE_INTERRUPT) {
        return FAIL_INTERRUPTED(error);
    }
    const char *advice = status == SQLITE_NOTADB ? "; name another file"
                         : status == SQLITE_BUSY
                             ? "; end any open transaction, and close the programs that use it"
                             : "";
    return FAIL(error, "cannot write %s: %s%s", path, sqlite3_errstr(status), advice);
}

/* SQLite also opens in-memory and temporary databases, which are lost when they are closed. If
 * `path` is a URI, only the open connection knows its file. */
static bool check_target(Shell *shell, sqlite3 *target, const char *path) {
    const char *file = sqlite3_db_filename(target, "main");
    if (get_path_status(file).kind != FILE_REGULAR) {
        return FAIL(&shell->error,
                    "\"%s\" is not a database file on disk, so nothing would be saved; name a "
                    "file, as in .save study.db",
                    path);
    }
    return check_database_output(shell, file);
}

static bool save_database(Shell *shell, const Arguments *arguments) {
    const char *path = arguments->words[0];
    if (!check_database_output(shell, path)) {
        return false;
    }
    sqlite3 *target = nullptr;
    int status = sqlite3_open(path, &target);
    bool is_saved = status == SQLITE_OK ? check_target(shell, target, path)
                                        : fail_to_save(path, status, &shell->error);
    if (is_saved) {
        (void)sqlite3_busy_timeout(target, BUSY_TIMEOUT_MS);
        status = copy_database(shell->db, target);
        is_saved = status == SQLITE_OK || fail_to_save(path, status, &shell->error);
    }
    (void)sqlite3_close(target);
    return is_saved;
}

const Command SAVE = {.name = "save",
                      .usage = "FILE",
                      .summary = "Copy the database to a file, replacing any database there",
                      .example = ".save study.db",
                      .min_words = 1,
                      .max_words = 1,
                      .takes_path = true,
                      .run = save_database};
