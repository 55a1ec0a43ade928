/* Rows as feature vectors. A point's coordinates are its terms, each times the term's factor.
 * Indicators are not centred: a shift changes neither distances nor, as the weights sum to 0, a
 * linear fit's slopes. */
#pragma once

#include "features/tile.h"

/* Each term is an axis. The numbers and the small categories come first, and a point stores its
 * coordinate on each. A large category has one coordinate at most that is not 0, so a point stores
 * only a code, which is that axis. An unseen level has the code `terms`: its coordinate on each of
 * its category's axes is the factor times that level's fraction, as in a stored model. */
typedef struct {
    size_t terms;
    size_t dense, width; /* stored coordinates; those plus the codes */
    uint32_t *axis_of;   /* by term */
    uint32_t *index_of;  /* by axis: its index in a point's stored values */
    double *factors;     /* by axis, and then a 0; also 0 for a term that is constant */
    double *fractions;   /* by axis: an indicator's fraction of the training weight */
} KernelSpace;

/* The caller must set the factors and the fractions. */
bool kernel_space_init(KernelSpace *space, const Dataset *data, Arena *arena);
size_t kernel_space_get_width(const Dataset *data);

typedef struct {
    const KernelSpace *space;
    size_t count, stride; /* stride is the capacity in points */
    double *values;       /* the space's width x stride, by rows */
    double *norms;        /* by point: its squared length */
} KernelRows;

/* The stride is padded to lanes. */
bool kernel_rows_init(KernelRows *points, const KernelSpace *space, size_t max_points,
                      Arena *arena);

/* Returns stored value `index` of every point. */
static inline const double *kernel_rows_get_row(const KernelRows *points, size_t index) {
    return points->values + index * points->stride;
}

/* Adds each row of a tile. */
void kernel_rows_append(KernelRows *points, const Tile *tile);

/* Copies the `count` listed `rows` of `whole` to `part`. */
void kernel_rows_gather(KernelRows *part, const KernelRows *whole, const uint32_t *rows,
                        size_t count);

double kernel_rows_get_coordinate(const KernelRows *points, size_t point, size_t term);

/* With X the points' coordinates, these add X w to `by_point` and X'v to `by_axis`. A vector by
 * axis has one more element, for the code of no level, which is multiplied by 0. */
void kernel_rows_apply(const KernelRows *points, const double *w, double *by_point);
void kernel_rows_sum(const KernelRows *points, const double *v, double *by_axis);
