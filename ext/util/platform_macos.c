#include "util/platform.h"

#include <stdlib.h>
#include <unistd.h>

#include "util/context_first.h"
#include "util/posix.h"

double get_coarse_time() {
    return get_monotonic_time();
}

size_t count_available_cores() {
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 0 ? (size_t)cores : 1;
}

/* These two hints are no-ops on macOS. */

void pages_prefer_huge([[maybe_unused]] void *pages, [[maybe_unused]] size_t bytes) {
}

void pages_populate([[maybe_unused]] void *pages, [[maybe_unused]] size_t bytes) {
}

int anonymous_file_open([[maybe_unused]] const char *directory) {
    return -1;
}

void sort_with_context(void *items, size_t count, size_t size,
                       int (*compare)(const void *a, const void *b, void *context), void *context) {
    qsort_r(items, count, size, &(Ordering){compare, context}, compare_context_first);
}
