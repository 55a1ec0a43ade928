/* The report's non-technical conclusions. */
#pragma once

#include "results/search_results.h"

/* Adds escaped sentences that state the target and compare the error with the baseline's. */
void findings_add_answer(const SearchResults *results, Notes *sentences);

/* The next two return no rows for the other kind of target. */

const Rows *findings_query_largest_errors(const SearchResults *results);

/* Returns the confusion matrix or, for many classes, the most frequent misclassifications. */
const Rows *findings_query_confusion(const SearchResults *results);
