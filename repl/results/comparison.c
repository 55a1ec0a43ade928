#include "results/comparison.h"

#include "util/numeric.h"
#include "view/visible.h"

#define SELECTED                                                                                   \
    "(SELECT * FROM candidates WHERE model NOT NULL AND learner <> 'baseline' "                    \
    "ORDER BY best DESC, gap LIMIT 1)"

const char *comparison_get_options(const SearchResults *results, const char *shared) {
    const Rows *merged = results_query(
        results,
        "SELECT quote(json_patch((SELECT json_group_object(key, value) FROM json_each(%s) "
        "WHERE lower(key) IN ('threads', 'memory_mb')), json_extract(model, '$.search.options'))) "
        "AS options FROM " SELECTED,
        shared);
    return merged->count ? rows_get_text(merged, 0, "options") : shared;
}

const char *comparison_get_row_count_sql(const SearchResults *results, const char *arguments) {
    const char *count = results_query_text(
        results, "SELECT '' || (SELECT sum(json_extract(value, '$.n')) FROM json_each(scores)) "
                 "FROM " SELECTED " WHERE json_extract(model, '$.search.moments')");
    return *count ? count
                  : sql_format(results->scratch,
                               "(SELECT count(*) FROM cv_folds(%s) WHERE repeat = 1)", arguments);
}

bool comparison_choose(SearchResults *results) {
    Arena *arena = results->scratch;
    const Rows *kind = results_query(
        results, "SELECT json_type(model, '$.classes') NOT NULL AS has_classes FROM " SELECTED);
    if (kind->count == 0) {
        return FAIL(arena->error, "the kept comparison has lost its models; keep it again");
    }
    bool has_classes = rows_get_flag(kind, 0, "has_classes");
    results->loss = has_classes ? "log_loss" : "mse";
    const char *columns = !has_classes
                              ? "c.rmse, c.mae, c.r2"
                              : "c.accuracy, c.auc_mean, b.accuracy AS baseline_accuracy, "
                                "(SELECT " CLASS_LABEL " FROM json_each(c.model, '$.classes') "
                                "WHERE key = iif(json_array_length(c.model, '$.classes') = 2, "
                                "1, json_extract(c.model, '$.positive'))) AS positive";
    return sql_run(results->work, arena,
                   "CREATE TABLE search AS SELECT 1 AS best, NOT c.best AS is_beaten, "
                   "c.name, c.learner, c.params, c.model, c.scores, "
                   "c.search_notes, used_rows AS n, c.loss AS %s, b.loss AS baseline_%s, %s "
                   "FROM about, " SELECTED " c "
                   "LEFT JOIN (SELECT * FROM candidates WHERE learner = 'baseline' LIMIT 1) b",
                   results->loss, results->loss, columns);
}

#define CONCLUSION                                                                                 \
    "CASE WHEN best THEN 'best' WHEN loss IS NULL THEN 'not fitted' "                              \
    "WHEN gap_lo IS NULL THEN 'behind' "                                                           \
    "WHEN gap_lo > 0 THEN 'clearly worse' ELSE 'not clearly worse' END"

const Rows *comparison_query_candidates(const SearchResults *results, const char *columns) {
    return results_query(results,
                         "SELECT " CANDIDATE_TITLE " AS candidate, " CONCLUSION " AS verdict, %s "
                         "FROM candidates ORDER BY rowid",
                         columns);
}

void comparison_add_conclusion(const SearchResults *results, Notes *sentences) {
    static const char *const formats[][2] = {
        {"best", "Of the models tried, %s did best."},
        {"not clearly worse", "Its lead over %s could be chance."},
        {"clearly worse", "It is clearly better than %s."},
        {"behind", "One split cannot show whether its lead over %s is more than chance."}};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        results_add_sentences(
            results, sentences,
            "SELECT printf(%Q, names) FROM (SELECT group_concat(name, separator) AS names FROM "
            "(SELECT "
            "iif(learner IN ('baseline', 'ensemble'), 'the ' || learner, " CANDIDATE_TITLE
            ") AS name, "
            "iif(rowid = max(rowid) OVER (), ' and ', ', ') AS separator FROM candidates "
            "WHERE " CONCLUSION " = %Q ORDER BY rowid)) WHERE names NOT NULL",
            formats[i][1], formats[i][0]);
    }
    /* Where the folds' losses differ greatly, as over time, a consistent lead has a wide interval.
     */
    results_add_sentences(
        results, sentences,
        "SELECT printf('It did beat the baseline in all %%d folds.', folds_lost) FROM candidates "
        "WHERE learner = 'baseline' AND gap_lo <= 0 AND folds_lost >= 5 "
        "AND folds_lost = json_array_length(scores)");
    results_add_sentences(
        results, sentences,
        "SELECT printf('The best single learner is %%s; %%s.', " CANDIDATE_TITLE ", "
        "CASE WHEN NOT is_best THEN 'the ensemble is no better' "
        "WHEN gap_lo > 0 THEN 'the ensemble is clearly better' "
        "ELSE 'the ensemble is not clearly better' END) FROM candidates, "
        "(SELECT best AS is_best FROM candidates WHERE learner = 'ensemble' AND loss NOT NULL) "
        "WHERE learner NOT IN ('baseline', 'ensemble') AND (best OR is_best) "
        "ORDER BY candidates.rowid LIMIT 1");
    results_add_sentences(
        results, sentences,
        "SELECT 'So no model is worth using; the one described here is the nearest, ' "
        "|| " CANDIDATE_TITLE " || '.' FROM search JOIN candidates USING (name, model) "
        "WHERE EXISTS (SELECT 1 FROM candidates WHERE best AND learner = 'baseline') LIMIT 1");
}

const char *comparison_describe_metric(const SearchResults *results) {
    const char *metric = results->ranking_metric;
    return names_equal(metric, "mse")        ? "squared error"
           : names_equal(metric, "log_loss") ? "log loss"
                                             : escape_text(metric, results->scratch);
}
