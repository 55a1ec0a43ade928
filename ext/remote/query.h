/* The query that makes a moments table on an engine. */
#pragma once

#include "remote/description.h"

/* One SELECT, with no final semicolon. NULL on failure. */
const char *format_moments_query(const Description *description, const Dialect *dialect,
                                 const char *table, Arena *arena);
