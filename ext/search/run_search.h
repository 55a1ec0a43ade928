/* One learner's search of a DataSource. Set the spec's request, call spec_set_learner and read the
 * grid; load the source; then call run_search, or set_up_search to fit the problem another way. */
#pragma once

#include "search/data_source.h"
#include "search/grid.h"
#include "search/search_notes.h"

/* It must not move once it is set up, as `problem` points into it. */
typedef struct {
    Request request;
    Grid grid;
    size_t selection_column; /* the metric column that selects the best point */
    Problem problem;
    Dataset data; /* before set_up_search, only the classes of a model that is being refitted */
} SearchSpec;

/* Selects the variant of `learner` that the request's options name, and validates them for it. */
bool spec_set_learner(SearchSpec *spec, const Learner *learner, Error *error);

/* Sets the learner, and the model's hyperparameters as the only point of the grid. */
bool spec_set_model(SearchSpec *spec, const Model *model, Arena *arena);

/* Loads `source` for this search alone, fails if a column is invalid, and selects the rows. */
bool load_for_search(DataSource *source, const SearchSpec *spec);

/* Restarts the splitter, in `arena`, so that every search of `source` draws the same folds. Then
 * builds the dataset for the current roles, and completes the grid. */
bool set_up_search(DataSource *source, SearchSpec *spec, Arena *arena);

/* Sets the search up and scores every point; `search` belongs to `arena`. Unless `notes` is NULL,
 * also writes those, in the table's arena. */
bool run_search(DataSource *source, SearchSpec *spec, Extras extras, Arena *arena, Search *search,
                SearchNotes *notes);
