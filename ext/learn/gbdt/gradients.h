/* The training rows' current predictions, and the derivatives of the loss at them.
 *
 * A tree is grown from sums of derivatives over sets of rows. They are quantized to integers, so
 * that sums and their differences are exact. A row's cell is one word with the gradient in the high
 * bits and a count of 1 in the low bits, so one addition updates both. A second word holds the
 * second derivative, unless that is always 1. */
#pragma once

#include "learn/gbdt/bins.h"
#include "model/forest.h"
#include "objective/objective.h"

/* Sums of cells, unpacked. */
typedef struct {
    double rows, gradient, hessian; /* the last two are quantized */
} Sums;

/* Sums over all the rows, before quantization. */
typedef struct {
    double absolute_gradient, squared_gradient, hessian;
} Magnitudes;

typedef struct {
    const Bins *bins;
    const Objective *objective;
    size_t outputs;
    size_t words;            /* in a cell */
    unsigned count_bits;     /* of its first word */
    double *scores;          /* outputs x rows */
    double *log_normalizers; /* by row; NULL for a single output */
    uint64_t *cells;         /* by row */

    /* Of the current cells: */
    double gradient_scale, hessian_scale; /* the quantized value of 1 */
    double noise; /* the expected quantized gain per degree of freedom of noise */

    Magnitudes magnitudes[MAX_CLASSES]; /* by output, in its last pass */

    /* The leaves of the last tree, if it is yet to be added to the scores. */
    bool has_pending_tree;
    uint16_t *node_of_row;
    double value_of_node[MAX_TREE_NODES];
} Gradients;

size_t count_cell_words(const Objective *objective, const Dataset *data);
double gradients_bytes(const Objective *objective, const Dataset *data, size_t max_rows);
bool gradients_init(Gradients *gradients, const Bins *bins, const Objective *objective,
                    size_t max_rows, Arena *arena);

/* Sets the score of every row of the loaded bins to `base`, plus the logarithm of any exposure. */
void gradients_start(Gradients *gradients, const double *base, Job *job);

/* Adds the pending tree to the scores, and sets the cells for `output`. A round's outputs must come
 * in order: all its trees are fitted at its initial probabilities. */
void gradients_update(Gradients *gradients, size_t output, Job *job);

static inline Sums unpack_cell(const Gradients *gradients, const uint64_t *cell) {
    uint64_t rows = cell[0] & (((uint64_t)1 << gradients->count_bits) - 1);
    return (Sums){(double)(int64_t)rows, (double)((int64_t)cell[0] >> gradients->count_bits),
                  (double)(int64_t)(gradients->words == 2 ? cell[1] : rows)};
}

/* Returns the sums of one bin of `feature`. */
static inline Sums get_bin_sums(const Gradients *gradients, const uint64_t *histogram,
                                const BinnedFeature *feature, size_t bin) {
    return unpack_cell(gradients, histogram + feature_get_cell(feature, bin) * gradients->words);
}

static inline Sums add_sums(Sums a, Sums b) {
    return (Sums){a.rows + b.rows, a.gradient + b.gradient, a.hessian + b.hessian};
}

static inline Sums subtract_sums(Sums a, Sums b) {
    return (Sums){a.rows - b.rows, a.gradient - b.gradient, a.hessian - b.hessian};
}
