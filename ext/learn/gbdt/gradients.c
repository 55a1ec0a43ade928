#include "learn/gbdt/gradients.h"

#include "util/exp_log.h"

constexpr int BLOCK_ROWS = 512;
constexpr int MIN_COUNT_BITS = 12; /* so that the gradient field fits in a double */
constexpr int HESSIAN_BITS = 50;
constexpr int HEADROOM = 4; /* the factor by which the derivatives may grow in one round */

size_t count_cell_words(const Objective *objective, const Dataset *data) {
    return objective->is_quadratic && !data->table->weight ? 1 : 2;
}

double gradients_bytes(const Objective *objective, const Dataset *data, size_t max_rows) {
    size_t outputs = output_count(&data->classes), words = count_cell_words(objective, data);
    return (double)max_rows *
           (double)((outputs + (outputs > 1) + words) * sizeof(double) + sizeof(uint16_t));
}

bool gradients_init(Gradients *gradients, const Bins *bins, const Objective *objective,
                    size_t max_rows, Arena *arena) {
    size_t outputs = output_count(&bins->data->classes), bytes = max_rows * sizeof(double);
    gradients->bins = bins;
    gradients->objective = objective;
    gradients->outputs = outputs;
    gradients->words = count_cell_words(objective, bins->data);
    gradients->scores = arena_allocate_bulk(arena, outputs * bytes);
    gradients->log_normalizers = outputs > 1 ? arena_allocate_bulk(arena, bytes) : nullptr;
    gradients->cells = arena_allocate_bulk(arena, gradients->words * bytes);
    gradients->node_of_row = arena_allocate_bulk(arena, max_rows * sizeof(uint16_t));
    return !arena->failed;
}

void gradients_start(Gradients *gradients, const double *base, Job *job) {
    size_t rows = gradients->bins->row_count;
    const double *exposures = gradients->bins->exposures;
    gradients->count_bits = (unsigned)size_max(MIN_COUNT_BITS, 64 - (size_t)__builtin_clzll(rows));
    gradients->has_pending_tree = false;
    for (size_t output = 0; output < gradients->outputs; output++) {
        gradients->magnitudes[output] = (Magnitudes){};
        for (size_t i = 0; i < rows && job_continues_at(job, i); i++) {
            gradients->scores[output * rows + i] =
                base[output] + (exposures ? log(exposures[i]) : 0);
        }
    }
}

VECTORIZED static void compute_log_normalizers(const double *scores, size_t stride, size_t outputs,
                                               size_t count, double *results) {
    double sums[BLOCK_ROWS] = {};
    memcpy(results, scores, count * sizeof(double));
    for (size_t output = 1; output < outputs; output++) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            results[i] = double_max(scores[output * stride + i], results[i]);
        }
    }
    for (size_t output = 0; output < outputs; output++) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            sums[i] += bounded_exp(scores[output * stride + i] - results[i]);
        }
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        results[i] += vector_log(sums[i]);
    }
}

/* Rounds a value below 2^51 to the nearest integer, in vectorizable operations. */
static inline uint64_t quantize(double value) {
    DoubleBits sum = {value + ROUNDER}, zero = {ROUNDER};
    return sum.bits - zero.bits;
}

/* Sets the cells of the rows of `block`, which start at row `first`, and adds to *magnitudes. */
VECTORIZED static void set_cells(const Gradients *state, OutputBlock block, size_t first,
                                 Magnitudes *magnitudes) {
    double gradients[BLOCK_ROWS], hessians[BLOCK_ROWS], absolute = 0, squared = 0, hessian = 0;
    const double *weights = state->bins->weights;
    const double gradient_scale = state->gradient_scale, hessian_scale = state->hessian_scale;
    const unsigned count_bits = state->count_bits;
    uint64_t *restrict cells = state->cells + first * state->words;
    state->objective->compute_derivatives(block, gradients, hessians);
    for (size_t i = 0; weights && i < block.row_count; i++) {
        gradients[i] *= weights[first + i];
        hessians[i] *= weights[first + i];
    }
#pragma omp simd reduction(+ : absolute, squared, hessian)
    for (size_t i = 0; i < block.row_count; i++) {
        absolute += fabs(gradients[i]);
        squared += gradients[i] * gradients[i];
        hessian += hessians[i];
    }
    magnitudes->absolute_gradient += absolute;
    magnitudes->squared_gradient += squared;
    magnitudes->hessian += hessian;
    if (state->words == 1) {
#pragma omp simd
        for (size_t i = 0; i < block.row_count; i++) {
            cells[i] = (quantize(gradients[i] * gradient_scale) << count_bits) + 1;
        }
        return;
    }
#pragma omp simd
    for (size_t i = 0; i < block.row_count; i++) {
        cells[2 * i] = (quantize(gradients[i] * gradient_scale) << count_bits) + 1;
        cells[2 * i + 1] = quantize(hessians[i] * hessian_scale);
    }
}

/* Returns a power of two that scales HEADROOM times `magnitude` to at most 2^bits. */
static double compute_scale(double magnitude, unsigned bits) {
    const double min_magnitude = 1e-200;
    return ldexp(1, (int)bits - 1 - ilogb(HEADROOM * fmax(magnitude, min_magnitude)));
}

static bool is_near(double magnitude, double expected) {
    return magnitude <= HEADROOM * expected && HEADROOM * magnitude >= expected;
}

/* Computes the cells with scales from the last pass's magnitudes, which change slowly. Returns
 * whether the scales were still valid. */
static bool run_pass(Gradients *state, size_t output, Job *job) {
    size_t rows = state->bins->row_count, last_output = (output ? output : state->outputs) - 1;
    Magnitudes expected = state->magnitudes[output], found = {};
    state->gradient_scale = compute_scale(expected.absolute_gradient, 62 - state->count_bits);
    state->hessian_scale = state->words == 1 ? 1 : compute_scale(expected.hessian, HESSIAN_BITS);
    for (size_t first = 0; first < rows && job_continues_at(job, first / BLOCK_ROWS * 8);
         first += BLOCK_ROWS) {
        size_t count = size_min(BLOCK_ROWS, rows - first);
        double *normalizers = state->log_normalizers ? state->log_normalizers + first : nullptr;
        double *scores = state->scores + last_output * rows + first;
        for (size_t i = 0; state->has_pending_tree && i < count; i++) {
            scores[i] += state->value_of_node[state->node_of_row[first + i]];
        }
        if (normalizers && output == 0) {
            compute_log_normalizers(state->scores + first, rows, state->outputs, count,
                                    normalizers);
        }
        OutputBlock block = {count, output, state->scores + output * rows + first,
                             state->bins->targets + first, normalizers};
        set_cells(state, block, first, &found);
    }
    state->has_pending_tree = false;
    state->magnitudes[output] = found;
    state->noise = found.squared_gradient * state->gradient_scale * state->gradient_scale /
                   (found.hessian * state->hessian_scale + 1);
    return is_near(found.absolute_gradient, expected.absolute_gradient) &&
           is_near(found.hessian, expected.hessian);
}

void gradients_update(Gradients *gradients, size_t output, Job *job) {
    if (!run_pass(gradients, output, job)) {
        run_pass(gradients, output, job);
    }
}
