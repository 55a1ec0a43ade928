#include "learn/linear/levels/tile_cache.h"

#include <string.h>

/* Includes the allocator's overhead. */
static double bytes_per_tile(const Dataset *data, size_t tile_rows) {
    return tile_bytes(data, tile_rows) + 1024;
}

double tile_cache_bytes_requested(const Dataset *data, size_t rows, size_t tile_rows) {
    return (double)(divide_up(rows, tile_rows) + TRAINING_PARTS) * bytes_per_tile(data, tile_rows);
}

bool tile_cache_init(TileCache *cache, const Dataset *data, size_t tile_rows, size_t cache_bytes,
                     Arena *arena) {
    size_t capacity = (size_t)((double)cache_bytes / bytes_per_tile(data, tile_rows));
    *cache = (TileCache){.cached = NEW(arena, Tile, capacity), .capacity = capacity};
    for (size_t i = 0; i < capacity && !arena->failed; i++) {
        (void)tile_init(&cache->cached[i], data, tile_rows, arena);
    }
    return tile_init(&cache->loaded, data, tile_rows, arena);
}

void tile_cache_load(TileCache *cache, const Standardizer *standardizer, TrainingRows rows) {
    cache->standardizer = standardizer;
    cache->uncached = rows;
    cache->cached_count = 0;
    while (cache->cached_count < cache->capacity &&
           training_next(standardizer, &cache->uncached, &cache->cached[cache->cached_count])) {
        cache->cached_count++;
    }
    cache->remaining = cache->uncached;
}

Tile *tile_cache_next(TileCache *cache) {
    if (cache->next_cached < cache->cached_count && job_continues(cache->standardizer->job)) {
        cache->current = cache->cached[cache->next_cached++];
        cache->current.weight = memcpy(cache->loaded.weight, cache->current.weight,
                                       cache->current.count * sizeof(double));
        return &cache->current;
    }
    if (training_next(cache->standardizer, &cache->remaining, &cache->loaded)) {
        return &cache->loaded;
    }
    cache->next_cached = 0;
    cache->remaining = cache->uncached;
    return nullptr;
}
