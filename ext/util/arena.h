/* An owner of memory and other resources, all released by one arena_free.
 *
 * A failed allocation returns NULL, records the error and sets `failed`, so several can be made
 * and checked once. An arena belongs to the calling thread; workers do not allocate. */
#pragma once

#include <stddef.h>

#include "util/error.h"

typedef struct Allocation Allocation;

typedef struct {
    Error *error;
    Allocation *newest;
    bool failed;
    char *text_next; /* unused part of the block that arena_text fills */
    size_t text_free_bytes, text_bytes;
} Arena;

/* Returns zeroed memory, aligned to a cache line because BLAS kernels may round differently at
 * other alignments. */
void *arena_allocate(Arena *arena, size_t count, size_t size);
#define NEW(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))

/* Returns uninitialized memory for bulk data, backed by huge pages where available. */
void *arena_allocate_bulk(Arena *arena, size_t bytes);

/* Returns `items`, reallocated if necessary so that index `count` is valid, and updates *capacity.
 * New elements are zeroed. The array has only malloc's alignment. */
void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t size);

/* Returns a NUL-terminated copy of `length` bytes of `text`. */
char *arena_text(Arena *arena, const char *text, size_t length);

[[gnu::format(printf, 2, 3)]] char *arena_format(Arena *arena, const char *format, ...);

/* Takes ownership of `resource` and returns it. NULL counts as a failed allocation. On any failure,
 * calls `release` immediately and returns NULL. */
void *arena_adopt(Arena *arena, void *resource, void (*release)(void *));

/* Records that an allocation made elsewhere has failed. Returns NULL. */
void *arena_record_failure(Arena *arena);

/* Frees one allocation early. `memory` may be NULL, but must not come from arena_text, arena_format
 * or arena_adopt. */
void arena_release(Arena *arena, void *memory);

/* Releases everything, newest first, and leaves the arena ready for use. */
void arena_free(Arena *arena);
