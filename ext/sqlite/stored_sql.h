/* A model is untrusted, so its SQL runs only if it can have no side effect. */
#pragma once

#include "sqlite/references.h"

/* Fails if the expression reads a table. To be called before SQLite compiles it. */
bool check_stored_tables(const Expression *expression);

/* Fails if it calls a function that SQLite does not mark as innocuous. Needs its references. */
bool check_stored_functions(const Expression *expression);
