/* The summary of a search, for the terminal or a report. All text is escaped (view/visible.h). */
#pragma once

#include "results/search_results.h"

constexpr int MAX_FACTS = 9;

typedef struct {
    const char *label, *text;
} Fact;

typedef struct {
    const char *title;
    const char *headline; /* the error to expect on new rows, or NULL */
    Fact facts[MAX_FACTS];
    size_t fact_count;
    Notes conclusion; /* of a comparison */
    /* The best point, the one-SE point and the baseline; or the candidates; or NULL. */
    const Rows *points;
    const char *points_note;
    const Rows *coefficients; /* the largest; NULL if the model has none */
    Notes notes;              /* the lines of search_notes */
} Summary;

bool summarise_search(const SearchResults *results, Summary *summary);

/* Summarises the column `model` of `table`, on the best row if there are several. Does not read the
 * model's source. */
bool summarise_model(sqlite3 *db, const NamedTable *table, Summary *summary, Arena *arena);

bool has_coefficients(const SearchResults *results);

/* Such as "age in seals". */
const char *describe_subject(const SearchResults *results);

/* Such as "10 folds, at random (seed 7)". */
const char *describe_split(const SearchResults *results);

/* Formats the hyperparameters of the row where the column `flag` is true, as in "lambda 24.77". */
const char *describe_point(const SearchResults *results, const char *flag);
