#include "results/origin.h"

#include "util/tokens.h"

/* The target and options come from the model, which is what cv_predict checks. */
static const Rows *read_arguments(const SearchResults *results) {
    return results_query(results, "SELECT json_extract(model, '$.search.target') AS target, "
                                  "json_extract(model, '$.search.options') AS options, "
                                  "json_extract(model, '$.search.options.where') NOT NULL "
                                  "AS has_where FROM search WHERE best");
}

/* Returns SQL to follow FROM. Leaves `table->sql` NULL unless the source is a table. As in the
 * search, no index may change the order of the rows. */
static const char *format_source_sql(const SearchResults *results, sqlite3 *db, NamedTable *table) {
    Arena *arena = results->scratch;
    const Rows *arguments = read_arguments(results);
    const char *source = rows_get_text(results->best, 0, "source");
    const Token *tokens = tokenize(source, arena);
    if (!tokens || !relation_lookup(db, source, table, arena)) {
        return nullptr;
    }
    const char *from = table->sql ? sql_format(arena, "%s NOT INDEXED", table->sql)
                                  : sql_format(arena, "(%s)", get_statement_text(tokens, arena));
    if (!rows_get_flag(arguments, 0, "has_where")) {
        return from;
    }
    return sql_format(arena,
                      "(SELECT * FROM %s LIMIT -1 OFFSET 0) "
                      "WHERE kfold_position(0) IN (SELECT position FROM kfold_where(%Q, %Q))",
                      from, source, rows_get_text(arguments, 0, "options"));
}

/* Stores each column's name and digest as the table `name` of the results. */
static void store_digests(const SearchResults *results, const char *name, sqlite3 *db,
                          const NamedTable *table, const char *rows) {
    sqlite3_str *list = sqlite3_str_new(nullptr);
    for (size_t i = 0; i < table->count; i++) {
        sqlite3_str_appendf(list, "%skfold_digest(\"%w\")", i ? ", " : "", table->names[i]);
    }
    const Rows *digests = rows_query(db, results->scratch, "SELECT %s FROM %s",
                                     sql_finish(list, results->scratch), rows);
    results_query(results, "DROP TABLE IF EXISTS main.%s", name);
    results_query(results, "CREATE TABLE %s(name, digest)", name);
    for (size_t i = 0; digests && i < table->count; i++) {
        results_query(results, "INSERT INTO %s VALUES (%Q, %Q)", name, table->names[i],
                      datum_as_text(digests->cells[i]));
    }
}

bool origin_add_digests(const SearchResults *results, sqlite3 *db) {
    NamedTable table;
    /* A saved search retains the digests of the rows that it read, if it has any. */
    const char *rows = results->is_saved ? nullptr : format_source_sql(results, db, &table);
    if (rows && table.sql) {
        store_digests(results, "digests", db, &table, rows);
    }
    return results_ok(results);
}

/* Returns how the source differs from the saved search's, or "" if it does not. */
static const char *describe_change(const SearchResults *results, sqlite3 *db,
                                   const NamedTable *table, const char *rows,
                                   const char *folds_call) {
    Arena *arena = results->scratch;
    double row_count = rows_get_number(results->best, 0, "n");
    const Rows *sample = results_query(results, "SELECT json_group_array(position || ':' || fold) "
                                                "AS folds, count(*) AS n FROM splits "
                                                "WHERE repeat = 1");
    const Rows *current = rows_query(db, arena,
                                     "SELECT count(*) AS n, total(position || ':' || fold IN "
                                     "(SELECT value FROM json_each(%Q))) AS unchanged "
                                     "FROM %s WHERE repeat = 1",
                                     rows_get_text(sample, 0, "folds"), folds_call);
    if (rows_get_number(current, 0, "n") != row_count) {
        return sql_format(arena, "gives %.0f rows, not %.0f", rows_get_number(current, 0, "n"),
                          row_count);
    }
    if (rows_get_number(current, 0, "unchanged") != rows_get_number(sample, 0, "n")) {
        return "its rows fall into other folds";
    }
    if (!results_has_rows(results, "digests")) {
        return "";
    }
    store_digests(results, "current_digests", db, table, rows);
    return results_query_text(results, "SELECT 'its column \"' || name || '\" is not as it was' "
                                       "FROM digests WHERE (lower(name), digest) NOT IN "
                                       "(SELECT lower(name), digest FROM current_digests)");
}

/* A saved search is untrusted, so its source must be a table, and the SQL in its target and
 * condition must pass the check that cv_predict makes. */
const char *origin_format_folds_sql(const SearchResults *results, sqlite3 *db) {
    Arena *arena = results->scratch;
    NamedTable table;
    const Rows *best = results->best, *arguments = read_arguments(results);
    const char *source = rows_get_text(best, 0, "source"),
               *rows = format_source_sql(results, db, &table);
    const char *folds_call =
        sql_format(arena, "cv_folds(%Q, %Q, %s, %Q)", source, rows_get_text(arguments, 0, "target"),
                   rows_get_text(best, 0, "folds_sql"), rows_get_text(arguments, 0, "options"));
    if (rows && results->is_saved && !table.sql) {
        (void)FAIL(arena->error,
                   "the kept search's source, \"%s\", is not a table here; if it is a query that "
                   "you trust, pass the call instead",
                   FORMAT_EXCERPT(source));
    } else if (results->is_saved && sql_run(db, arena, "SELECT 1 FROM cv_predict(%Q, %Q) LIMIT 1",
                                            rows_get_text(best, 0, "model"), source)) {
        const char *change = describe_change(results, db, &table, rows, folds_call);
        if (change && *change) {
            (void)FAIL(arena->error,
                       "\"%s\" has changed since the search was kept, and %s; pass the call "
                       "to see its folds as they are now",
                       FORMAT_EXCERPT(source), change);
        }
    }
    return sql_format(arena,
                      "WITH kfold_folds AS MATERIALIZED (SELECT position, fold FROM %s LIMIT %.0f) "
                      "SELECT kfold_folds.fold, kfold_rows.* "
                      "FROM (SELECT row_number() OVER () AS \"row\", * FROM %s) kfold_rows "
                      "CROSS JOIN kfold_folds ON kfold_folds.position = kfold_rows.\"row\"",
                      folds_call, rows_get_number(best, 0, "n"), rows);
}
