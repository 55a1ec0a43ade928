/* The kfold program: reads the command line, then runs its arguments, a script or the prompt. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "commands/command.h"
#include "commands/script.h"
#include "prompt/prompt.h"
#include "shell/file_checks.h"
#include "shell/files.h"
#include "system/system.h"
#include "view/activity.h"

constexpr int EXIT_USAGE = 2;
constexpr int EXIT_INTERRUPTED = 130;

static const char USAGE[] =
    "Usage: kfold [DATABASE | FILE.csv] [COMMAND...]\n"
    "Cross-validation and grid search in an SQLite shell.\n"
    "\n"
    "A CSV or TSV file is imported into memory under its base name. Each COMMAND is SQL\n"
    "or a dot command; with none, they are read from standard input. Outside a terminal\n"
    "the first error stops the program. The options of .import, such as --sep ';', may\n"
    "follow the file.\n"
    "\n"
    "  kfold data/seals.csv \".summary cv_ridge('seals', 'age')\"\n"
    "  kfold :memory: .help\n"
    "\n"
    "  --help     show this\n"
    "  --version  show the version\n";

/* So that `kfold .help` does not create a database of that name. */
static bool is_command(const char *argument) {
    size_t length = strcspn(argument, " ");
    return !path_exists(argument) &&
           (*argument == '.' ? find_command(argument + 1, length - 1) != nullptr
                             : argument[length] && sqlite3_keyword_check(argument, (int)length));
}

static bool is_named_as_database(const char *path) {
    return has_suffix(path, ".db") || has_suffix(path, ".sqlite") || has_suffix(path, ".sqlite3") ||
           strcmp(path, ":memory:") == 0;
}

static bool is_delimited_file(const char *path) {
    FileStatus status = get_path_status(path);
    bool has_content = status.kind == FILE_PIPE || (status.kind == FILE_REGULAR && status.size > 0);
    return !is_database_file(path) && !is_named_as_database(path) &&
           (has_content || has_suffix(path, ".csv") || has_suffix(path, ".tsv") ||
            strcmp(path, "-") == 0);
}

/* An SQL comment also starts with two dashes, but is followed by a newline. */
static bool is_option(const char *argument) {
    return strncmp(argument, "--", 2) == 0 && is_letter(argument[2]) && !strchr(argument, '\n');
}

/* Moves the options out of `arguments`, and leaves the commands. */
static bool take_options(char **arguments, Arguments *options, Arena *arena) {
    char **commands = arguments;
    while (*arguments) {
        char *argument = *arguments++;
        if (!is_option(argument)) {
            *commands++ = argument;
            continue;
        }
        if (!add_flag(&IMPORT, argument, options, arena)) {
            return false;
        }
        const char **value = &options->flag_values[options->flag_count - 1];
        if (!*value) {
            *value = *arguments++;
        }
        if (!*value) {
            return FAIL(arena->error, "%s needs a value", argument);
        }
    }
    *commands = nullptr;
    return true;
}

static bool open_file(Shell *shell, const char *path, char **arguments) {
    Arguments import = {.words = {path}, .count = 1};
    if (is_delimited_file(path)) {
        activity_begin();
        return take_options(arguments, &import, &shell->arena) &&
               shell_open(shell, ":memory:", false) && IMPORT.run(shell, &import);
    }
    if (*path && !is_named_as_database(path) && !path_exists(path)) {
        return FAIL(
            &shell->error,
            "cannot open %s: %s; the name of a new database ends in .db, .sqlite or .sqlite3", path,
            strerror(errno));
    }
    for (; *arguments; arguments++) {
        if (is_option(*arguments)) {
            return FAIL(&shell->error,
                        "%s is not a command; options may follow only a file to be imported",
                        FORMAT_EXCERPT(*arguments));
        }
    }
    return shell_open(shell, path, false);
}

static bool run(Shell *shell, char **arguments) {
    const char *path = ":memory:";
    if (*arguments && !is_command(*arguments)) {
        path = *arguments++;
    }
    if (!open_file(shell, path, arguments)) {
        return false;
    }
    if (!*arguments && is_terminal(stdin)) {
        put_format(stdout, "kfold %s, on SQLite %s. Type .help for the commands and functions.\n",
                   KFOLD_VERSION, sqlite3_libversion());
        prompt_run(shell);
        return true;
    }
    if (!*arguments) {
        return register_input_file(shell, STANDARD_INPUT_PATH) &&
               script_run_file(shell, stdin, "standard input");
    }
    for (; *arguments && !shell->has_quit; arguments++) {
        if (path_exists(*arguments) && is_delimited_file(*arguments)) {
            return FAIL(&shell->error,
                        "%s is a file and not a command; pass \".import FILE\" or \".read FILE\"",
                        FORMAT_EXCERPT(*arguments));
        }
        Script script = {.shell = shell};
        if (!script_feed(&script, *arguments) || !script_end(&script)) {
            return false;
        }
    }
    return true;
}

int main(int count, char **arguments) {
    system_init();
    const char *first = count > 1 ? arguments[1] : "";
    if (strcmp(first, "--version") == 0) {
        put_format(stdout, "kfold %s (SQLite %s)\n", KFOLD_VERSION, sqlite3_libversion());
        return EXIT_SUCCESS;
    }
    if (first[0] == '-' && first[1]) {
        bool is_help = strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0;
        put(is_help ? stdout : stderr, USAGE);
        return is_help ? EXIT_SUCCESS : EXIT_USAGE;
    }
    static Shell shell;
    shell_init(&shell);
    bool ok = run(&shell, arguments + 1);
    ok &= shell_close(&shell, ok);
    int status = ok                                      ? EXIT_SUCCESS
                 : shell.error.kind == ERROR_INTERRUPTED ? EXIT_INTERRUPTED
                                                         : EXIT_FAILURE;
    if (!ok) {
        shell_report_error(&shell);
    }
    return status;
}
