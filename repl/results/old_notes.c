/* A search saved by kfold 0.1.0 has no search_notes. They are generated on load from its
 * statistics, by the extension's rules. The texts and parameter names here are those of 0.1.0, and
 * must not change. */
#include "results/search_results.h"

void results_add_missing_notes(const SearchResults *results) {
    if (results_has_rows(results, "pragma_table_info('search') WHERE name = 'search_notes'")) {
        return;
    }
    const char *loss = results->loss;
    results_query(results, "ALTER TABLE search ADD COLUMN search_notes");
    /* An edge counts only if the grid could be extended there. */
    results_query(
        results,
        "WITH ranges AS (SELECT key, min(value) AS low, max(value) AS high, min(p.id) AS position, "
        "max(CASE WHEN best THEN value END) AS chosen "
        "FROM search, json_each(params) p GROUP BY key), "
        "edge AS (SELECT key, chosen = low AS is_low FROM ranges WHERE low < high "
        "AND chosen IN (low, high) AND chosen > 0 AND NOT (key = 'l1_ratio' AND chosen = 1) "
        "ORDER BY position LIMIT 1), "
        "dropped(count, lacking) AS (SELECT max(missing), 'target' FROM columns WHERE role = "
        "'target' UNION ALL SELECT rows_with_target - n, 'feature' FROM about, search WHERE best), "
        "notes(text) AS (SELECT count || ' rows were left out for lack of a ' || lacking || '.' "
        "FROM dropped WHERE count > 0 UNION ALL "
        "SELECT printf('The column \"%%s\" was skipped: %%s.', name, note) FROM columns "
        "WHERE role = 'skipped' UNION ALL SELECT nullif(kfold_warnings(%Q, %s, %s_se, baseline_%s, "
        "json_array_length(scores) = 1 AND (SELECT count(DISTINCT params) FROM search) > 1, "
        "edge.key, edge.is_low, "
        "(SELECT name FROM columns WHERE note LIKE '%%only counts the rows%%'), model), '') "
        "FROM search LEFT JOIN edge WHERE best) "
        "UPDATE search SET search_notes = (SELECT group_concat(text, char(10)) FROM notes) "
        "WHERE best",
        loss, loss, loss, loss);
}
