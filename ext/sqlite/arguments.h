/* Reads the arguments of a call, by their names in the function's descriptor. Results belong to the
 * call's arena; a pointer is NULL on failure. */
#pragma once

#include "dialect/dialect.h"
#include "search/run_search.h"
#include "sqlite/call.h"

/* Returns NULL if the argument is omitted or SQL NULL. */
sqlite3_value *find_argument(const Call *call, const char *name);

/* Fails unless the argument is TEXT. The error quotes `expected`. */
const char *read_text_argument(Call *call, const char *name, const char *expected);

#define A_SOURCE "a table's name or a SELECT, in single quotes"

/* Sets *json to a JSON number, to parsed JSON text, or to a JSON string for other text; or to NULL
 * if the argument is omitted or SQL NULL. */
bool read_json_argument(Call *call, const char *name, json_t **json);

/* Returns the dialect that the argument `engine` names. */
const Dialect *read_engine(Call *call);

/* Returns the JSON text of the argument `model`, which is TEXT or a BLOB. */
const char *read_model_text(Call *call);
Model *read_model(Call *call);

/* Reads source and options, and applies the options to the call's job. Omitted options default to
 * those of `model`, which may be NULL. */
bool read_source_request(Call *call, OptionScope scope, const Model *model, Request *request);

/* As read_source_request, and also reads target and folds. */
bool read_request(Call *call, OptionScope scope, const Model *model, Request *request);

/* As read_request, for a search with `learner`; also reads grid. */
SearchSpec *read_grid_search(Call *call, OptionScope scope, const Learner *learner);

/* Reads model, source, folds and options. The grid has only the model's parameters. */
SearchSpec *read_model_search(Call *call);
