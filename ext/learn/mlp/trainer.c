#include "learn/mlp/trainer.h"

#include <string.h>

#include "util/exp_log.h"
#include "util/product.h"
#include "util/splitmix.h"

constexpr int ACTIVATION_STRIDE = MAX_UNITS + 2 * LANES;

static size_t count_parameters(NetworkShape shape) {
    return get_member_size(shape) + pad_to_float_lanes(shape.inputs + 1);
}

double trainer_bytes(NetworkShape shape, size_t rows) {
    return (double)(sizeof(float) * ((4 * shape.members + 2) * count_parameters(shape) +
                                     (7 * rows + MAX_UNITS) * ACTIVATION_STRIDE) +
                    sizeof(double) * (shape.outputs + 3) * rows);
}

bool trainer_init(Trainer *trainer, NetworkShape shape, size_t rows, Arena *arena) {
    size_t count = count_parameters(shape), size = rows * ACTIVATION_STRIDE;
    *trainer = (Trainer){
        .parameters = NEW(arena, float, (4 * shape.members * count)),
        .gradients = NEW(arena, float, count),
        .gated = NEW(arena, float, count),
        .transposed = NEW(arena, float, ((size_t)MAX_UNITS * ACTIVATION_STRIDE)),
        .sums = {NEW(arena, float, size), NEW(arena, float, size), NEW(arena, float, size)},
        .activations = {NEW(arena, float, size), NEW(arena, float, size)},
        .deltas = {NEW(arena, float, size), NEW(arena, float, size)},
        .outputs = NEW(arena, double, ((shape.outputs + 3) * rows))};
    return !arena->failed;
}

void trainer_reset(Trainer *trainer, NetworkShape shape, uint64_t seed) {
    size_t count = trainer->parameter_count = count_parameters(shape);
    trainer->shape = shape;
    trainer->moments = trainer->parameters + shape.members * count;
    trainer->squares = trainer->moments + shape.members * count;
    trainer->averages = trainer->squares + shape.members * count;
    memset(trainer->parameters, 0, 4 * shape.members * count * sizeof(float));
    for (size_t member = 0, draw = 0; member < shape.members; member++) {
        float *parameters = trainer->parameters + member * count;
        for (size_t index = 0; index < OUTPUT_LAYER; index++) {
            Layer layer = get_layer(shape, index);
            double bound = sqrt(3 / (double)layer.rows);
            for (size_t i = 0; i < layer.rows * layer.columns; i++) {
                parameters[layer.offset + i / layer.columns * layer.stride + i % layer.columns] =
                    (float)(bound * ((double)random_at(seed, draw++) * 0x1p-63 - 1));
            }
        }
        for (size_t i = 0; i <= shape.inputs; i++) {
            parameters[get_member_size(shape) + i] = 1;
        }
    }
}

/* The hard swish, as in network.c, and its derivative. */
ALWAYS_INLINE void activate(Layer layer, size_t rows, float *sums, float *activations) {
    for (size_t i = 0; i < rows; i++, sums += layer.stride, activations += ACTIVATION_STRIDE) {
#pragma omp simd
        for (size_t j = 0; j < layer.stride; j++) {
            float z = sums[j], ramp = z * (1.0F / 6) + 0.5F;
            float clipped = ramp < 0 ? 0 : ramp > 1 ? 1 : ramp;
            activations[j] = z * clipped;
            sums[j] = clipped == ramp ? 2 * ramp - 0.5F : clipped;
        }
        activations[layer.columns] = 1;
    }
}

/* Replaces the output layer's sums by the loss's derivatives with respect to them. */
ALWAYS_INLINE void differentiate_loss(const Trainer *trainer, const Batch *batch, Layer layer) {
    size_t rows = batch->rows, count = layer.columns;
    double *outputs = trainer->outputs, *log_normalizers = outputs + count * rows,
           *gradients = log_normalizers + rows, *scratch = gradients + rows;
    float *sums = trainer->sums[OUTPUT_LAYER];
    for (size_t i = 0; i < rows; i++) {
        log_normalizers[i] = -INFINITY;
        scratch[i] = 0;
        for (size_t k = 0; k < count; k++) {
            outputs[k * rows + i] = trainer->base[k] + (double)sums[i * layer.stride + k];
            log_normalizers[i] = double_max(log_normalizers[i], outputs[k * rows + i]);
        }
    }
    for (size_t k = 0; count > 1 && k < count; k++) {
#pragma omp simd
        for (size_t i = 0; i < rows; i++) {
            scratch[i] += bounded_exp(outputs[k * rows + i] - log_normalizers[i]);
        }
    }
    for (size_t i = 0; count > 1 && i < rows; i++) {
        log_normalizers[i] += vector_log(scratch[i]);
    }
    for (size_t k = 0; k < count; k++) {
        OutputBlock block = {rows, k, outputs + k * rows, batch->targets, log_normalizers};
        trainer->objective->compute_derivatives(block, gradients, scratch);
        for (size_t i = 0; i < rows; i++) { /* subnormal floats are slow on some processors */
            double gradient = batch->weights[i] * gradients[i];
            sums[i * layer.stride + k] = fabs(gradient) < 1e-12 ? 0 : (float)gradient;
        }
    }
}

