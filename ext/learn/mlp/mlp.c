/* The neural network learners. inputs.c chooses a fold's inputs, trainer.c takes the steps, and the
 * running average of the weights is saved at each point. docs/networks.md describes the method. */
#include <float.h>

#include "learn/mlp/inputs.h"
#include "learn/mlp/trainer.h"
#include "split/stored_order.h"
#include "util/product.h"
#include "util/splitmix.h"

enum { STEPS, UNITS, NETWORKS, RATE, DECAY, BATCH_SIZE, L1 };

typedef struct {
    const Problem *problem;
    const FoldAssignment *assignment;
    /* The maximum sizes over the grid, and the multiplications of one fold: */
    NetworkShape shape;
    size_t points, batch_rows;
    double multiplications;
} MlpShared;

typedef struct {
    MlpShared shared;
    Row *rows; /* the training rows, which are shuffled as they are drawn */
    size_t row_count, next_row, draw_count;
    uint64_t *is_training; /* scratch: a bit per stored row */
    Tile tile;
    Standardizer standardizer;
    InputSet inputs;
    Trainer trainer;
    Batch batch;
    double *encoded;
    float *unwhitened;
    double target_offset, target_scale, base[MAX_CLASSES], class_fractions[MAX_CLASSES];
    NetworkFit result;
} MlpSolver;

static NetworkShape get_shape(const Problem *problem, size_t point, size_t inputs) {
    const double *values = problem->points[point].value;
    return (NetworkShape){inputs, (size_t)values[UNITS], output_count(&problem->data->classes),
                          (size_t)values[NETWORKS]};
}

static MlpShared compute_requirements(const Problem *problem, const FoldAssignment *assignment) {
    size_t inputs = get_max_input_count(problem->data);
    MlpShared shared = {problem, assignment, get_shape(problem, 0, inputs), 0, 0, 0};
    for (size_t end = 0; end < problem->point_count;) {
        size_t points = problem_get_path(problem, end).count;
        end += points;
        const double *values = problem->points[end - 1].value;
        NetworkShape shape = get_shape(problem, end - 1, inputs);
        shared.shape.units = size_max(shared.shape.units, shape.units);
        shared.shape.members = size_max(shared.shape.members, shape.members);
        shared.points = size_max(shared.points, points);
        shared.batch_rows =
            size_max(shared.batch_rows, pad_to_float_lanes((size_t)values[BATCH_SIZE]));
        shared.multiplications += 3 * values[STEPS] * values[BATCH_SIZE] *
                                  (double)(shape.members * get_member_size(shape));
    }
    return shared;
}

static Cost estimate_cost(const Problem *problem, const FoldAssignment *assignment) {
    const Dataset *data = problem->data;
    MlpShared shared = compute_requirements(problem, assignment);
    NetworkShape shape = shared.shape;
    size_t doubles = shared.points * shape.members * get_member_size(shape) +
                     2 * shared.batch_rows * (shape.inputs + 3);
    return (Cost){.solver_bytes =
                      tile_bytes(data, INPUT_SAMPLE_ROWS) + input_set_bytes(data) +
                      trainer_bytes(shape, shared.batch_rows) +
                      (double)(sizeof(double) * doubles + divide_up(data->table->store.count, 8) +
                               sizeof(Row) * assignment->order.count),
                  .operations = (double)assignment->fold_count * shared.multiplications,
                  .scratch_per_row = network_scratch_per_row(data)};
}

static void *prepare(const Problem *problem, const FoldAssignment *assignment, size_t,
                     Arena *arena) {
    MlpShared *shared = NEW(arena, MlpShared, 1);
    if (shared) {
        *shared = compute_requirements(problem, assignment);
    }
    return shared;
}

