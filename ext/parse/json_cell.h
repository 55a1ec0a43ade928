/* Parsing of JSON values as cells, and serialization of ValueFormat. */
#pragma once

#include "parse/value_format.h"
#include "util/json.h"

/* Parses a number, string, boolean or null; returns false for an array or object. A boolean is 1 or
 * 0, with "true" or "false" as its text. `cell` borrows from `json` or `storage`. */
bool read_json(const json_t *json, IntegerText *storage, ParsedCell *cell);

/* Like read_json, but allocates the result in `arena`. Returns NULL on failure, with `subject` as
 * the value's name in the error. */
const ParsedCell *json_read_cell(const json_t *json, const char *subject, Arena *arena);

/* Returns JSON text in which each infinity, such as SQLite's Inf and 9.0e+999, is a string, since
 * Jansson rejects them as numbers. NULL if memory ran out. */
const char *json_quote_infinities(const char *text, Arena *arena);

/* Serializes all but `kind` and `width`. Returns a new reference, or NULL if out of memory. */
json_t *value_format_to_json(const ValueFormat *format);

/* Inverse of value_format_to_json. Returns false if `json` is malformed or allocation fails. */
bool value_format_from_json(const json_t *json, ValueFormat *format, Arena *arena);
