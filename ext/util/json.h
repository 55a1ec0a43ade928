/* Extensions to Jansson: arena ownership, user-facing errors and round-trip numbers. */
#pragma once

#include <jansson.h>

#include "util/arena.h"
#include "util/job.h"
#include "util/text.h"

/* Must be called before any other function here. Thread-safe and idempotent. */
void json_init();

/* Transfers the reference to `arena` and returns `json`. NULL counts as a failed allocation. */
json_t *json_adopt(Arena *arena, json_t *json);

/* Returns whether the first non-space character of `text` is [ or {. */
bool looks_like_json(const char *text);

/* Parses `text`; integers beyond 64 bits become reals. `subject` names the input in a syntax error.
 * `job` may be NULL, and allows a long parse to be cancelled. */
json_t *json_parse(Arena *arena, const char *text, const char *subject, Job *job);

/* Parses `json` if it is a string that contains an array or object, and otherwise returns it.
 * SQLite nests JSON as a string once it has passed through a subquery. */
json_t *json_unnest(Arena *arena, json_t *json, const char *subject);

/* Serializes `json` compactly, with round-trip numbers. The caller frees the result. Returns NULL
 * if out of memory or cancelled. */
char *json_to_text(const json_t *json, Job *job);

/* Formats any JSON value for an error message. */
Excerpt format_json_excerpt(const json_t *json);

/* Returns a JSON real, or JSON null if `number` is not finite. */
json_t *json_encode_real(double number);

/* Each steals the references of both JSON arguments and returns the first, modified. Returns NULL
 * if either is NULL or memory runs out. */
json_t *json_append_item(json_t *array, json_t *item);
json_t *json_merge_members(json_t *object, json_t *members);
json_t *json_add_member(json_t *object, const char *key, json_t *value);

/* Returns a string, or {"hex": "..."} if `bytes` is not valid UTF-8. */
json_t *json_from_bytes(const char *bytes, size_t length);

/* Inverse of json_from_bytes. Returns NULL if `json` has neither form or allocation fails. */
const char *json_to_bytes(Arena *arena, const json_t *json);

/* Reads an integer in [`min`, `max`]. `subject` names it in the error message. */
bool json_read_integer(const json_t *json, const char *subject, double min, double max,
                       double *value, Error *error);

/* Sets *choice to the index of the string `json` in `choices`, ignoring case, or fails. */
bool json_read_choice(const json_t *json, const char *subject, const char *const *choices,
                      size_t count, size_t *choice, Error *error);