static void *new_solver(const void *prepared, size_t, Arena *arena) {
    const MlpShared *shared = prepared;
    const Problem *problem = shared->problem;
    const Dataset *data = problem->data;
    size_t batch_size = shared->batch_rows * (shared->shape.inputs + 1);
    MlpSolver *solver = NEW(arena, MlpSolver, 1);
    if (!solver || !tile_init(&solver->tile, data, INPUT_SAMPLE_ROWS, arena) ||
        !standardizer_init(&solver->standardizer, problem, arena) ||
        !input_set_init(&solver->inputs, data, arena) ||
        !trainer_init(&solver->trainer, shared->shape, shared->batch_rows, arena) ||
        !network_fit_init(&solver->result, data, shared->shape, shared->points, arena)) {
        return nullptr;
    }
    solver->shared = *shared;
    solver->rows = NEW(arena, Row, shared->assignment->order.count);
    solver->is_training = NEW(arena, uint64_t, divide_up(data->table->store.count, 64));
    solver->encoded = NEW(arena, double, batch_size);
    solver->unwhitened = NEW(arena, float, batch_size);
    solver->batch = (Batch){.inputs = NEW(arena, float, batch_size),
                            .targets = NEW(arena, double, shared->batch_rows),
                            .weights = NEW(arena, double, shared->batch_rows)};
    solver->standardizer.standardize = true;
    solver->trainer.objective = problem_get_objective(problem);
    solver->trainer.base = solver->base;
    solver->result.link = problem->learner->family->link;
    solver->result.fit.class_fractions = solver->class_fractions;
    return arena->failed ? nullptr : solver;
}

/* Continues a Fisher-Yates shuffle by `count` rows, or starts the next if fewer remain. */
static RowList draw_rows(MlpSolver *solver, size_t count) {
    count = size_min(count, solver->row_count);
    size_t first = solver->next_row + count <= solver->row_count ? solver->next_row : 0;
    for (size_t i = first; i < first + count; i++) {
        uint64_t bits = random_at(~(uint64_t)solver->shared.problem->seed, solver->draw_count++);
        size_t other = i + (size_t)((bits >> 32) * (solver->row_count - i) >> 32);
        Row row = solver->rows[other];
        solver->rows[other] = solver->rows[i];
        solver->rows[i] = row;
    }
    solver->next_row = first + count;
    return (RowList){solver->rows + first, count};
}

/* Sets the statistics of the features and the target. Returns the members common to every point's
 * network. A numeric target is standardised for training. */
static Network summarize_rows(MlpSolver *solver, RowList rows) {
    constexpr double MAX_LOGIT = 15;
    Standardizer *standardizer = &solver->standardizer;
    NetworkFit *result = &solver->result;
    const Dataset *data = result->fit.data;
    standardizer_from_rows(standardizer, (TrainingRows){{rows}, rows.count}, &solver->tile);
    standardizer_attach_to_fit(standardizer, &result->fit);
    double *centre = &standardizer->centre[target_index(&data->terms)];
    double mean = result->fit.target_mean += *centre, min = mean, max = mean;
    bool has_classes = data->classes.count > 0;
    *centre = 0;
    memset(solver->class_fractions, 0, sizeof solver->class_fractions);
    for (size_t i = 0; i < rows.count && job_continues(standardizer->job);
         i += solver->tile.count) {
        (void)tile_next(&solver->tile, &(RowList){rows.rows + i, rows.count - i},
                        standardizer->centre);
        for (size_t j = 0; j < solver->tile.count; j++) {
            double target = tile_get_target(&solver->tile, j);
            solver->class_fractions[has_classes ? (size_t)target : 0] +=
                solver->tile.weight[j] / standardizer->weight;
            min = double_min(min, target);
            max = double_max(max, target);
        }
    }
    for (size_t k = 0, outputs = output_count(&data->classes); k < outputs; k++) {
        result->base[k] =
            solver->trainer.objective->apply_link(outputs > 1 ? solver->class_fractions[k] : mean);
        solver->base[k] = has_classes ? result->base[k] : 0;
    }
    solver->target_offset = has_classes ? 0 : mean;
    solver->target_scale =
        has_classes || !(standardizer->target_sd > 0) ? 1 : standardizer->target_sd;
    double margin = (max - min) / 4, low = min >= 0 ? fmax(0, min - margin) : min - margin;
    return (Network){.inputs = solver->inputs.items,
                     .low = has_classes ? -MAX_LOGIT : low - mean,
                     .high = has_classes ? MAX_LOGIT : max + margin - mean};
}

