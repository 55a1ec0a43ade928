/* .folds: a search's source, row by row, with the fold of each. */
#include "commands/command.h"
#include "commands/script.h"
#include "results/origin.h"
#include "view/activity.h"

static bool list_folds(Shell *shell, const Arguments *arguments) {
    SearchResults *results = &shell->results;
    if (!results_load(results, shell->db, arguments->words[0], PART_BASIC)) {
        return false;
    }
    sqlite3_stmt *statement =
        sql_prepare(shell->db, &shell->arena, "%s%s", origin_format_folds_sql(results, shell->db),
                    get_flag(arguments, "--sort") ? " ORDER BY 1, 2" : "");
    if (statement && results->is_saved && !results_has_rows(results, "digests")) {
        activity_hide();
        put(stderr,
            "This search was kept without digests, so its source's values may have changed.\n");
    }
    return statement && write_statement(shell, statement, 0);
}

const Command FOLDS_COMMAND = {.name = "folds",
                               .usage = "[SEARCH] [--sort]",
                               .summary = "List the rows with their fold; --sort orders them by it",
                               .details =
                                   "With repeats, it shows the first. Fold 0 is never tested.",
                               .example = ".folds cv_ridge('seals', 'age', 5) --sort",
                               .max_words = 1,
                               .flags = "--sort",
                               .run = list_folds};
