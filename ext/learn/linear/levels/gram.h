/* The weighted cross-products A = X'WX of a training set with large categories, and a gradient.
 * X is the rows as tiles have them, constant included, so the indicators are not centred.
 *
 * Only the products with the core are stored. A block's products with itself are diagonal, as a row
 * has one of its levels. Those between two blocks are applied from a list of the rows' levels. */
#pragma once

#include "features/tile.h"
#include "learn/linear/levels/layout.h"
#include "util/job.h"

typedef struct {
    const LevelLayout *layout;
    Job *job;
    double *products; /* size x core, by rows */
    double *diagonal;
    double *slope; /* X' times the residuals */

    /* With two or more blocks: each row's weight, and its index in each block. */
    size_t rows;
    double *row_weights;
    uint32_t *row_indexes;

    double *weighted, *dense_products; /* a tile's rows times their weights; their products */
    uint32_t *indexes;                 /* of one row's indicators */
} LevelGram;

double level_gram_bytes(LevelShape shape, size_t max_rows, size_t tile_rows);
bool level_gram_init(LevelGram *gram, const LevelLayout *layout, size_t max_rows, size_t tile_rows,
                     Job *job, Arena *arena);

/* Add each tile in turn, with a weighted residual for each row. Weights and residuals are
 * multiplied by `scale`. */
void level_gram_begin(LevelGram *gram);
void level_gram_add(LevelGram *gram, const Tile *tile, const double *residuals, double scale);
void level_gram_end(LevelGram *gram);

/* product = A v. */
void level_gram_multiply(const LevelGram *gram, const double *v, double *product);

/* outputs = the tile's rows times the coefficients b. */
void level_outputs(const LevelLayout *layout, const Tile *tile, const double *b, double *outputs);
