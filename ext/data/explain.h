/* Describes a column's role and the reason for it. */
#pragma once

#include "data/roles.h"

const char *get_role_name(Role role);

/* Returns a stable reason code for the column's role. */
const char *get_column_reason(const Column *column);

/* Whether the column's values are levels, and few enough to have been counted. */
bool has_counted_levels(const Column *column);

/* NULL if the arena failed. */
const char *explain_column(const Table *table, const Column *column, MissingPolicy missing);
