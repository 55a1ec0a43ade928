/* .import: parses its options, runs the import, and reports its inferences. */
#include "csv/import.h"

#include <string.h>

#include "commands/command.h"
#include "shell/file_checks.h"
#include "system/system.h"
#include "util/number.h"
#include "util/text.h"
#include "view/activity.h"

static bool read_separator(const char *text, char *separator, Error *error) {
    static const char characters[] = ",;\t\t |";
    size_t choice;
    if (strlen(text) == 1 && (unsigned char)*text < 0x80 && !strchr("\"\r\n", *text)) {
        *separator = *text;
        return true;
    }
    bool is_valid = parse_choice(text, "comma semicolon tab \\t space bar", &choice, error);
    *separator = characters[is_valid ? choice : 0];
    return is_valid;
}

static bool read_flags(const Arguments *arguments, CsvSettings *settings, Error *error) {
    const char *separator = get_flag(arguments, "--sep"),
               *decimal = get_flag(arguments, "--decimal");
    const char *dates = get_flag(arguments, "--dates"), *skip = get_flag(arguments, "--skip");
    size_t mark = 0, order = 0;
    double lines = 0;
    if ((separator && !read_separator(separator, &settings->separator, error)) ||
        (decimal && !parse_choice(decimal, "point comma . ,", &mark, error)) ||
        (dates && !parse_choice(dates, "dmy mdy ymd", &order, error))) {
        return false;
    }
    if (skip && (!number_parse(skip, strlen(skip), &lines) || lines < 0 || lines > INT32_MAX ||
                 lines != (int)lines)) {
        return FAIL(error, "--skip takes the number of lines above the header, not \"%s\"",
                    FORMAT_EXCERPT(skip));
    }
    if (get_flag(arguments, "--append") && get_flag(arguments, "--replace")) {
        return FAIL(error, "pass --append or --replace, not both");
    }
    settings->given.decimal = decimal ? (Decimal)(DECIMAL_POINT + mark % 2) : DECIMAL_UNKNOWN;
    settings->given.order = dates ? (DateOrder)(ORDER_DMY + order) : ORDER_UNKNOWN;
    settings->skip_is_given = skip != nullptr;
    settings->skip = (size_t)lines;
    settings->has_no_header = get_flag(arguments, "--no-header") != nullptr;
    settings->has_no_footer = get_flag(arguments, "--no-footer") != nullptr;
    settings->encoding = get_flag(arguments, "--encoding");
    settings->mode = get_flag(arguments, "--append")    ? TABLE_APPEND
                     : get_flag(arguments, "--replace") ? TABLE_REPLACE
                                                        : TABLE_NEW;
    return true;
}

static const char *get_base_name(const char *path, Arena *arena) {
    const char *name = get_file_name(path), *dot = strrchr(name, '.');
    bool has_extension = dot && dot > name;
    const char *stem = arena_text(arena, name, has_extension ? (size_t)(dot - name) : strlen(name));
    if (stem && has_extension && has_suffix(name, ".gz")) {
        return get_base_name(stem, arena);
    }
    return strcmp(path, "-") == 0 ? "stdin" : stem;
}

/* Messages go to standard error, so that standard output has only results. */
static bool import_file(Shell *shell, const Arguments *arguments) {
    Arena *arena = &shell->arena;
    CsvSettings settings = {.path = arguments->words[0],
                            .table = arguments->count > 1
                                         ? arguments->words[1]
                                         : get_base_name(arguments->words[0], arena)};
    bool is_standard = strcmp(settings.path, "-") == 0;
    const char *file = is_standard ? STANDARD_INPUT_PATH : settings.path;
    if (!settings.table || !read_flags(arguments, &settings, &shell->error) ||
        !check_text_input(shell, file)) {
        return false;
    }
    results_clear(&shell->results);
    if (is_standard && is_terminal(stdin)) {
        activity_disable_bar(); /* it would overwrite the typed input */
    }
    ImportReport report;
    bool is_imported = csv_import(shell->db, &settings, arena, &report);
    activity_watch(shell->db, true);
    activity_hide();
    clearerr(stdin);
    if (is_imported) {
        put_format(stderr, "%s\n", escape_text(report.summary, arena));
        for (size_t i = 0; i < report.notes.count; i++) {
            put_format(stderr, "- %s\n", escape_text(report.notes.texts[i], arena));
        }
    }
    return is_imported && register_input_file(shell, file);
}

const Command IMPORT = {
    .name = "import",
    .usage = "FILE [TABLE] [OPTIONS]",
    .summary = "Load a CSV or TSV file into a typed table; - is standard input",
    .details = "--append, --replace  if the table exists; columns are matched by name\n"
               "--sep SEPARATOR      one character, or comma, semicolon, tab, space or bar\n"
               "--decimal MARK       point or comma\n"
               "--dates ORDER        dmy, mdy or ymd\n"
               "--skip LINES         how many lines stand above the header\n"
               "--no-header          the columns are named c1, c2, ...\n"
               "--no-footer          the last lines are rows, even if they look like notes\n"
               "--encoding NAME      if it is not UTF-8, such as windows-1252\n"
               "--csv                changes nothing; it is what the sqlite3 shell needs",
    .example = ".import data/seals.csv seals --replace",
    .min_words = 1,
    .max_words = 2,
    .flags = "--append --replace --sep= --decimal= --dates= --skip= --no-header --no-footer "
             "--encoding= --csv",
    .takes_path = true,
    .run = import_file,
};
