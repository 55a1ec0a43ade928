/* Commands in common with the sqlite3 shell. */
#include <errno.h>
#include <string.h>

#include "commands/command.h"
#include "commands/script.h"
#include "shell/file_checks.h"
#include "shell/redirection.h"

constexpr int MAX_READ_DEPTH = 16;

static bool open_database(Shell *shell, const Arguments *arguments) {
    return shell_open(shell, arguments->count ? arguments->words[0] : ":memory:",
                      get_flag(arguments, "--readonly") != nullptr);
}

const Command OPEN = {.name = "open",
                      .usage = "[FILE] [--readonly]",
                      .summary = "Close the database and open another, or a new one in memory",
                      .example = ".open study.db",
                      .max_words = 1,
                      .flags = "--readonly",
                      .takes_path = true,
                      .run = open_database};

static bool write_lines(Shell *shell, const Rows *rows) {
    for (size_t row = 0; rows && row < rows->count; row++) {
        for (const char *text = rows_get_text(rows, row, "text"); *text;) {
            const char *line = consume_line(&text, &shell->arena);
            put_format(shell->output.file, "%s\n",
                       line && !shell->output.is_terminal ? line
                                                          : escape_text(line, &shell->arena));
        }
    }
    return rows && !shell->arena.failed;
}

static const char *get_pattern(const Arguments *arguments) {
    return arguments->count ? arguments->words[0] : "%";
}

static bool list_tables(Shell *shell, const Arguments *arguments) {
    return write_lines(
        shell, rows_query(shell->db, &shell->arena,
                          "SELECT iif(schema = 'main', '', schema || '.') || name AS text FROM "
                          "pragma_table_list WHERE name LIKE %Q AND name NOT LIKE 'sqlite\\_%%' "
                          "ESCAPE '\\' ORDER BY schema <> 'main', schema, name",
                          get_pattern(arguments)));
}

const Command TABLES = {.name = "tables",
                        .usage = "[PATTERN]",
                        .summary = "List the tables and views, or those LIKE a pattern",
                        .example = ".tables",
                        .max_words = 1,
                        .run = list_tables};

static bool show_schema(Shell *shell, const Arguments *arguments) {
    return write_lines(
        shell, rows_query(shell->db, &shell->arena,
                          "SELECT sql || ';' AS text FROM (SELECT * FROM sqlite_schema UNION ALL "
                          "SELECT * FROM sqlite_temp_schema) WHERE tbl_name LIKE %Q",
                          get_pattern(arguments)));
}

const Command SCHEMA = {.name = "schema",
                        .usage = "[PATTERN]",
                        .summary = "Show the CREATE statements",
                        .example = ".schema seals",
                        .max_words = 1,
                        .run = show_schema};

static bool read_script(Shell *shell, const Arguments *arguments) {
    const char *path = arguments->words[0];
    if (shell->read_depth == MAX_READ_DEPTH) {
        return FAIL(&shell->error, ".read is nested %d deep; look for a file that reads itself",
                    MAX_READ_DEPTH);
    }
    if (!check_text_input(shell, path) || !register_input_file(shell, path)) {
        return false;
    }
    FILE *file = fopen(path, "r");
    if (!file) {
        return FAIL(&shell->error, "cannot open %s: %s", path, strerror(errno));
    }
    shell->read_depth++;
    bool ok = script_run_file(shell, file, path);
    shell->read_depth--;
    (void)fclose(file);
    return ok;
}

const Command READ = {.name = "read",
                      .usage = "FILE",
                      .summary = "Run a file of SQL and commands, up to its first error",
                      .example = ".read script.sql",
                      .min_words = 1,
                      .max_words = 1,
                      .takes_path = true,
                      .run = read_script};

static bool read_switch(const Arguments *arguments, bool *is_on, Error *error) {
    size_t choice;
    bool is_valid = parse_choice(arguments->words[0], "off on", &choice, error);
    *is_on = is_valid ? choice : *is_on;
    return is_valid;
}

static bool set_timer(Shell *shell, const Arguments *arguments) {
    return read_switch(arguments, &shell->times, &shell->error);
}

const Command TIMER = {.name = "timer",
                       .usage = "on|off",
                       .summary = "Show the seconds that each statement and command takes",
                       .example = ".timer on",
                       .min_words = 1,
                       .max_words = 1,
                       .choices = "on off",
                       .run = set_timer};

static bool set_headers(Shell *shell, const Arguments *arguments) {
    return read_switch(arguments, &shell->output.has_headers, &shell->error);
}

const Command HEADERS = {.name = "headers",
                         .usage = "on|off",
                         .summary = "Whether csv and list modes start with the names, as at first",
                         .example = ".headers off",
                         .min_words = 1,
                         .max_words = 1,
                         .choices = "on off",
                         .run = set_headers};

static bool set_output(Shell *shell, const Arguments *arguments) {
    const char *path = arguments->count ? arguments->words[0] : "stdout";
    return redirection_end(shell, true) &&
           (strcmp(path, "stdout") == 0 || redirection_begin(shell, path));
}

const Command OUTPUT = {.name = "output",
                        .usage = "[FILE]",
                        .summary = "Send results to a file, or with none back to the screen",
                        .example = ".output results.csv",
                        .max_words = 1,
                        .takes_path = true,
                        .run = set_output};

static bool set_mode(Shell *shell, const Arguments *arguments) {
    static const char *const names[] = {"box", "csv", "json", "markdown", "list"};
    size_t choice = shell->output.mode;
    if (arguments->count == 0) {
        put_format(shell->output.file, "current output mode: %s\n", names[choice]);
    } else if (!parse_choice(arguments->words[0], MODE.choices, &choice, &shell->error)) {
        return false;
    }
    shell->output.mode = (Mode)choice;
    return true;
}

const Command MODE = {.name = "mode",
                      .usage = "box|csv|json|markdown|list",
                      .summary = "Set how results are written; csv and json keep every digit",
                      .example = ".mode csv",
                      .max_words = 1,
                      .choices = "box csv json markdown list",
                      .run = set_mode};

static bool print_text(Shell *shell, const Arguments *arguments) {
    put_format(shell->output.file, "%s\n", escape_text(arguments->words[0], &shell->arena));
    return !shell->arena.failed;
}

const Command PRINT = {.name = "print",
                       .usage = "[TEXT]",
                       .summary = "Write the rest of the line",
                       .example = ".print The best point:",
                       .takes_line = true,
                       .run = print_text};

static bool quit_shell(Shell *shell, const Arguments *) {
    shell->has_quit = true;
    return true;
}

const Command QUIT = {.name = "quit",
                      .usage = "",
                      .summary = "Leave; so do .exit and Ctrl-D",
                      .example = ".quit",
                      .run = quit_shell};
