/* The kernel matrix, of which as many rows are cached as memory allows. The rest are computed
 * when they are needed, a strip at a time, and never written to memory. */
#pragma once

#include "model/kernel_values.h"
#include "util/job.h"

typedef struct {
    Job *job;
    const KernelRows *kernel_rows;
    double gamma; /* NaN for the linear kernel */
    double *values;
    double **cached; /* by row: its address in `values`, or NULL */
    size_t slots, slots_used;
    double *strips; /* for rows that are not cached */
} KernelCache;

/* A subset of the columns. */
typedef struct {
    const uint32_t *rows;
    size_t count;
    KernelRows points; /* gathered on first use */
} KernelColumns;

/* Allocates at most `cache_bytes`. */
bool kernel_cache_init(KernelCache *cache, const KernelRows *kernel_rows, size_t cache_bytes,
                       Job *job, Arena *arena);
double kernel_cache_requested_bytes(size_t rows, size_t width);

/* Resets for new rows or gamma. */
void kernel_cache_reset(KernelCache *cache, double gamma);

/* Adds `multiples` times the kernel's `rows` to `sums`. */
void kernel_cache_add(KernelCache *cache, const uint32_t *rows, const double *multiples,
                      size_t count, double *sums);

void kernel_columns_choose(KernelColumns *columns, const uint32_t *rows, size_t count);

/* Gets the kernel of `row` at `columns`. `values` needs their count, padded to lanes. */
void kernel_cache_get_part(KernelCache *cache, uint32_t row, KernelColumns *columns,
                           double *values);
