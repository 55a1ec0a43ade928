/* The random numbers of R (3.6 and later) after set.seed(), so that users can reproduce a draw. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "util/job.h"

constexpr int TWISTER_WORDS = 624;

typedef struct {
    uint32_t state[TWISTER_WORDS];
    uint16_t outputs[TWISTER_WORDS]; /* only the top 16 bits of each are ever used */
    size_t next;
} Random;

void random_seed(Random *random, int32_t seed);

/* Uniform from 0 to bound - 1. */
uint32_t random_below(Random *random, uint32_t bound);

/* R's sample(pool): writes the pool's items to `drawn` in random order, and overwrites the pool.
 * False if cancelled. */
bool random_shuffle(Random *random, uint32_t *pool, size_t count, uint32_t *drawn, Job *job);
