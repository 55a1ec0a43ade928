/* Escapes user text for display, and measures it in terminal columns. */
#pragma once

#include "util/arena.h"

/* Escapes control characters, bidirectional overrides and invalid UTF-8, as in \x1b. Returns `text`
 * itself if nothing needs escaping, and "" if allocation fails. */
const char *escape_bytes(const char *text, size_t length, Arena *arena);
const char *escape_text(const char *text, Arena *arena);

/* Returns a copy of the first line of *text, or NULL on failure, and advances past its newline. */
const char *consume_line(const char **text, Arena *arena);

/* The remaining functions require escaped text. */

size_t get_text_width(const char *text);

/* Returns the byte length of the first character, and adds its display width to *width. */
size_t measure_character(const char *text, size_t *width);

/* Returns the byte length of the first line when `text` is wrapped to `width` columns, breaking
 * after a space if possible. Sets *used_width to that line's width. */
size_t measure_first_line(const char *text, size_t width, size_t *used_width);

/* Truncates `text` to `width` columns, with an ellipsis. */
const char *truncate_text(const char *text, size_t width, Arena *arena);
