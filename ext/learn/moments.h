/* The weighted cross-products of a set of rows: the sufficient statistics of least squares.
 *
 * The columns are a tile's: the dense ones about `centre`, with 0 where a value is missing, then
 * the level and missing indicators. The latter make moving a centre a linear map of the products,
 * although missing values stay at 0 (imputed with the centre). So sets can be merged, and imputed
 * with their means, without rereading the rows.
 *
 * A centre is always a mean of observed values, so a constant column's products are exactly 0. */
#pragma once

#include "features/tile.h"
#include "util/job.h"

typedef struct {
    const Terms *terms;
    size_t size; /* width + all indicators */
    size_t rows;
    double *centre;   /* by dense column; NaN until its first value */
    double *products; /* size x size by rows; the lower triangle */
    size_t *counts;   /* the rows that set each indicator */
} Moments;

/* One worker's scratch for the functions below. */
typedef struct {
    double *step, *sums, *moved_row; /* of the move in progress */
} MomentsWork;

constexpr int MOMENTS_TILE_ROWS = 256;

double moments_bytes(const Terms *terms);
bool moments_init(Moments *moments, const Terms *terms, Arena *arena);
bool moments_work_init(MomentsWork *work, const Terms *terms, Arena *arena);

void moments_clear(Moments *moments);
void moments_copy(Moments *moments, const Moments *original);

/* The tile must have been loaded about one centre throughout. Its values are overwritten. */
void moments_add_tile(Moments *moments, Tile *tile);

void moments_add_rows(Moments *moments, RowList rows, Tile *tile, Job *job);

/* Sets `merged` to the moments of all the parts' rows. */
void moments_merge(Moments *merged, const Moments *const *parts, size_t count, MomentsWork *work,
                   Job *job);

/* A term's row or column among the moments. */
static inline size_t get_term_moment_index(const Terms *terms, size_t term) {
    return term < terms->numbers ? term : term + 2;
}

static inline double moments_get_product(const Moments *moments, size_t a, size_t b) {
    return moments->products[a > b ? a * moments->size + b : b * moments->size + a];
}

/* Returns a column's weighted sum; for the constant, the total weight. */
static inline double moments_get_sum(const Moments *moments, size_t column) {
    return moments_get_product(moments, column, get_constant_index(moments->terms));
}

/* Prepares to read the products as they would be with work->step added to each dense value. */
void moments_begin_move(const Moments *moments, MomentsWork *work);

/* One row of the lower triangle after the move, valid until the next call. */
const double *moments_get_moved_row(const Moments *moments, size_t row, MomentsWork *work);
