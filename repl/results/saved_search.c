/* A saved search is the table `search`, or `candidates`, with one more column, `kept`, which on the
 * best row holds the results' other tables as JSON. docs/repl.md describes the format. */
#include <stdlib.h>

#include "results/search_results.h"
#include "util/numeric.h"

constexpr int SAVED_SEARCH_FORMAT = 1;

/* Those after the required ones may be absent. */
static const char *const PARTS[] = {"about",     "columns",    "fit",       "splits",
                                    "digests",   "misses",     "timeline",  "units",
                                    "confusion", "importance", "thresholds"};
constexpr int REQUIRED_PARTS = 4;

static const char *get_main_table(const SearchResults *results) {
    return results->is_comparison ? "candidates" : "search";
}

bool results_save(const SearchResults *results, sqlite3 *db, const char *table) {
    Arena *arena = results->scratch;
    json_t *details = json_pack("{si}", "format", SAVED_SEARCH_FORMAT);
    for (size_t i = 0; i < COUNT_OF(PARTS); i++) {
        const Rows *rows = results_query(results, "SELECT * FROM %s", PARTS[i]);
        if (i < REQUIRED_PARTS || rows->count > 0) {
            details = json_add_member(details, PARTS[i], rows_to_json(rows));
        }
    }
    const char *text = json_adopt(arena, details)
                           ? arena_adopt(arena, json_to_text(details, nullptr), free)
                           : nullptr;
    const Rows *rows =
        results_query(results, "SELECT *, CASE WHEN best THEN %Q END AS kept FROM %s", text,
                      get_main_table(results));
    return results_ok(results) && rows_store(rows, db, table, arena);
}

bool is_saved_search(const NamedTable *table) {
    static const char *const names[] = {"kept", "best", "params", "model", "scores"};
    bool has_all = relation_has_column(table, "at_edge") || relation_has_column(table, "gap_lo");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        has_all &= relation_has_column(table, names[i]);
    }
    return has_all;
}

static bool find_saved(sqlite3 *db, const char *table, NamedTable *relation, Arena *arena) {
    if (!relation_find(db, table, relation, arena)) {
        error_prefix(
            arena->error,
            "a search is a call such as cv_ridge('seals', 'age') or a table made by .keep, but ");
        return false;
    }
    return is_saved_search(relation) || FAIL(arena->error,
                                             "the table \"%s\" was not made by .keep; "
                                             "give a call such as cv_ridge('%s', 'target')",
                                             FORMAT_EXCERPT(table), FORMAT_EXCERPT(table));
}

/* Stores the tables in the JSON `text`. Returns false if it is invalid. */
static bool read_details(const SearchResults *results, const char *table, const char *text) {
    Arena *arena = results->scratch;
    const json_t *details = *text ? json_parse(arena, text, "the column kept", nullptr) : nullptr;
    double format = json_number_value(json_object_get(details, "format"));
    if (format > SAVED_SEARCH_FORMAT) {
        return FAIL(arena->error, "\"%s\" was kept in format %g by a later kfold; upgrade kfold",
                    FORMAT_EXCERPT(table), format);
    }
    bool ok = format == SAVED_SEARCH_FORMAT;
    for (size_t i = 0; ok && i < COUNT_OF(PARTS); i++) {
        const json_t *part = json_object_get(details, PARTS[i]);
        if (i < REQUIRED_PARTS || part) {
            const Rows *rows = rows_from_json(part, arena);
            ok = rows && rows->width > 0 && rows_store(rows, results->work, PARTS[i], arena);
        }
    }
    return ok;
}

bool results_read_saved(SearchResults *results, sqlite3 *db, const char *table) {
    NamedTable relation;
    if (!find_saved(db, table, &relation, results->scratch)) {
        return false;
    }
    results->parts = PART_ALL;
    results->is_saved = true;
    results->is_comparison = relation_has_column(&relation, "gap_lo");
    const char *main_table = get_main_table(results);
    results_copy(results, db, main_table, "SELECT * FROM %s", relation.sql);
    const Rows *details = results_query(results, "SELECT max(kept) AS kept FROM %s", main_table);
    results_query(results, "ALTER TABLE %s DROP COLUMN kept", main_table);
    return read_details(results, table, rows_get_text(details, 0, "kept")) ||
           FAIL(results->arena.error,
                "the kept search \"%s\" is damaged, or has lost its best row; keep it again",
                FORMAT_EXCERPT(table));
}
