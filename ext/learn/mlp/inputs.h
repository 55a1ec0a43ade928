/* Chooses a network's inputs from one set of training rows. */
#pragma once

#include "learn/standardizer.h"
#include "model/network_fit.h"
#include "util/sort.h"

constexpr int INPUT_SAMPLE_ROWS = 1024;

typedef struct {
    NetworkInput *items;
    size_t count;
    size_t number_count; /* the first inputs, which are whole numeric features */
    float *whitening;    /* the symmetric matrix that multiplies those in training */

    /* Scratch: */
    double *values, *encoded, *matrix, *work, *products;
    SortItem *sort_items;
} InputSet;

/* An upper bound on `count`. */
size_t get_max_input_count(const Dataset *data);

bool input_set_init(InputSet *inputs, const Dataset *data, Arena *arena);
double input_set_bytes(const Dataset *data);

/* `standardizer` and the statistics of `fit` are those of `rows`, whose first INPUT_SAMPLE_ROWS
 * are a random sample. `tile` has capacity for that many. */
void input_set_choose(InputSet *inputs, const Standardizer *standardizer, const NetworkFit *fit,
                      RowList rows, Tile *tile);
