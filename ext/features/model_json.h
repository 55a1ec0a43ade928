/* Reads and writes single members of a stored model. Each reader fails, naming `key` or `member`,
 * if the member is missing or malformed. */
#pragma once

#include "parse/value_format.h"
#include "util/json.h"

/* The remedy that ends an error about an unreadable model. */
#define MODEL_REMEDY                                                                               \
    "get one with SELECT model FROM cv_ridge(...) WHERE best, and store it unchanged"

extern const char *const COLUMN_KIND_NAMES[COLUMN_EMPTY];

/* Returns the kind that the member "of" names, or COLUMN_EMPTY. */
ColumnKind read_column_kind(const json_t *object);

/* Adds the member "spelling" unless the format is plain. Returns as json_add_member does. */
json_t *add_value_format(json_t *object, ValueFormat value_format);

json_t *serialize_text(const char *text);

/* Reports `member` as malformed. Returns false. */
bool model_reject_member(Arena *arena, const char *member);

bool model_read_number(const json_t *object, const char *key, double *number, Arena *arena);
bool model_read_text(const json_t *object, const char *key, const char **text, Arena *arena);

/* Reads a level or a class. Leaves *value unchanged if `json` is null. */
bool model_read_label(const json_t *json, const char *member, Value *value, Arena *arena);

/* The inverse. NULL if memory ran out. If `width` is not 0, a number is a code such as 02139, and
 * is written as text with that many digits. */
json_t *serialize_label(const Value *label, size_t width);