VECTORIZED static void load_batch(MlpSolver *solver, RowList rows) {
    const InputSet *inputs = &solver->inputs;
    Batch *batch = &solver->batch;
    Tile *tile = &solver->tile;
    size_t count = batch->rows = rows.count, order = inputs->number_count;
    size_t stride = batch->stride = pad_to_float_lanes(count);
    (void)tile_next(tile, &rows, solver->result.fit.centre);
    network_fit_decode(&solver->result, tile, inputs->values);
    network_encode(inputs->items, inputs->count, inputs->values, count, solver->encoded);
    for (size_t i = 0; i <= inputs->count; i++) {
        float *converted = (i < order ? solver->unwhitened : batch->inputs) + i * stride;
#pragma omp simd
        for (size_t j = 0; j < count; j++) {
            converted[j] = (float)solver->encoded[i * count + j];
        }
    }
    multiply_floats((FloatOperand){inputs->whitening, order, order, order, 1}, solver->unwhitened,
                    stride, batch->inputs);
    double batch_weight = solver->standardizer.weight / (double)solver->row_count * (double)count;
    for (size_t i = 0; i < count; i++) {
        batch->targets[i] =
            (tile_get_target(tile, i) - solver->target_offset) / solver->target_scale;
        batch->weights[i] = tile->weight[i] / batch_weight;
    }
}

/* Returns the layer's scale, which is not finite if a weight is not. */
VECTORIZED static double quantize_weights(const float *weights, size_t count, double *integers) {
    float max = FLT_MIN, sum = 0;
#pragma omp simd reduction(max : max) reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        max = fabsf(weights[i]) > max ? fabsf(weights[i]) : max;
        sum += weights[i];
    }
    double factor = MAX_QUANTIZED_WEIGHT / (double)max;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        integers[i] = rint((double)weights[i] * factor) + 0.0;
    }
    return isfinite(sum) ? 1 / factor : NAN;
}

/* Saves the averaged weights, with the gates and the whitening multiplied into the first layer.
 * Returns false if training diverged. */
static bool save_network(MlpSolver *solver, Network *network) {
    const Trainer *trainer = &solver->trainer;
    NetworkShape shape = network->shape;
    size_t size = get_member_size(shape), order = solver->inputs.number_count;
    Layer first = get_layer(shape, 0);
    float *weights = trainer->gradients;
    bool is_finite = true;
    for (size_t member = 0; member < shape.members; member++) {
        const float *averages = trainer->averages + member * trainer->parameter_count;
        memcpy(weights, averages, size * sizeof(float));
        for (size_t i = 0; i < first.rows; i++) {
            for (size_t j = i * first.stride; j < (i + 1) * first.stride; j++) {
                trainer->gated[j] = weights[j] *= averages[size + i];
            }
        }
        multiply_floats((FloatOperand){solver->inputs.whitening, order, order, order, 1},
                        trainer->gated, first.stride, weights);
        for (size_t index = 0; index < LAYER_COUNT; index++) {
            Layer layer = get_layer(shape, index);
            network->scales[member][index] =
                quantize_weights(weights + layer.offset, layer.rows * layer.stride,
                                 get_weights(network, member, layer)) *
                (index == OUTPUT_LAYER ? solver->target_scale / (double)shape.members : 1);
            is_finite &= isfinite(network->scales[member][index]) != 0;
        }
    }
    return is_finite;
}

static const Fit *fit(void *state, FitTask task) {
    MlpSolver *solver = state;
    const Problem *problem = solver->shared.problem;
    Fit *result = &solver->result.fit;
    result->points = task.points;
    result->stride = padded_to_lanes(task.points.count);
    RowList rows = list_in_stored_order(
        training_rows(solver->shared.assignment, task.fold), solver->is_training,
        divide_up(problem->data->table->store.count, 64), solver->rows, problem->job);
    solver->row_count = rows.count;
    solver->next_row = solver->draw_count = 0;
    Network common = summarize_rows(solver, rows);
    if (!job_continues(problem->job)) {
        return result;
    }
    (void)draw_rows(solver, INPUT_SAMPLE_ROWS);
    input_set_choose(&solver->inputs, &solver->standardizer, &solver->result, rows, &solver->tile);
    common.shape = get_shape(problem, task.points.first, solver->inputs.count);
    trainer_reset(&solver->trainer, common.shape, (uint64_t)problem->seed);
    for (size_t point = 0, step = 0; point < task.points.count && job_continues(problem->job);
         point++) {
        const double *values = problem->points[task.points.first + point].value;
        while (step < (size_t)values[STEPS] && job_continues(problem->job)) {
            load_batch(solver, draw_rows(solver, (size_t)values[BATCH_SIZE]));
            trainer_take_step(&solver->trainer, &solver->batch, ++step,
                              (StepSettings){values[RATE], values[DECAY], values[L1]});
        }
        Network *network = &solver->result.networks[point];
        common.weights = network->weights;
        *network = common;
        result->nonzero[point] = save_network(solver, network) ? (double)common.shape.inputs : NAN;
    }
    return result;
}

