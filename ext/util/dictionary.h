/* A hash table that encodes the distinct values of one column as codes, in insertion order. */
#pragma once

#include <stdint.h>

#include "util/arena.h"
#include "util/job.h"
#include "util/value.h"

enum {
    CODE_MISSING,
    CODE_UNLISTED, /* a value without an entry; its column is never a feature */
    FIRST_CODE,
};

typedef struct {
    Value value;   /* its text is NUL-terminated */
    double number; /* encoded value: the number, days, a class's 0 or 1, or NaN */
    uint32_t hash;
    uint32_t uses;
    uint32_t index;      /* for the caller's use, such as the first row index */
    char short_text[12]; /* inline copy of short text; saves a cache miss */
} Entry;

typedef struct {
    Arena *arena;
    Entry *entries; /* by code */
    size_t count, capacity;
    size_t limit;    /* maximum of `count` */
    uint32_t *slots; /* open addressing over the codes; 0 is free */
    size_t slot_count;
    Job *job; /* optional; lets a long rehash be cancelled */
} Dictionary;

bool dictionary_init(Dictionary *dictionary, size_t limit, Arena *arena);

/* Counts one occurrence of `value`, a number or text, and sets *code. The code is CODE_UNLISTED if
 * `value` is new and the dictionary has reached `limit`. */
bool dictionary_use(Dictionary *dictionary, const Value *value, uint32_t *code);

/* Returns the code of `value`, or CODE_UNLISTED if it is absent. */
uint32_t dictionary_find(const Dictionary *dictionary, const Value *value);
