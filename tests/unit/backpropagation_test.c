/* The trainer's gradients against central differences of a loss that is computed here. */
#include "learn/mlp/trainer.h"
#include "objective/family.h"
#include "support/test.h"
#include "util/splitmix.h"

constexpr int ROW_COUNT = 13;
constexpr int ROW_STRIDE = 16;
constexpr int INPUT_COUNT = 7;

static double draw_uniform() {
    static uint64_t draw_count;
    return (double)random_at(1, draw_count++) * 0x1p-63 - 1;
}

static double compute_row_loss(const Trainer *trainer, const double *parameters, const Batch *batch,
                               size_t row) {
    NetworkShape shape = trainer->shape;
    double values[MAX_UNITS + 1] = {}, sums[MAX_UNITS] = {}, normalizer = 0;
    for (size_t i = 0; i <= shape.inputs; i++) {
        values[i] =
            (double)batch->inputs[i * ROW_STRIDE + row] * parameters[get_member_size(shape) + i];
    }
    for (size_t index = 0; index < LAYER_COUNT; index++) {
        Layer layer = get_layer(shape, index);
        for (size_t j = 0; j < layer.columns; j++) {
            sums[j] = index == OUTPUT_LAYER ? trainer->base[j] : 0;
            for (size_t i = 0; i < layer.rows; i++) {
                sums[j] += values[i] * parameters[layer.offset + i * layer.stride + j];
            }
        }
        for (size_t j = 0; j < layer.columns; j++) {
            values[j] = sums[j] * fmin(6, fmax(0, sums[j] + 3)) / 6;
        }
        values[layer.columns] = 1;
    }
    double target = batch->targets[row];
    if (shape.outputs == 1) {
        return trainer->objective->is_quadratic ? pow(sums[0] - target, 2) / 2
                                                : log1p(exp(sums[0])) - target * sums[0];
    }
    for (size_t k = 0; k < shape.outputs; k++) {
        normalizer += exp(sums[k]);
    }
    return log(normalizer) - sums[(size_t)target];
}

static double differentiate_numerically(const Trainer *trainer, double *parameters,
                                        const Batch *batch, size_t index) {
    const double step = 1e-6, original = parameters[index];
    double difference = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        parameters[index] = original + sign * step;
        for (size_t row = 0; row < ROW_COUNT; row++) {
            difference +=
                sign * batch->weights[row] * compute_row_loss(trainer, parameters, batch, row);
        }
    }
    parameters[index] = original;
    return difference / (2 * step);
}

/* The inputs are large enough to reach all three parts of the activation. */
static void assert_gradients_match(const Objective *objective, size_t units, size_t outputs) {
    Error error = {};
    Arena arena = {.error = &error};
    NetworkShape shape = {INPUT_COUNT, units, outputs, 2};
    Trainer trainer;
    float inputs[(INPUT_COUNT + 1) * ROW_STRIDE];
    double targets[ROW_COUNT], weights[ROW_COUNT], base[] = {0.3, -0.2, 0.5};
    Batch batch = {ROW_COUNT, ROW_STRIDE, inputs, targets, weights};
    for (size_t i = 0; i < LENGTH(inputs); i++) {
        inputs[i] = i / ROW_STRIDE < INPUT_COUNT ? (float)(8 * draw_uniform()) : 1;
    }
    for (size_t i = 0; i < ROW_COUNT; i++) {
        targets[i] = (double)(i % size_max(2, outputs));
        weights[i] = (1.5 + draw_uniform()) / ROW_COUNT;
    }
    assert_true(trainer_init(&trainer, shape, ROW_STRIDE, &arena));
    trainer.objective = objective;
    trainer.base = base;
    trainer_reset(&trainer, shape, 1);
    for (size_t step = 1; step <= 3; step++) { /* so that the output layer is not 0 */
        trainer_take_step(&trainer, &batch, step, (StepSettings){0.1, 0.1, 0.01});
    }
    trainer_compute_gradients(&trainer, 1, &batch);
    size_t count = trainer.parameter_count, nonzero_count = 0;
    double *parameters = NEW(&arena, double, count);
    for (size_t i = 0; i < count; i++) {
        parameters[i] = trainer.parameters[count + i];
    }
    for (size_t i = 0; i < count; i++) {
        double expected = differentiate_numerically(&trainer, parameters, &batch, i);
        assert_close(trainer.gradients[i], expected, 2e-5);
        nonzero_count += fabs(expected) > 1e-3 ? 1 : 0;
    }
    assert_true(nonzero_count > INPUT_COUNT * units);
    arena_free(&arena);
}

static void test_gradients_match_finite_differences(void **state) {
    assert_gradients_match(REGRESSION.objective, 5, 1);
    assert_gradients_match(CLASSIFICATION.objective, 16, 1);
    assert_gradients_match(CLASSIFICATION.multiclass_objective, 19, 3);
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_gradients_match_finite_differences)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
