/* Linear-time sorting of doubles by integer keys. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "util/job.h"

typedef struct {
    uint64_t key;
    uint32_t index;
} SortItem;

/* Maps `number` to an order-preserving key. 0 and UINT64_MAX remain free as sentinels. */
static inline uint64_t sort_key(double number) {
    const uint64_t sign = (uint64_t)1 << 63;
    uint64_t bits;
    number += 0.0; /* makes -0 into 0 */
    memcpy(&bits, &number, sizeof bits);
    return bits & sign ? ~bits : bits | sign;
}

/* Stable sort by key. `scratch` must have capacity for `count` items. If `job` is cancelled, the
 * contents of `items` are unspecified. */
void sort_items(SortItem *items, SortItem *scratch, size_t count, Job *job);