static const double UNIT_COUNTS[] = {32}, RATES[] = {0.03}, BATCH_SIZES[] = {128};

static const Parameter PARAMETERS[] = {
    [STEPS] = {"steps", "The number of gradient steps; more give a closer fit", SCALE_INTEGER, 1,
               1000000, "from 1 to 1,000,000", nullptr, 0},
    [UNITS] = {"units", "The width of each of the two hidden layers", SCALE_INTEGER, 1, MAX_UNITS,
               "from 1 to 128", UNIT_COUNTS, COUNT_OF(UNIT_COUNTS)},
    [NETWORKS] = {"networks", "The number of networks that are averaged", SCALE_INTEGER, 1,
                  MAX_NETWORK_MEMBERS, "from 1 to 12", nullptr, 0},
    [RATE] = {"rate", "The learning rate", SCALE_LOG, DBL_MIN, 1, "above 0 and at most 1", RATES,
              COUNT_OF(RATES)},
    [DECAY] = {"decay", "The weight decay; larger gives a smoother fit", SCALE_LOG, 0, 100,
               "from 0 to 100", nullptr, 0},
    [BATCH_SIZE] = {"batch_size", "The number of rows in each step", SCALE_INTEGER, 1,
                    MAX_BATCH_ROWS, "from 1 to 512", BATCH_SIZES, COUNT_OF(BATCH_SIZES)},
    [L1] = {"l1", "The penalty on each input's scale; larger ignores more inputs", SCALE_LOG, 0, 1,
            "from 0 to 1", nullptr, 0}};

/* A strong L1 penalty suits a noisy target; it needs fewer steps, and with few rows a strong decay.
 * With many rows a weak penalty suffices, and each point is costly to score. */
static bool choose_automatic_values(const Problem *problem, size_t parameter,
                                    const ParameterSet *point, void **, ValueRange *range,
                                    Arena *) {
    constexpr int FEW_ROWS = 2000;
    constexpr int MANY_ROWS = 50000;
    size_t rows = problem->data->rows.count;
    bool has_many = rows > MANY_ROWS, is_strong = point->value[L1] > 1e-3;
    if (parameter == L1) {
        *range = has_many ? (ValueRange){5e-5, 5e-5, 1, false} : (ValueRange){2e-4, 4e-3, 2, false};
    } else if (parameter == STEPS) {
        double max = fmin(512, 4 * (double)rows) / (is_strong ? 2 : 1);
        double doublings = fmax(0, floor(log2(max / 8)));
        *range = has_many ? (ValueRange){1024, 4096, 2, false}
                          : (ValueRange){8, 8 * exp2(doublings), (size_t)doublings + 1, false};
    } else {
        double decay = is_strong && rows <= FEW_ROWS ? 1 : 0.02;
        double value = parameter == DECAY ? decay : has_many ? 1 : 2;
        *range = (ValueRange){value, value, 1, false};
    }
    return true;
}

#define NETWORK                                                                                    \
    .title = "Neural network", .compared_up_to = MAX_ROWS, .parameters = PARAMETERS,               \
    .parameter_count = COUNT_OF(PARAMETERS), .is_staged = true,                                    \
    .automatic_values = choose_automatic_values, .cost = estimate_cost, .prepare = prepare,        \
    .new_solver = new_solver, .fit = fit, .copy_fit = network_fit_copy

const Learner MLP = {
    .name = "mlp", .summary = "a neural network, for a number", .family = &REGRESSION, NETWORK};
const Learner MLP_CLASSIFIER = {.name = "mlp_classifier",
                                .summary = "a neural network, for classes",
                                .family = &CLASSIFICATION,
                                NETWORK};
