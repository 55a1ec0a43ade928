/* A batch of stored rows transformed into terms, small enough to stay in the CPU cache. Learners
 * and scorers read rows only through tiles. terms.h describes the layout of a row. */
#pragma once

#include "features/dataset.h"

typedef struct {
    const Dataset *data;
    size_t capacity, count;
    double *dense;    /* count x width, by rows: each value minus its centre, and 0 where missing */
    double *weight;   /* by row */
    double *exposure; /* by row; 1 if the table has none */
    uint32_t *sparse; /* each row's level and missing indicators, ascending */
    uint32_t *sparse_start; /* count + 1 offsets into `sparse` */
    /* Scratch, NULL unless the dataset has derived features: */
    Cell *extended_rows;
    double *derived_values;
} Tile;

bool tile_init(Tile *tile, const Dataset *data, size_t capacity, Arena *arena);

/* As tile_init, but `capacity` is not reduced to the dataset's row count. */
bool tile_init_exactly(Tile *tile, const Dataset *data, size_t capacity, Arena *arena);

double tile_bytes(const Dataset *data, size_t capacity);

/* Loads the first rows of *remaining and removes them from it. False if there were none.
 * `centre` has one value per dense column; the constant's is ignored. */
bool tile_next(Tile *tile, RowList *remaining, const double *centre);

/* Adds the logarithm of each row's exposure to its `width` values. */
void tile_add_offsets(const Tile *tile, size_t width, double *values);

/* Returns the target of `row` minus its centre. */
static inline double tile_get_target(const Tile *tile, size_t row) {
    const Terms *terms = &tile->data->terms;
    return tile->dense[row * terms->width + target_index(terms)];
}

static inline const uint32_t *tile_get_indicators(const Tile *tile, size_t row) {
    return tile->sparse + tile->sparse_start[row];
}

/* A category's terms: the range [first, end). */
typedef struct {
    size_t first, end;
} TermRange;

static inline TermRange get_level_terms(const Feature *category) {
    size_t end = category->levels[category->level_count - 1].term + 1;
    return (TermRange){end - (category->level_count == 2 ? 1 : category->level_count), end};
}

/* Returns the end of the row's level indicators, where its missing indicators begin. */
static inline const uint32_t *tile_get_indicators_end(const Tile *tile, size_t row) {
    const uint32_t *first = tile_get_indicators(tile, row),
                   *end = tile_get_indicators(tile, row + 1);
    while (end > first && end[-1] >= tile->data->terms.indicators) {
        end--;
    }
    return end;
}

/* Returns the index in data->categories of the owner of `term`. */
size_t find_category_index(const Dataset *data, size_t term);

/* Sets each centre that is still NaN to the mean of that column's values in the rows that
 * tile_next would load, if they have any. The mean of equal values is exactly that value. */
void tile_choose_centre(const Tile *tile, RowList rows, double *centre);

/* Copies the features of one column, from index `first` on, from `donors` to `mixed`, which must
 * equal `original` in every other feature. */
void tile_take_column(Tile *mixed, const Tile *original, const Tile *donors, size_t first);
