/* A search's results, and all else that summaries and plots need, in a private database. Nothing
 * that shows a search touches its source, so a saved search shows the same when that is gone, and
 * no SQL is ever taken from it.
 *
 *   search      a row per grid point, with the hidden columns
 *   candidates  cv_compare, for a comparison; `search` is then one of them (results/comparison.h)
 *   columns     cv_columns
 *   parameters  name, value_count, best_value, is_log; those that vary come first
 *   metrics     the rows of cv_metrics that `search` has columns for, with the names of the
 *               columns for their metric's se, sd, low, high and baseline
 *
 * docs/repl.md lists the other tables, as the members of a kept search. One that does not apply is
 * empty. */
#pragma once

#include "sql/relation.h"
#include "util/notes.h"

/* The parts that are computed only on request. Without PART_EVERY_POINT, only the best row has
 * `model` and `scores`. A staged learner refits each row separately, so only its best row has the
 * refit's columns. */
typedef enum {
    PART_BASIC = 0,
    PART_EVERY_POINT = 1,
    PART_FIT = 2,
    PART_SPLITS = 4,
    PART_IMPORTANCE = 8,
    PART_THRESHOLDS = 16,
    PART_STATISTICS = 32, /* df, aic, bic and the errors on the training rows */
    PART_ALL = 63
} Parts;

typedef struct {
    Arena arena;
    Arena *scratch;  /* the current command's; owns what the functions on the results return */
    sqlite3 *work;   /* NULL if there are no results */
    const char *key; /* the call with its arguments resolved */
    Parts parts;
    bool is_saved, is_comparison;
    double data_version;

    /* Properties of the learner, from cv_learners. */
    const char *learner_title, *loss, *link;
    bool has_classes, is_staged;

    /* The best row of `search`, with the extra columns that read_best_row defines. */
    const Rows *best;
    size_t class_count;
    const char *positive; /* the class that `predicted` is the probability of, or NULL */
    /* The best row's corrected_loss and corrected_rmse; NaN if it has none. */
    double corrected_loss, corrected_rmse;
    const char *ranking_metric; /* ranks a comparison's candidates */
    const char *metric;         /* the column that picked the best point */
} SearchResults;

/* Loads `parts` of the search `name`: a call, a table saved by .keep, or NULL for the latest
 * search. Reuses the loaded results if they are current. */
bool results_load(SearchResults *results, sqlite3 *db, const char *name, Parts parts);

/* Replaces the results with an empty database. Its SQL has kfold_format(x), as FORMAT_NUMBER. */
bool results_open(SearchResults *results);

void results_clear(SearchResults *results);

/* Runs SQL on the private database. On failure, records the error and returns no rows; so callers
 * check results_ok once, at the end. */
const Rows *results_query(const SearchResults *results, const char *format, ...);

/* Like results_query, but returns the first cell as escaped text, or "" if there is none. */
const char *results_query_text(const SearchResults *results, const char *format, ...);

/* Like results_query, but adds each row's first cell to `sentences` as escaped text. */
void results_add_sentences(const SearchResults *results, Notes *sentences, const char *format, ...);

/* `table` is SQL to follow FROM. */
bool results_has_rows(const SearchResults *results, const char *table);

static inline bool results_ok(const SearchResults *results) {
    return results->scratch->error->kind == ERROR_NONE;
}

/* Runs SQL on `db`, and stores its rows as `table` in the private database. */
bool results_copy(const SearchResults *results, sqlite3 *db, const char *table, const char *format,
                  ...);

/* Saves `results`, loaded with PART_ALL, as `table` in `db`. */
bool results_save(const SearchResults *results, sqlite3 *db, const char *table);

/* Returns whether `table` has the columns that .keep creates. Does not check its rows. */
bool is_saved_search(const NamedTable *table);

/* For search_results.c, from parts.c, saved_search.c and old_notes.c. */
void results_add_parts(SearchResults *results, sqlite3 *db, Parts requested);
bool results_read_saved(SearchResults *results, sqlite3 *db, const char *table);
void results_add_missing_notes(const SearchResults *results);

/* SQL, on a row of json_each over a model's classes: its label as a search's columns give it. The
 * model stores every number as a real. */
#define CLASS_LABEL                                                                                \
    "iif(type = 'real' AND value = CAST(value AS INTEGER), CAST(value AS INTEGER), value)"
