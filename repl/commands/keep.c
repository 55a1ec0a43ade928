/* .keep: stores a search as a table, in the format of results/saved_search.c. */
#include <string.h>

#include "commands/command.h"
#include "results/origin.h"
#include "sql/savepoint.h"
#include "view/activity.h"

static bool save_search(Shell *shell, const Arguments *arguments) {
    Arena *arena = &shell->arena;
    const char *table = arguments->words[0];
    bool replaces = get_flag(arguments, "--replace") != nullptr;
    const Rows *found =
        rows_query(shell->db, arena, "SELECT name FROM pragma_table_info(%Q)", table);
    NamedTable existing;
    if (found && found->count > 0 && relation_find(shell->db, table, &existing, arena) &&
        !(replaces && is_saved_search(&existing))) {
        return FAIL(&shell->error, "the table \"%s\" exists; name another%s", FORMAT_EXCERPT(table),
                    is_saved_search(&existing) ? ", or pass --replace"
                                               : ", as only a kept search can be replaced");
    }
    if (strchr(table, '(')) {
        return FAIL(&shell->error, "the table's name comes first, as in .keep my_search %s",
                    FORMAT_EXCERPT(table));
    }
    Savepoint savepoint;
    if (shell->error.kind != ERROR_NONE ||
        !results_load(&shell->results, shell->db, arguments->words[1], PART_ALL) ||
        !origin_add_digests(&shell->results, shell->db) ||
        !savepoint_open(&savepoint, shell->db, arena)) {
        return false;
    }
    /* An interrupted write would roll back the user's transaction too. */
    activity_watch(shell->db, false);
    bool is_stored = sql_run(shell->db, arena, "DROP TABLE IF EXISTS \"%w\"", table) &&
                     results_save(&shell->results, shell->db, table);
    bool is_saved = savepoint_close(&savepoint, is_stored, arena);
    activity_watch(shell->db, true);
    return is_saved;
}

const Command KEEP = {
    .name = "keep",
    .usage = "TABLE [SEARCH] [--replace]",
    .summary = "Store a search as a table, to summarise and plot another day",
    .details = "The table has the hidden columns too, and needs its source only for .folds.",
    .example = ".keep seals_ridge cv_ridge('seals', 'age')",
    .min_words = 1,
    .max_words = 2,
    .flags = "--replace",
    .run = save_search};
