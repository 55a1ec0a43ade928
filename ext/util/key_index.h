/* A hash table that numbers 64-bit keys from 0, in order of first occurrence. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "util/arena.h"
#include "util/splitmix.h"

typedef struct {
    uint64_t *keys;  /* by id */
    uint32_t *sizes; /* by id: how many times the key was added */
    uint32_t *slots; /* id + 1, or 0 if the slot is empty */
    size_t count, slot_count;
} KeyIndex;

/* `capacity` is the maximum number of distinct keys. */
static inline bool key_index_init(KeyIndex *index, size_t capacity, Arena *arena) {
    size_t slot_count = 2;
    while (slot_count < 2 * capacity) {
        slot_count *= 2;
    }
    *index = (KeyIndex){.keys = NEW(arena, uint64_t, capacity),
                        .sizes = NEW(arena, uint32_t, capacity),
                        .slots = NEW(arena, uint32_t, slot_count),
                        .slot_count = slot_count};
    return !arena->failed;
}

static inline void key_index_clear(KeyIndex *index) {
    memset(index->slots, 0, index->slot_count * sizeof *index->slots);
    index->count = 0;
}

/* Counts one occurrence of `key`, and returns its id. */
static inline uint32_t key_index_add(KeyIndex *index, uint64_t key) {
    size_t mask = index->slot_count - 1, slot = random_at(key, 0) & mask;
    while (index->slots[slot] && index->keys[index->slots[slot] - 1] != key) {
        slot = (slot + 1) & mask;
    }
    if (!index->slots[slot]) {
        index->keys[index->count] = key;
        index->sizes[index->count] = 0;
        index->slots[slot] = (uint32_t)++index->count;
    }
    uint32_t id = index->slots[slot] - 1;
    index->sizes[id]++;
    return id;
}
