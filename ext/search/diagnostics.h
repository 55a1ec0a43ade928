/* Notes that need the best point to be fitted again. Each has a cheap test that usually rules it
 * out first. The search must have rows. */
#pragma once

#include "search/search.h"
#include "util/notes.h"

/* Names up to 5 rows, if they make over half of the held-out squared error. */
bool note_outliers(const Search *search, Notes *notes);

/* Notes a category or identifier of 20 or more values, if the score is much worse on values that
 * the training rows lack. */
bool note_known_levels(const Search *search, RowList sample, Notes *notes);

/* Sets *names to the features that the best point relies on most, as in `"a" and "b"`, or to NULL
 * if they cannot be found. */
bool name_important_features(const Search *search, Arena *arena, const char **names);
