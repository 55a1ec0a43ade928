/* Nested cross-validation: for each outer fold, a search of its training rows selects a point,
 * which is scored on its test rows. */
#pragma once

#include "search/run_search.h"

typedef struct {
    size_t rows; /* tested */
    ParameterSet point;
    double metrics[MAX_METRICS];
    const char *model; /* JSON of the refit on the outer training rows; if requested */
} OuterFold;

/* Returns one result per fold, over all the repeats of `outer`; NULL on failure. `spec` must be set
 * up. `arguments` are stored in each model, and are NULL if no models are requested. */
OuterFold *run_nested_search(const SearchSpec *spec, json_t *arguments, Splitter *outer,
                             Arena *arena);
