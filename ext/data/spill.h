/* A temporary file for rows beyond the memory budget. It cannot outlive the process. Once written
 * it is mapped, with a limit on its resident size. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "util/arena.h"
#include "util/platform.h"

/* log2 of the bytes that the kernel maps per page fault. */
constexpr int SPILL_REGION_BITS = 16;

typedef struct {
    int file;
    char directory[PATH_BYTES];
    char *mapping;
    size_t size;
    atomic_uint generation;
    atomic_uint *touched_in; /* by region: the generation in which it was last touched */
    atomic_size_t touched;
    size_t max_touched;
} Spill;

/* The arena owns it. NULL on failure. */
Spill *spill_open(Arena *arena);

/* Thread-safe. Returns 0, or an errno for spill_report. */
int spill_write(const Spill *spill, const void *bytes, size_t count, size_t offset);

/* Records the error. Returns false. */
bool spill_report(const Spill *spill, int error_number, Error *error);

bool spill_map(Spill *spill, size_t size, size_t resident_bytes, Arena *arena);

void spill_count_region(Spill *spill, size_t region);

/* Call on each access to the mapping. Thread-safe. */
static inline void spill_touch(Spill *spill, const void *address) {
    size_t region = (size_t)((const char *)address - spill->mapping) >> SPILL_REGION_BITS;
    if (atomic_load_explicit(&spill->touched_in[region], memory_order_relaxed) !=
        atomic_load_explicit(&spill->generation, memory_order_relaxed)) {
        spill_count_region(spill, region);
    }
}
