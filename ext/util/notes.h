/* A list of diagnostic messages for the user. */
#pragma once

#include "util/arena.h"

typedef struct {
    Arena *arena;
    const char **texts;
    size_t count, capacity;
} Notes;

/* Appends `text` without copying it. Ignores NULL. An allocation failure is recorded in the
 * arena. */
void notes_add(Notes *notes, const char *text);

#define NOTE(notes, ...) notes_add(notes, arena_format((notes)->arena, __VA_ARGS__))

/* Returns " (with N more like it)", where N is `count` - 1, or "" if `count` is at most 1. */
const char *format_similar_count(size_t count, Notes *notes);

/* Joins the notes with newlines. Returns NULL if there are none or allocation fails. */
const char *notes_join(const Notes *notes);
