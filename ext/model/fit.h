/* A learner's result for one training set: the fitted parameters of a range of grid points. */
#pragma once

#include "features/tile.h"
#include "util/json.h"
#include "util/numeric.h"

/* Consecutive grid points. */
typedef struct {
    size_t first, count;
} PointRange;

typedef struct Fit Fit;

/* Point indexes in its arrays and methods are relative to `points.first`. */
struct Fit {
    const Dataset *data;
    PointRange points;
    size_t stride;                 /* point count, padded to lanes */
    const double *centre;          /* to pass to tile_next */
    double target_mean;            /* of the training rows, minus the target's centre */
    const double *class_fractions; /* of the training rows, if there are three or more classes */
    double held_in_weight;         /* the total weight for a leave-one-out hat fit, else 0 */

    const double *coefficients; /* of a LinearFit, to be scored on moments; else NULL */

    /* Writes tile->count x outputs x stride values, minus the target's centre; NaN for a point that
     * could not be fitted. Several threads may call it at once, each with its own scratch. */
    void (*predict)(const Fit *fit, const Tile *tile, double *scratch, double *predictions);
    /* If set, a scorer calls this instead, with a range of the FoldAssignment's order. */
    void (*predict_rows)(const Fit *fit, RowList rows, double *predictions);

    /* The rest is always set for a refit. A linear or kernel fit always has `fractions`. */
    const double *means;     /* by dense column */
    const double *fractions; /* by term: an indicator's fraction of the training weight */
    const double *sd;        /* by term */
    double *df;              /* by point; NaN where it is undefined */
    double *nonzero;         /* by point; NaN if the point could not be fitted */
    /* Returns a new object of the stored model's kind-specific members. It may raise
     * the "format". */
    json_t *(*describe)(const Fit *fit, size_t point);
};

/* Returns the common members of a fit. Sets arena->failed if memory ran out. */
static inline Fit fit_new(const Dataset *data, size_t points, Arena *arena) {
    size_t stride = padded_to_lanes(points);
    return (Fit){.data = data,
                 .points = {0, points},
                 .stride = stride,
                 .df = NEW(arena, double, stride),
                 .nonzero = NEW(arena, double, stride)};
}

/* Returns the values per row that `predict` writes. */
static inline size_t fit_width(const Fit *fit) {
    return output_count(&fit->data->classes) * fit->stride;
}

static inline bool fit_has_point(const Fit *refit, size_t point) {
    return !isnan(refit->nonzero[point]);
}
