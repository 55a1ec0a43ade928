/* A least-recently-used cache of parsed models, so that a scalar function does not parse its model
 * for each row, even if the query alternates among several. */
#pragma once

#include "model/model.h"

typedef struct CachedModel CachedModel;

/* Starts zeroed. */
typedef struct {
    CachedModel *first; /* the most recently used */
} ModelCache;

/* Returns the model parsed from `text`, valid until the next call. NULL on failure. */
const Model *model_cache_get(ModelCache *cache, const char *text, Job *job, Error *error);

void model_cache_clear(ModelCache *cache);
