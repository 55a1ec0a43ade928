/* A call's parsed arguments, and the column roles that they declare. */
#pragma once

#include "model/model.h"
#include "search/options.h"
#include "split/spec.h"

typedef struct {
    const char *source, *target;
    json_t *folds; /* as given or as protected; NULL for the default */
    SplitSpec split;
    SplitSpec inner; /* of cv_nested */
    Options options;
    const Model *model; /* if not NULL, only its features are used */
    bool changes_terms; /* the call's options replace the model's choice of a column's terms */
    /* SQL that came from a model and not from the caller. */
    bool target_is_stored, where_is_stored;
    bool has_legacy_sql; /* see Model */
    bool takes_moments;  /* the function accepts a moments table */
} Request;

/* Assigns the roles that the request names, and marks the columns to be stored. The target's
 * columns must be marked first. */
bool request_declare(Request *request, Table *table);

/* Returns the arguments that a model stores, owned by `arena`; NULL on failure. */
json_t *request_to_json(const Request *request, Arena *arena);
