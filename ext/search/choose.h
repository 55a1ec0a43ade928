/* Selects a search's best point, and the simplest within one standard error. */
#pragma once

#include "search/search.h"

/* Fails if no point has finite scores. */
bool choose_points(Search *search, size_t selection_column, Error *error);

/* Refits the best point, and fails if it has no model. The choice never depends on a refit, since
 * only some queries make one. */
bool require_best_model(Search *search, Error *error);

/* A prediction on the log scale can overflow one metric and leave another finite. */
bool has_overflow(const Search *search, size_t point);
