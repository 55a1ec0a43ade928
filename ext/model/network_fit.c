#include "model/network_fit.h"

#include <string.h>

#include "model/write.h"

void network_fit_decode(const NetworkFit *fit, const Tile *tile, double *values) {
    const Dataset *data = tile->data;
    decode_columns(&fit->decoder, tile, values, tile->count);
    for (size_t row = 0; row < tile->count; row++) {
        for (size_t i = tile->sparse_start[row]; i < tile->sparse_start[row + 1]; i++) {
            size_t term = data->terms.numbers + tile->sparse[i];
            if (term < data->terms.count && fit->fit.fractions[term] == 0) {
                values[fit->decoder.of_sparse[tile->sparse[i]].feature * tile->count + row] = NAN;
            }
        }
    }
}

size_t network_scratch_per_row(const Dataset *data) {
    return NETWORK_SCRATCH_PER_ROW + MAX_NETWORK_INPUTS + 1 + MAX_CLASSES +
           data->transformer.feature_count;
}

static void predict(const Fit *fit, const Tile *tile, double *scratch, double *predictions) {
    const NetworkFit *network_fit = (const NetworkFit *)fit;
    const Network *networks = network_fit->networks;
    size_t rows = tile->count, outputs = networks->shape.outputs;
    double *encoded = scratch + rows * NETWORK_SCRATCH_PER_ROW,
           *sums = encoded + rows * (MAX_NETWORK_INPUTS + 1), *values = sums + rows * MAX_CLASSES;
    network_fit_decode(network_fit, tile, values);
    network_encode(networks->inputs, networks->shape.inputs, values, rows, encoded);
    memset(predictions, 0, rows * fit_width(fit) * sizeof(double));
    for (size_t point = 0; point < fit->points.count && job_continues(fit->data->table->job);
         point++) {
        network_apply(&networks[point], encoded, rows, scratch, sums);
        for (size_t i = 0; i < rows * outputs; i++) {
            predictions[i * fit->stride + point] =
                fit_has_point(fit, point) ? network_fit->base[i % outputs] + sums[i] : NAN;
        }
    }
}

static json_t *describe_layer(const Network *network, size_t member, size_t index) {
    Layer layer = get_layer(network->shape, index);
    const double *weights = get_weights(network, member, layer);
    json_t *array = json_array();
    for (size_t i = 0; array && i < layer.rows * layer.columns; i++) {
        double weight = weights[i / layer.columns * layer.stride + i % layer.columns];
        array = json_append_item(array, json_integer((json_int_t)weight));
    }
    return json_pack("{sf so}", "scale", network->scales[member][index], "weights", array);
}

static json_t *describe(const Fit *fit, size_t point) {
    const NetworkFit *network_fit = (const NetworkFit *)fit;
    const Network *network = &network_fit->networks[point];
    json_t *inputs = json_array(), *layers = json_array();
    for (size_t i = 0; i < network->shape.inputs; i++) {
        NetworkInput input = network->inputs[i];
        inputs =
            json_append_item(inputs, json_pack("[iiffff]", input.feature, input.level, input.centre,
                                               input.factor, input.low, input.high));
    }
    for (size_t i = 0; i < network->shape.members * LAYER_COUNT; i++) {
        layers =
            json_append_item(layers, describe_layer(network, i / LAYER_COUNT, i % LAYER_COUNT));
    }
    return json_pack("{si ss ss so so so si sf sf so}", "format", 3, "kind", "mlp", "link",
                     network_fit->link->name, "base", describe_outputs(fit, network_fit->base, 1),
                     "features", describe_features(fit, nullptr, nullptr), "inputs", inputs,
                     "units", (int)network->shape.units, "low", network->low, "high", network->high,
                     "layers", layers);
}

bool network_fit_init(NetworkFit *fit, const Dataset *data, NetworkShape shape, size_t points,
                      Arena *arena) {
    size_t size = shape.members * get_member_size(shape);
    double *weights = NEW(arena, double, (points * size));
    *fit =
        (NetworkFit){.fit = fit_new(data, points, arena), .networks = NEW(arena, Network, points)};
    fit->fit.predict = predict;
    fit->fit.describe = describe;
    for (size_t point = 0; point < points && !arena->failed; point++) {
        fit->networks[point].weights = weights + point * size;
        fit->fit.df[point] = NAN;
    }
    return decoder_init(&fit->decoder, data, arena);
}

const Fit *network_fit_copy(const Fit *refit, Arena *arena) {
    const NetworkFit *original = (const NetworkFit *)refit;
    NetworkShape shape = original->networks->shape;
    NetworkFit *copy = NEW(arena, NetworkFit, 1), storage;
    if (!copy || !network_fit_init(&storage, refit->data, shape, refit->points.count, arena)) {
        return nullptr;
    }
    *copy = *original;
    copy->networks = storage.networks;
    copy->fit.nonzero =
        memcpy(storage.fit.nonzero, refit->nonzero, refit->points.count * sizeof(double));
    for (size_t point = 0; point < refit->points.count; point++) {
        double *weights = memcpy(storage.networks[point].weights, original->networks[point].weights,
                                 shape.members * get_member_size(shape) * sizeof(double));
        copy->networks[point] = original->networks[point];
        copy->networks[point].weights = weights;
    }
    return &copy->fit;
}
