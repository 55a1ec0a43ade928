/* The text that an engine hashes to assign a group to a fold. */
#pragma once

#include "dialect/sql.h"
#include "parse/value_format.h"

/* Recorded in the description, so that shards whose groups were hashed differently cannot be
 * combined. Increment it when the key changes. */
constexpr int GROUP_KEY_VERSION = 2;

/* Returns the result columns from which the key is computed. `label` is `cell` as text. They are a
 * separate step because the parser of SQLite before 3.46 limits nesting. */
const char *format_group_inputs(const Sql *sql, const char *cell, const char *label,
                                const ValueFormat *value_format);

/* Returns an expression over those columns that is equal for all the cells that a search treats as
 * one group. Distinct groups may share a key, which only puts them in the same fold. */
const char *format_group_key(const Sql *sql, ColumnKind kind);
