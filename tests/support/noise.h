/* Seeded random numbers for tests and benchmarks, independent of the product's (SplitMix64). */
#pragma once

#include <math.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} Noise;

static inline double noise_uniform(Noise *noise) {
    uint64_t bits = noise->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return ((double)((bits ^ (bits >> 31)) >> 11) + 0.5) / 0x1p53;
}

static inline double noise_normal(Noise *noise) {
    double radius = sqrt(-2 * log(noise_uniform(noise)));
    return radius * cos(2 * M_PI * noise_uniform(noise));
}

/* From `min` to `max`, both included. */
static inline int noise_between(Noise *noise, int min, int max) {
    return min + (int)(noise_uniform(noise) * (max - min + 1));
}
