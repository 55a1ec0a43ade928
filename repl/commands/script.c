#include "commands/script.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "commands/command.h"
#include "shell/redirection.h"
#include "sql/hint.h"
#include "system/system.h"
#include "util/platform.h"
#include "view/activity.h"
#include "view/table.h"

constexpr int PAGE_ROWS = 1000;

static const Colour *colour_rows(const Rows *rows, int column, Arena *arena) {
    Colour *colours = column < 0 ? nullptr : NEW(arena, Colour, rows->count);
    for (size_t row = 0; colours && row < rows->count; row++) {
        double number = datum_as_number(rows_get_cell(rows, row, (size_t)column));
        colours[row] = number >= 1 ? (Colour)((size_t)(number - 1) % COLOUR_COUNT) : GREY;
    }
    return colours;
}

bool write_statement(Shell *shell, sqlite3_stmt *statement, int colour_column) {
    bool ok = true;
    for (Page page = {.is_first = true}; ok && !page.is_last; page.is_first = false) {
        Arena arena = {.error = &shell->error};
        const Rows *rows = rows_fetch(statement, PAGE_ROWS, &arena);
        activity_hide();
        if (rows) {
            page.is_last = rows->count < PAGE_ROWS;
            page.colours = colour_rows(rows, colour_column, &arena);
        }
        ok = rows && write_rows(&shell->output, rows, page, &arena) &&
             output_flush(&shell->output, &shell->error) &&
             (page.is_last || activity_advance(-1) || FAIL_INTERRUPTED(&shell->error));
        arena_free(&arena);
    }
    return ok;
}

static void report_time(const Shell *shell, double started) {
    if (shell->times) {
        put_format(stdout, "Run Time: real %.3f\n", get_monotonic_time() - started);
    }
}

static bool run_sql(Shell *shell, const char *sql) {
    bool ok = true;
    while (ok && *sql) {
        double started = get_monotonic_time();
        sqlite3_stmt *statement;
        activity_begin();
        const char *start = sql;
        if (sqlite3_prepare_v2(shell->db, start, -1, &statement, &sql) != SQLITE_OK) {
            (void)sql_record_error(shell->db, &shell->error);
            add_quoting_hint(start, &shell->error);
            return false;
        }
        if (statement) {
            /* Any statement but a query, even a ROLLBACK, may change a search's result. */
            bool writes = !sqlite3_stmt_readonly(statement);
            bool is_control = !writes && sqlite3_column_count(statement) == 0; /* as ATTACH is */
            if (writes || is_control) {
                results_clear(&shell->results);
            }
            bool may_name_file =
                is_control || sqlite3_strlike("%VACUUM%", sqlite3_sql(statement), 0) == 0;
            ok = write_statement(shell, statement, -1) &&
                 (!may_name_file || redirection_check(shell));
            (void)sqlite3_finalize(statement);
            report_time(shell, started);
        }
    }
    return ok;
}

static bool run_dot_line(Shell *shell, const char *line) {
    double started = get_monotonic_time();
    bool timed_before = shell->times;
    bool ok = command_run(shell, line) && redirection_check(shell) &&
              output_flush(&shell->output, &shell->error);
    activity_hide();
    if (timed_before) {
        report_time(shell, started);
    }
    return ok;
}

/* Each statement or command gets a fresh arena; an enclosing .read's is saved meanwhile. */
static bool run_complete_input(Script *script, const char *text, bool is_command) {
    Shell *shell = script->shell;
    Arena outer = shell->arena;
    shell->arena = (Arena){.error = &shell->error};
    activity_begin();
    bool ok = activity_advance(-1) ? (is_command ? run_dot_line : run_sql)(shell, text)
                                   : FAIL_INTERRUPTED(&shell->error);
    arena_free(&shell->arena);
    shell->arena = outer;
    if (!ok && script->name) {
        error_prefix(&shell->error, "%s, near line %zu: ", script->name, script->first_line);
    }
    return ok;
}

void script_discard(Script *script) {
    sqlite3_free(sqlite3_str_finish(script->pending));
    script->pending = nullptr;
    script->closer = 0;
    script->is_mid_statement = false;
}

bool script_end(Script *script) {
    if (!script->pending) {
        return true;
    }
    const char *sql = sqlite3_str_value(script->pending);
    bool ok = sqlite3_str_errcode(script->pending) == SQLITE_OK
                  ? run_complete_input(script, sql, false)
                  : FAIL_MEMORY(&script->shell->error);
    script_discard(script);
    return ok;
}

/* Appends a semicolon, so that only spaces and closed comments also count as complete. */
static bool is_complete_sql(const char *sql) {
    char *closed = sqlite3_mprintf(";%s", sql);
    bool is_complete = closed && sqlite3_complete(closed);
    sqlite3_free(closed);
    return is_complete;
}

/* Tracks quotes and comments in a line, so that is_complete_sql, which rescans the whole statement,
 * is called only where the statement could end. */
static void scan_line(Script *script, const char *line, size_t length) {
    for (size_t i = 0; i < length; i++) {
        char current = line[i], next = (char)(i + 1 < length ? line[i + 1] : 0);
        if (script->closer) {
            bool closes = current == script->closer && (current != '*' || next == '/');
            i += closes && current == '*';
            script->closer = (char)(closes ? 0 : script->closer);
        } else if (current == '-' && next == '-') {
            return;
        } else if (current == '/' && next == '*') {
            script->closer = line[++i];
        } else if (!strchr(" \t\r\f", current)) {
            script->closer = (char)(current == '[' ? ']' : strchr("'\"`", current) ? current : 0);
            script->is_mid_statement = current != ';';
        }
    }
}

static bool feed_line(Script *script, const char *line, size_t length) {
    script->line++;
    size_t indent = strspn(line, " \t");
    bool is_first = !script->pending;
    if (is_first) {
        script->first_line = script->line;
        script->pending = sqlite3_str_new(nullptr);
    }
    bool is_command = is_first && line[indent] == '.';
    while (is_command && strchr(" \t\r", line[length - 1])) {
        length--;
    }
    sqlite3_str_appendf(script->pending, "%.*s%s", (int)length, line, is_command ? "" : "\n");
    const char *text = sqlite3_str_value(script->pending);
    if (!text) {
        return script_end(script);
    }
    if (is_command) {
        bool ok = run_complete_input(script, text + indent, true);
        script_discard(script);
        return ok;
    }
    scan_line(script, line, length);
    return script->closer || script->is_mid_statement || !is_complete_sql(text) ||
           script_end(script);
}

bool script_feed(Script *script, const char *text) {
    text += script->line == 0 ? get_bom_length(text) : 0;
    do {
        size_t length = strcspn(text, "\n");
        if (!feed_line(script, text, length)) {
            return false;
        }
        text += length + (text[length] == '\n');
    } while (*text && !script->shell->has_quit);
    return true;
}

bool script_run_file(Shell *shell, FILE *file, const char *name) {
    Script script = {.shell = shell, .name = name};
    char *line = nullptr;
    size_t capacity = 0;
    bool ok = true;
    while (ok && !shell->has_quit && read_whole_line(file, &line, &capacity)) {
        ok = script_feed(&script, line);
    }
    free(line);
    if (ok && ferror(file)) {
        ok = interrupt_is_pending()
                 ? FAIL_INTERRUPTED(&shell->error)
                 : FAIL(&shell->error, "cannot read %s: %s", name, strerror(errno));
    }
    ok = ok && script_end(&script);
    script_discard(&script);
    return ok;
}
