/* Adds advice to SQLite's errors. */
#pragma once

#include "util/error.h"

/* If `error` is "no such column" for an unquoted argument in `sql`, as in cv_ridge(seals, age),
 * appends advice to quote it. */
void add_quoting_hint(const char *sql, Error *error);
