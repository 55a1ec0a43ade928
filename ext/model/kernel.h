/* A fit that is a weighted sum of RBF kernels, one centred on each training row. */
#pragma once

#include "model/fit.h"
#include "model/kernel_values.h"

typedef struct {
    Fit fit;
    const KernelRows *kernel_rows;
    double *gammas;  /* by point; equal values are adjacent */
    double *weights; /* kernel_rows->stride x stride, by rows; in the target's units */
    double *bases;   /* by point, minus the target's centre */
} KernelFit;

bool kernel_init(KernelFit *kernel, const Dataset *data, const KernelRows *kernel_rows,
                 size_t points, Arena *arena);

static inline size_t kernel_scratch_per_row(size_t width) {
    return KERNEL_STRIP + width + 1;
}
