/* A training set's tiles, for a solver that makes many passes over it. As many as `cache_bytes`
 * allows stay encoded; the rest are loaded in each pass. The tiles are the same either way.
 */
#pragma once

#include "learn/standardizer.h"

typedef struct {
    const Standardizer *standardizer;
    Tile *cached;
    size_t cached_count, capacity;
    TrainingRows uncached;
    Tile loaded, current; /* an uncached tile; a cached one that uses loaded.weight */
    size_t next_cached;   /* the position of the pass in progress */
    TrainingRows remaining;
} TileCache;

/* The bytes that would cache every tile. */
double tile_cache_bytes_requested(const Dataset *data, size_t rows, size_t tile_rows);

bool tile_cache_init(TileCache *cache, const Dataset *data, size_t tile_rows, size_t cache_bytes,
                     Arena *arena);

/* `standardizer` must be fitted to `rows`, and its centres must not change. */
void tile_cache_load(TileCache *cache, const Standardizer *standardizer, TrainingRows rows);

/* Returns the next tile of a pass, whose weights the caller may change. Returns nullptr if the job
 * is cancelled, or at the end, after which a new pass begins. */
Tile *tile_cache_next(TileCache *cache);
