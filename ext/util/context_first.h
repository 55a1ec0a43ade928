/* Adapts a comparator to qsort_r on macOS and qsort_s on Windows, which pass the context first. */
#pragma once

typedef struct {
    int (*compare)(const void *a, const void *b, void *context);
    void *context;
} Ordering;

static inline int compare_context_first(void *state, const void *a, const void *b) {
    const Ordering *ordering = state;
    return ordering->compare(a, b, ordering->context);
}
