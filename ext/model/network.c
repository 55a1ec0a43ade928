#include "model/network.h"

#include <string.h>

#include "util/product.h"

VECTORIZED static void encode_input(NetworkInput input, const double *values, size_t rows,
                                    double *encoded) {
#pragma omp simd
    for (size_t i = 0; i < rows; i++) {
        bool is_missing = isnan(values[i]);
        double number = double_min(input.high, double_max(input.low, is_missing ? 0 : values[i]));
        double indicator = is_missing ? input.centre : values[i] == input.level ? 1.0 : 0.0;
        double x = input.level == INPUT_NUMBER    ? number
                   : input.level == INPUT_MISSING ? (is_missing ? 1.0 : 0.0)
                                                  : indicator;
        encoded[i] = (x - input.centre) * input.factor;
    }
}

void network_encode(const NetworkInput *inputs, size_t count, const double *values, size_t rows,
                    double *encoded) {
    for (size_t i = 0; i < count; i++) {
        encode_input(inputs[i], values + (size_t)inputs[i].feature * rows, rows,
                     encoded + i * rows);
    }
    for (size_t i = 0; i < rows; i++) {
        encoded[count * rows + i] = 1;
    }
}

/* The hard swish (Howard et al., 2019). Each row of `activations` ends in a 1, for the biases. */
VECTORIZED static void activate(Layer layer, double scale, const double *sums, size_t rows,
                                double *activations) {
    for (size_t i = 0; i < rows; i++, sums += layer.stride, activations += layer.stride + LANES) {
#pragma omp simd
        for (size_t j = 0; j < layer.stride; j++) {
            double z = scale * sums[j];
            activations[j] = z * double_min(6, double_max(0, z + 3)) * (1.0 / 6);
        }
        activations[layer.columns] = 1;
    }
}

void network_apply(const Network *network, const double *encoded, size_t rows, double *scratch,
                   double *outputs) {
    NetworkShape shape = network->shape;
    double *sums = scratch, *activations = scratch + rows * MAX_UNITS;
    memset(outputs, 0, rows * shape.outputs * sizeof *outputs);
    for (size_t member = 0; member < shape.members; member++) {
        Operand left = {encoded, rows, shape.inputs + 1, 1, rows};
        for (size_t index = 0; index < LAYER_COUNT; index++) {
            Layer layer = get_layer(shape, index);
            double scale = network->scales[member][index];
            multiply(left, get_weights(network, member, layer), layer.stride, false, sums);
            if (index < OUTPUT_LAYER) {
                activate(layer, scale, sums, rows, activations);
                left = (Operand){activations, rows, shape.units + 1, layer.stride + LANES, 1};
            }
            for (size_t k = 0; index == OUTPUT_LAYER && k < shape.outputs; k++) {
                for (size_t i = 0; i < rows; i++) {
                    outputs[i * shape.outputs + k] += scale * sums[i * layer.stride + k];
                }
            }
        }
    }
    for (size_t i = 0; i < rows * shape.outputs; i++) {
        outputs[i] = double_min(network->high, double_max(network->low, outputs[i]));
    }
}
