/* Descriptions of kfold's SQL functions, for .help and completion. */
#pragma once

#include <sqlite3.h>

#include "util/arena.h"

typedef struct {
    const char *name, *arguments, *summary, *example;
} FunctionHelp;

/* Returns an entry per learner in cv_learners, then the other functions, then a terminator whose
 * `name` is NULL. Returns NULL on failure. */
const FunctionHelp *list_functions(sqlite3 *db, Arena *arena);
