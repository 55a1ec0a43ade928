/* Substitutes typed values for the columns of an expression, and changes nothing else in it. A
 * column that is stored as numbers, ISO dates, text and NULL keeps its values. */
#pragma once

#include "sqlite/references.h"

/* Returns the SQL, or NULL on failure. */
const char *substitute_columns(const Expression *expression);
