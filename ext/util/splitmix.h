/* A random-access pseudorandom generator, whose output does not depend on thread scheduling. */
#pragma once

#include <stdint.h>

/* Number `index` of the SplitMix64 stream that starts from `seed` (Steele, Lea and Flood, 2014). */
static inline uint64_t random_at(uint64_t seed, uint64_t index) {
    uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}
