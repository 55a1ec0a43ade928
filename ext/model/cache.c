#include "model/cache.h"

#include <stdlib.h>
#include <string.h>

/* MAX_BYTES counts model text. The newest model is cached regardless of its size. */
constexpr int MAX_MODELS = 64;
constexpr int MAX_BYTES = 16 << 20;

struct CachedModel {
    CachedModel *next;
    Arena arena;
    const char *text;
    size_t length;
    Model model;
};

static void drop_from(CachedModel **link) {
    while (*link) {
        CachedModel *entry = *link;
        *link = entry->next;
        arena_free(&entry->arena);
        free(entry);
    }
}

/* Evicts the least recently used models until one more of `length` bytes fits. */
static void reserve_capacity(ModelCache *cache, size_t length) {
    CachedModel **link = &cache->first;
    size_t count = 1, bytes = length;
    for (; *link && count < MAX_MODELS && bytes + (*link)->length <= MAX_BYTES; count++) {
        bytes += (*link)->length;
        link = &(*link)->next;
    }
    drop_from(link);
}

static CachedModel *read_entry(const char *text, size_t length, Job *job, Error *error) {
    CachedModel *entry = calloc(1, sizeof *entry);
    if (!entry) {
        (void)FAIL_MEMORY(error);
        return nullptr;
    }
    entry->arena.error = error;
    entry->length = length;
    if (model_read(&entry->model, text, job, &entry->arena)) {
        entry->text = arena_text(&entry->arena, text, length);
    }
    entry->arena.error = nullptr;
    if (!entry->text) {
        drop_from(&entry);
    }
    return entry;
}

const Model *model_cache_get(ModelCache *cache, const char *text, Job *job, Error *error) {
    size_t length = strlen(text);
    CachedModel **link = &cache->first;
    while (*link && ((*link)->length != length || memcmp((*link)->text, text, length) != 0)) {
        link = &(*link)->next;
    }
    CachedModel *entry = *link;
    if (entry) {
        *link = entry->next;
    } else {
        reserve_capacity(cache, length);
        entry = read_entry(text, length, job, error);
    }
    if (!entry) {
        return nullptr;
    }
    entry->next = cache->first;
    cache->first = entry;
    return &entry->model;
}

void model_cache_clear(ModelCache *cache) {
    drop_from(&cache->first);
}
