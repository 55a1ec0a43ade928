/* .help: the index of commands and functions, and the page for each. */
#include <string.h>

#include "commands/command.h"
#include "commands/functions.h"

constexpr int NAME_WIDTH = 22;

static const char ABOUT_SEARCH[] =
    "A SEARCH is a call such as cv_ridge('seals', 'age') or cv_compare('seals', 'age'), "
    "or a table made by .keep. Without one, the latest search is used.";

static const char SEARCH_ARGUMENTS_HELP[] =
    "source   a table's name or a SELECT, in single quotes\n"
    "target   a column, or an expression such as 'ln(price)'\n"
    "folds    10; 0.25 to hold out a quarter; 'loo'; a column's name; or JSON with\n"
    "         k, test, repeats, group, stratify, time, gap, column, test_value,\n"
    "         copies, train_missing, independent\n"
    "grid     a number, grid_log(...), JSON of parameters, or a table of points\n"
    "options  JSON with features, exclude, where, categorical, missing, weights, key,\n"
    "         seed, metric, standardize, threads, memory_mb; and for the learners\n"
    "         that have them, kernel, loss, exposure, positive\n"
    "NULL gives an argument its default.";

static const char *const DETAILS[][2] = {
    {"cv_compare",
     "learners  a JSON array of names such as \"ridge\", or of objects with learner and\n"
     "          any of name, grid and options; by default, those that suit the target\n"
     "          and \"ensemble\", a weighted average of the others\n"
     "A candidate's own options are features, exclude, standardize, metric, kernel,\n"
     "splits, loss and exposure. Other arguments are a search's; see .help cv_ridge.\n"
     "If a row's gap_lo is above 0, the best row is clearly better."},
    {"cv_importance",
     "importance is the rise in held-out loss when the column's values are drawn at\n"
     "random. The folds and options are by default those of the model's search."},
    {"cv_thresholds",
     "A held-out row is flagged if its probability of the positive class is above\n"
     "threshold. With three or more classes, the option positive must name one.\n"
     "The folds and other options are by default those of the model's search."},
    {"model_predict",
     "options  JSON with key, where, decimal, dates, positive, and\n"
     "         interval   the share of rows that should fall between the hidden\n"
     "                    columns predicted_low and predicted_high; 0.9\n"
     "         threshold  of two classes, the probability above which class is the\n"
     "                    positive one; 0.5"}};

static const char *find_details(const FunctionHelp *function) {
    for (size_t i = 0; i < sizeof DETAILS / sizeof *DETAILS; i++) {
        if (names_equal(function->name, DETAILS[i][0])) {
            return DETAILS[i][1];
        }
    }
    return strstr(function->arguments, "folds") ? SEARCH_ARGUMENTS_HELP : nullptr;
}

static void write_entry(const Output *output, const char *dot, const char *name,
                        const char *summary) {
    put_format(output->file, "  %s%-*s", dot, NAME_WIDTH - 2 - (int)strlen(dot), name);
    put_wrapped(output->file, summary, NAME_WIDTH, output_get_width(output));
}

static void write_index(const Output *output, const FunctionHelp *functions) {
    put(output->file, "Commands\n");
    for (const Command *const *command = COMMANDS; *command; command++) {
        write_entry(output, ".", (*command)->name, (*command)->summary);
    }
    put(output->file, "\nSQL functions\n");
    for (const FunctionHelp *function = functions; function->name; function++) {
        write_entry(output, "", function->name, function->summary);
    }
    put(output->file, "\n");
    put_wrapped(output->file,
                "Type .help and a name for its usage and an example. SQL ends with a semicolon.", 0,
                output_get_width(output));
}

static void write_topic(const Output *output, const char *usage, const char *summary,
                        const char *details, const char *example) {
    put_format(output->file, "%s.\n", summary);
    if (details) {
        put_format(output->file, "\n%s\n", details);
    }
    if (strstr(usage, "SEARCH")) {
        put(output->file, "\n");
        put_wrapped(output->file, ABOUT_SEARCH, 0, output_get_width(output));
    }
    put_format(output->file, "\nExample:\n  %s\n", example);
}

static bool show_help(Shell *shell, const Arguments *arguments) {
    const Output *output = &shell->output;
    const char *name = arguments->words[0];
    const FunctionHelp *functions = list_functions(shell->db, &shell->arena);
    if (!functions) {
        return false;
    }
    if (!name) {
        write_index(output, functions);
        return true;
    }
    name += *name == '.';
    const Command *command = find_command(name, strlen(name));
    if (command) {
        put_format(output->file, ".%s %s\n", command->name, command->usage);
        write_topic(output, command->usage, command->summary, command->details, command->example);
        return true;
    }
    Suggester topics = {.unknown = name};
    for (const FunctionHelp *function = functions; function->name; function++) {
        if (equals_ignoring_case(name, strcspn(name, "("), function->name)) {
            put_format(output->file, "%s(%s)\n", function->name, function->arguments);
            write_topic(output, "", function->summary, find_details(function), function->example);
            return true;
        }
        suggester_add(&topics, function->name);
    }
    for (const Command *const *other = COMMANDS; *other; other++) {
        suggester_add(&topics, (*other)->name);
    }
    return FAIL(&shell->error, "there is no help on \"%s\"; %s", FORMAT_EXCERPT(name),
                suggester_format_advice(&topics, "topics").text);
}

const Command HELP = {.name = "help",
                      .usage = "[COMMAND or FUNCTION]",
                      .summary = "List the commands and functions, or explain one",
                      .example = ".help cv_ridge",
                      .max_words = 1,
                      .run = show_help};
