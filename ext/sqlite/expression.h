/* The SQL expressions that users pass as the target and as the option `where`. */
#pragma once

#include "search/request.h"
#include "sqlite/scan.h"

/* Sets the table's target to the column named by `request->target`, or to a new hidden column for
 * that expression. The columns that it reads get ROLE_TARGET. */
bool declare_target(Source *source, const Request *request);

/* Opens the request's source, and compiles its `where`. */
bool open_request(Source *source, Call *call, const Request *request, Condition *condition);
