#include "learn/svr/kernel_cache.h"

/* Rows of a cheap kernel are cached only if many of them fit in the CPU cache. */
double kernel_cache_requested_bytes(size_t rows, size_t width) {
    double whole = sizeof(double) * (double)rows * (double)rows;
    return kernel_is_cheap(width) ? fmin(whole, 64 << 20) : whole;
}

bool kernel_cache_init(KernelCache *cache, const KernelRows *kernel_rows, size_t cache_bytes,
                       Job *job, Arena *arena) {
    size_t row_bytes = kernel_rows->stride * sizeof(double);
    size_t slots = size_min(kernel_rows->stride, cache_bytes / row_bytes);
    *cache = (KernelCache){.job = job,
                           .kernel_rows = kernel_rows,
                           .values = arena_allocate_bulk(arena, slots * row_bytes),
                           .cached = NEW(arena, double *, kernel_rows->stride),
                           .slots = slots,
                           .strips = NEW(arena, double, ((size_t)KERNEL_GROUP * KERNEL_STRIP))};
    return !arena->failed;
}

void kernel_cache_reset(KernelCache *cache, double gamma) {
    cache->gamma = gamma;
    cache->slots_used = 0;
    memset((void *)cache->cached, 0, cache->kernel_rows->stride * sizeof *cache->cached);
}

VECTORIZED static void add_group(KernelCache *cache, const uint32_t *rows, const double *multiples,
                                 size_t count, double *sums) {
    const KernelRows *kernel_rows = cache->kernel_rows;
    uint32_t missing[KERNEL_GROUP];
    size_t index_of[KERNEL_GROUP], missing_count = 0, end = padded_to_lanes(kernel_rows->count);
    for (size_t i = 0; i < count; i++) {
        if (!cache->cached[rows[i]]) {
            if (cache->slots_used < cache->slots) {
                cache->cached[rows[i]] = cache->values + cache->slots_used++ * kernel_rows->stride;
            }
            index_of[missing_count] = i;
            missing[missing_count++] = rows[i];
        }
    }
    /* Long sequential reads are fastest. */
    for (size_t first = 0, step = missing_count ? KERNEL_STRIP : end; first < end; first += step) {
        size_t length = size_min(step, end - first);
        double *strips[KERNEL_GROUP] = {}, *computed[KERNEL_GROUP];
        for (size_t i = 0; i < count; i++) {
            double *cached = cache->cached[rows[i]];
            strips[i] = cached ? cached + first : cache->strips + i * KERNEL_STRIP;
        }
        for (size_t i = 0; i < missing_count; i++) {
            computed[i] = strips[index_of[i]];
        }
        kernel_values(kernel_rows, missing, missing_count, cache->gamma, kernel_rows, first, length,
                      computed);
        for (size_t i = 0; i < count; i++) {
            const double multiple = multiples[i], *strip = strips[i];
#pragma omp simd
            for (size_t j = 0; j < length; j++) {
                sums[first + j] += multiple * strip[j];
            }
        }
    }
}

void kernel_cache_add(KernelCache *cache, const uint32_t *rows, const double *multiples,
                      size_t count, double *sums) {
    for (size_t first = 0; first < count && job_continues(cache->job); first += KERNEL_GROUP) {
        add_group(cache, rows + first, multiples + first, size_min(KERNEL_GROUP, count - first),
                  sums);
    }
}

void kernel_columns_choose(KernelColumns *columns, const uint32_t *rows, size_t count) {
    columns->rows = rows;
    columns->count = count;
    columns->points.count = 0;
}

void kernel_cache_get_part(KernelCache *cache, uint32_t row, KernelColumns *columns,
                           double *values) {
    const KernelRows *kernel_rows = cache->kernel_rows;
    const double *cached = cache->cached[row];
    if (cached && !kernel_is_cheap(kernel_rows->space->width)) {
        for (size_t i = 0; i < columns->count; i++) {
            values[i] = cached[columns->rows[i]];
        }
        return;
    }
    if (columns->points.count == 0) {
        kernel_rows_gather(&columns->points, kernel_rows, columns->rows, columns->count);
    }
    kernel_values(kernel_rows, &row, 1, cache->gamma, &columns->points, 0,
                  padded_to_lanes(columns->count), &values);
}