/* Returns the derivatives with respect to the previous layer's sums. */
ALWAYS_INLINE const float *propagate_deltas(const Trainer *trainer, size_t index,
                                            const float *parameters, const float *deltas,
                                            size_t rows) {
    Layer layer = get_layer(trainer->shape, index);
    size_t stride = get_layer(trainer->shape, index - 1).stride;
    float *previous = trainer->deltas[index - 1];
    for (size_t j = 0; j < layer.columns; j++) {
        for (size_t i = 0; i < stride; i++) {
            trainer->transposed[j * stride + i] =
                i + 1 < layer.rows ? parameters[layer.offset + i * layer.stride + j] : 0;
        }
    }
    multiply_floats((FloatOperand){deltas, rows, layer.columns, layer.stride, 1},
                    trainer->transposed, stride, previous);
    const float *derivatives = trainer->sums[index - 1];
#pragma omp simd
    for (size_t i = 0; i < rows * stride; i++) {
        previous[i] *= derivatives[i];
    }
    return previous;
}

VECTORIZED static void backpropagate(Trainer *trainer, const float *parameters,
                                     const Batch *batch) {
    NetworkShape shape = trainer->shape;
    Layer first = get_layer(shape, 0);
    size_t rows = batch->rows, gates = get_member_size(shape);
    for (size_t i = 0; i < first.rows; i++) {
        float gate = parameters[gates + i], *gated = trainer->gated;
#pragma omp simd
        for (size_t j = i * first.stride; j < (i + 1) * first.stride; j++) {
            gated[j] = gate * parameters[j];
        }
    }
    FloatOperand operands[LAYER_COUNT] = {{batch->inputs, rows, first.rows, 1, batch->stride}};
    for (size_t index = 0; index < LAYER_COUNT; index++) {
        Layer layer = get_layer(shape, index);
        multiply_floats(operands[index], index ? parameters + layer.offset : trainer->gated,
                        layer.stride, trainer->sums[index]);
        if (index < OUTPUT_LAYER) {
            activate(layer, rows, trainer->sums[index], trainer->activations[index]);
            operands[index + 1] = (FloatOperand){trainer->activations[index], rows, shape.units + 1,
                                                 ACTIVATION_STRIDE, 1};
        }
    }
    differentiate_loss(trainer, batch, get_layer(shape, OUTPUT_LAYER));
    const float *deltas = trainer->sums[OUTPUT_LAYER];
    for (size_t index = LAYER_COUNT; index-- > 0;) {
        Layer layer = get_layer(shape, index);
        FloatOperand left = operands[index];
        multiply_floats(
            (FloatOperand){left.values, left.columns, rows, left.column_step, left.row_step},
            deltas, layer.stride, trainer->gradients + layer.offset);
        deltas = index ? propagate_deltas(trainer, index, parameters, deltas, rows) : nullptr;
    }
    for (size_t i = 0; i < first.rows; i++) {
        float gate = parameters[gates + i], sum = 0, *gradients = trainer->gradients;
#pragma omp simd reduction(+ : sum)
        for (size_t j = i * first.stride; j < (i + 1) * first.stride; j++) {
            sum += gradients[j] * parameters[j];
            gradients[j] *= gate;
        }
        gradients[gates + i] = sum;
    }
}

void trainer_compute_gradients(Trainer *trainer, size_t member, const Batch *batch) {
    size_t gates = get_member_size(trainer->shape);
    memset(trainer->gradients + gates, 0, (trainer->parameter_count - gates) * sizeof(float));
    backpropagate(trainer, trainer->parameters + member * trainer->parameter_count, batch);
}

/* AdamW (Loshchilov and Hutter, 2019), with the bias corrections applied to the averaging rates. */
typedef struct {
    float rate, retention, moment_rate, square_rate, average_rate;
} Update;

VECTORIZED static void update_parameters(const Trainer *trainer, size_t member, Update update) {
    size_t count = trainer->parameter_count, first = member * count;
    float *parameters = trainer->parameters + first, *moments = trainer->moments + first,
          *squares = trainer->squares + first, *averages = trainer->averages + first;
    const float *gradients = trainer->gradients;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        float moment = moments[i] + update.moment_rate * (gradients[i] - moments[i]);
        moments[i] = moment = fabsf(moment) < 1e-20F ? 0 : moment;
        squares[i] += update.square_rate * (gradients[i] * gradients[i] + 1e-14F - squares[i]);
        parameters[i] = update.retention * parameters[i] - update.rate * moment / sqrtf(squares[i]);
        averages[i] += update.average_rate * (parameters[i] - averages[i]);
    }
}

void trainer_take_step(Trainer *trainer, const Batch *batch, size_t step, StepSettings settings) {
    constexpr double RATE_DECAY_STEPS = 300;
    constexpr double AVERAGING_ORDER = 6; /* step t has a weight of about t^5 in the average */
    double t = (double)step, rate = settings.rate / sqrt(1 + t / RATE_DECAY_STEPS);
    Update update = {(float)rate, (float)exp(-rate * settings.decay),
                     (float)(0.1 / (1 - pow(0.9, t))), (float)(0.01 / (1 - pow(0.99, t))),
                     (float)(AVERAGING_ORDER / (AVERAGING_ORDER + t - 1))};
    size_t gates = get_member_size(trainer->shape);
    for (size_t member = 0; member < trainer->shape.members; member++) {
        const float *parameters = trainer->parameters + member * trainer->parameter_count;
        trainer_compute_gradients(trainer, member, batch);
        for (size_t i = gates; i < gates + trainer->shape.inputs; i++) {
            trainer->gradients[i] += copysignf((float)settings.l1, parameters[i]);
        }
        update_parameters(trainer, member, update);
    }
}
