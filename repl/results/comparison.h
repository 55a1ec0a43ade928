/* The results of cv_compare. The best candidate other than the baseline is the selected one. It is
 * the only row of the table `search`, with the column names of its learner's search. */
#pragma once

#include "results/search_results.h"

/* SQL, on a row of `candidates`: its custom name, or else its learner's title. */
#define CANDIDATE_TITLE                                                                            \
    "coalesce((SELECT title FROM cv_learners l "                                                   \
    "WHERE l.learner = candidates.name AND l.learner = candidates.learner), candidates.name)"

/* Returns the selected candidate's options as an SQL literal, with those of `shared` that a model
 * does not store. */
const char *comparison_get_options(const SearchResults *results, const char *shared);

/* Returns SQL for the number of rows used. `arguments` are those of cv_folds. For a moments table,
 * the number is the sum of the fold sizes. */
const char *comparison_get_row_count_sql(const SearchResults *results, const char *arguments);

/* Creates the table `search`, and sets `results->loss`. */
bool comparison_choose(SearchResults *results);

/* Returns the candidates in rank order: candidate, verdict, and the SQL select list `columns`. */
const Rows *comparison_query_candidates(const SearchResults *results, const char *columns);

/* Adds escaped sentences that name the best candidate and compare the others with it. */
void comparison_add_conclusion(const SearchResults *results, Notes *sentences);

/* Returns the ranking metric as escaped text, such as "squared error". */
const char *comparison_describe_metric(const SearchResults *results);
