/* Small calls that together cover every function, learner, split, and form of argument. */
#pragma once

#include <stddef.h>

/* Creates the calls' inputs in `db`: the table t, and its models in fit and more_fits. */
void create_small_tables();

/* Each list ends with NULL. */
const char *const *get_search_calls();
extern const char *const OTHER_CALLS[];
extern const char *const INVALID_CALLS[];
