/* Heuristics that classify a column by its name. */
#pragma once

#include <stddef.h>

/* Returns `name` without a byte-order mark or surrounding spaces, and sets *length. */
const char *trim_column_name(const char *name, size_t *length);

/* Matches names such as "order_id" and "index", and other programs' names for an unnamed column. */
bool has_identifier_name(const char *name);

/* Matches names such as "t", "day" and "week_number". */
bool has_time_name(const char *name);

/* Matches names such as "CLIENTNUM" and "account_no", which may be an identifier or a count. */
bool has_serial_name(const char *name);

/* Matches names such as "DOB" and "age": an attribute of an entity, not its observation time. */
bool has_birth_name(const char *name);
