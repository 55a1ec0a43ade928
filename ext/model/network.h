/* The sum of several multilayer perceptrons, its members, which share their inputs. Folds and
 * stored models both predict with network_apply. docs/networks.md describes the method. */
#pragma once

#include <stdint.h>

#include "util/numeric.h"

constexpr int LAYER_COUNT = 3; /* two hidden layers and the output layer */
constexpr int OUTPUT_LAYER = LAYER_COUNT - 1;

/* A layer of all the members is one select list in SQL, of which PostgreSQL allows 1,664 items. */
constexpr int MAX_NETWORK_INPUTS = 320;
constexpr int MAX_UNITS = 128;
constexpr int MAX_NETWORK_MEMBERS = 12;
constexpr int MAX_QUANTIZED_WEIGHT = 4095;

enum { INPUT_NUMBER = -1, INPUT_MISSING = -2 };

/* Its value is (x - centre) * factor, where x is the feature's deviation from its mean clipped to
 * [low, high], or an indicator. */
typedef struct {
    int feature;
    int level; /* the index of the indicated level, INPUT_NUMBER or INPUT_MISSING */
    double centre, factor, low, high;
} NetworkInput;

typedef struct {
    size_t inputs, units, outputs, members;
} NetworkShape;

/* A matrix of a member's weights, stored by rows. Its last row is the biases. */
typedef struct {
    size_t rows, columns, stride, offset;
} Layer;

static inline size_t pad_to_float_lanes(size_t count) {
    return 2 * padded_to_lanes(divide_up(count, 2));
}

/* For `index` LAYER_COUNT, `offset` is the size of one member's weights. */
static inline Layer get_layer(NetworkShape shape, size_t index) {
    Layer layer = {};
    for (size_t i = 0; i <= index; i++) {
        size_t columns = i < OUTPUT_LAYER ? shape.units : shape.outputs;
        layer = (Layer){(i == 0 ? shape.inputs : shape.units) + 1, columns,
                        pad_to_float_lanes(columns), layer.offset + layer.rows * layer.stride};
    }
    return layer;
}

static inline size_t get_member_size(NetworkShape shape) {
    return get_layer(shape, LAYER_COUNT).offset;
}

typedef struct {
    NetworkShape shape;
    NetworkInput *inputs;
    double *weights; /* by member; integers, to be multiplied by their layer's scale */
    double scales[MAX_NETWORK_MEMBERS][LAYER_COUNT];
    double low, high; /* the bounds of an output, before the model's base is added */
} Network;

static inline double *get_weights(const Network *network, size_t member, Layer layer) {
    return network->weights + member * get_member_size(network->shape) + layer.offset;
}

/* Transforms `values` (features x rows) into `encoded` (`count` x rows), and appends a row of ones.
 * A value is a number minus its mean or a level index, and NaN if it is missing or unseen. */
void network_encode(const NetworkInput *inputs, size_t count, const double *values, size_t rows,
                    double *encoded);

constexpr int NETWORK_SCRATCH_PER_ROW = 2 * (MAX_UNITS + LANES);

/* Sets `outputs` (rows x outputs) from network_encode's result. `scratch` is aligned as an arena
 * aligns it. */
void network_apply(const Network *network, const double *encoded, size_t rows, double *scratch,
                   double *outputs);
