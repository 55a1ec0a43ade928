#include "learn/mlp/inputs.h"

#include "util/linalg.h"

constexpr int MAX_TERMS = 200;
constexpr int MAX_PIECES = 12; /* of one feature */
constexpr int MAX_TOTAL_PIECES = 160;

size_t get_max_input_count(const Dataset *data) {
    return size_min(MAX_NETWORK_INPUTS,
                    data->terms.count + data->terms.missing_indicator_count +
                        size_min(MAX_TOTAL_PIECES, MAX_PIECES * data->terms.numbers));
}

typedef struct {
    size_t values, encoded, matrix, work, products, sort_items;
} ScratchSizes;

static size_t count_eigen_doubles(size_t order) {
    return 1 + 6 * order + 2 * order * order;
}

static ScratchSizes get_scratch_sizes(const Dataset *data) {
    size_t rows = size_min(INPUT_SAMPLE_ROWS, data->rows.count),
           order = size_min(MAX_TERMS, data->terms.numbers),
           stride = padded_to_lanes(output_count(&data->classes));
    return (ScratchSizes){rows * data->transformer.feature_count,
                          rows * size_max(stride, order + 2),
                          order * order,
                          count_eigen_doubles(order) + 3 + 5 * order,
                          (data->terms.count + 1) * stride,
                          2 * size_max(rows, data->terms.count)};
}

double input_set_bytes(const Dataset *data) {
    ScratchSizes sizes = get_scratch_sizes(data);
    return sizeof(double) * (double)(sizes.values + sizes.encoded + 2 * sizes.matrix + sizes.work +
                                     sizes.products + 2 * sizes.sort_items);
}

bool input_set_init(InputSet *inputs, const Dataset *data, Arena *arena) {
    ScratchSizes sizes = get_scratch_sizes(data);
    *inputs = (InputSet){.items = NEW(arena, NetworkInput, MAX_NETWORK_INPUTS),
                         .whitening = NEW(arena, float, sizes.matrix),
                         .values = NEW(arena, double, sizes.values),
                         .encoded = NEW(arena, double, sizes.encoded),
                         .matrix = NEW(arena, double, sizes.matrix),
                         .work = NEW(arena, double, sizes.work),
                         .products = NEW(arena, double, sizes.products),
                         .sort_items = NEW(arena, SortItem, sizes.sort_items)};
    return !arena->failed;
}

/* Returns the target, or the indicator of class `output`, minus its training mean. */
static double get_residual(const Fit *fit, const Tile *tile, size_t row, size_t output) {
    return fit->data->classes.count > 2
               ? (tile_get_target(tile, row) == (double)output) - fit->class_fractions[output]
               : tile_get_target(tile, row) - fit->target_mean;
}

/* Returns the terms that vary, ascending. Of more than MAX_TERMS, those are chosen that have the
 * largest squared correlation with the target (sure independence screening; Fan and Lv, 2008).
 * Numbers are exempt if at most MAX_TERMS / 2, as a nonlinear relation may have no correlation. */
static const SortItem *screen_terms(InputSet *inputs, const Standardizer *standardizer,
                                    const Fit *fit, RowList rows, Tile *tile) {
    const Terms *terms = standardizer->terms;
    size_t outputs = output_count(&fit->data->classes), stride = padded_to_lanes(outputs),
           count = standardizer->count;
    SortItem *items = inputs->sort_items;
    memset(inputs->products, 0, (terms->count + 1) * stride * sizeof(double));
    while (count > MAX_TERMS && job_continues(standardizer->job) &&
           tile_next(tile, &rows, fit->centre)) {
        for (size_t i = 0; i < tile->count * stride; i++) {
            inputs->encoded[i] = i % stride < outputs
                                     ? tile->weight[i / stride] / standardizer->weight *
                                           get_residual(fit, tile, i / stride, i % stride)
                                     : 0;
        }
        linear_add_transposed(tile, inputs->encoded, stride, inputs->products);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t term = standardizer->term_of[i];
        double norm =
            vector_l2_norm(outputs, inputs->products + linear_get_row(terms, term) * stride);
        bool is_exempt = term < terms->numbers && terms->numbers <= MAX_TERMS / 2;
        items[i] = (SortItem){is_exempt ? 0 : sort_key(-norm / standardizer->sd[term]), term};
    }
    sort_items(items, items + count, count, nullptr);
    count = size_min(MAX_TERMS, count);
    for (size_t i = 0; i < count; i++) {
        items[i].key = items[i].index;
    }
    sort_items(items, items + count, count, nullptr);
    return items;
}

static void add_input(InputSet *inputs, NetworkInput input) {
    if (inputs->count < MAX_NETWORK_INPUTS) {
        inputs->items[inputs->count++] = input;
    }
}

/* Returns an input of `feature` clipped to [low, high], whose mean in the sample is 0. Its SD there
 * is 1, unless it is constant. */
static NetworkInput make_number_input(InputSet *inputs, int feature, double low, double high,
                                      size_t rows) {
    NetworkInput input = {feature, INPUT_NUMBER, 0, 1 / (high - low), low, high};
    network_encode(&input, 1, inputs->values, rows, inputs->encoded);
    RunningVariance variance = compute_variance(inputs->encoded, 1, inputs->encoded + rows, rows);
    input.centre = variance.mean / input.factor;
    input.factor /= variance.squares > 1e-20 ? sqrt(variance.squares / variance.weight) : 1;
    return input;
}

/* Clips the input against outliers, and appends its pieces: the feature clipped to the intervals
 * between its quantiles (Gorishniy, Rubachev and Babenko, 2022). */
static void fit_number(InputSet *inputs, NetworkInput *input, size_t rows, size_t pieces) {
    const double *values = inputs->values + (size_t)input->feature * rows;
    SortItem *items = inputs->sort_items;
    size_t count = 0;
    for (uint32_t i = 0; i < rows; i++) {
        items[count] = (SortItem){sort_key(values[i]), i};
        count += isnan(values[i]) ? 0 : 1;
    }
    if (count == 0) {
        return;
    }
    sort_items(items, items + count, count, nullptr);
    double low = values[items[count / 50].index],
           high = values[items[count - 1 - count / 50].index];
    double margin = high - low > 1e-200 ? high - low : 0; /* so that its inverse is finite */
    *input = make_number_input(inputs, input->feature, margin > 0 ? low - margin : input->low,
                               margin > 0 ? high + margin : input->high, rows);
    size_t first = inputs->count;
    low = values[items[0].index];
    for (size_t piece = 1; piece <= pieces; piece++) {
        high = values[items[(count - 1) * piece / pieces].index];
        if (high - low > 1e-9 * (input->high - input->low)) {
            NetworkInput added = make_number_input(inputs, input->feature, low, high, rows);
            added.factor = 2.5 / (high - low);
            add_input(inputs, added);
            low = high;
        }
    }
    inputs->count =
        inputs->count == first + 1 ? first : inputs->count; /* one piece duplicates the input */
}

/* Regresses the target on the leading principal components, as many as minimise the generalized
 * cross-validation error with 2 degrees of freedom each. Sets *count, and returns that R^2. */
static double regress_on_components(InputSet *inputs, const Fit *fit, const Tile *tile,
                                    const double *eigenvalues, size_t *count) {
    constexpr double MIN_EIGENVALUE = 1e-6;
    size_t order = inputs->number_count, rows = tile->count;
    double *residuals = inputs->encoded + order * rows, squares[MAX_TERMS] = {},
           products[MAX_TERMS], rotated[MAX_TERMS], total = 0;
    for (size_t output = 0; output < output_count(&fit->data->classes); output++) {
        for (size_t i = 0; i < rows; i++) {
            residuals[i] = get_residual(fit, tile, i, output);
        }
        total += vector_dot(rows, residuals, residuals);
        matrix_apply(TRANSPOSED, rows, order, 1, inputs->encoded, rows, residuals, 1, 0, products);
        matrix_apply(TRANSPOSED, order, order, 1, inputs->matrix, order, products, 1, 0, rotated);
        for (size_t i = 0; i < order; i++) {
            squares[i] += rotated[i] * rotated[i] / (double)rows;
        }
    }
    double error = 1, best_score = 1;
    for (size_t k = 1; k <= order && 2 * k < rows && eigenvalues[order - k] > MIN_EIGENVALUE; k++) {
        error -= squares[order - k] / total / eigenvalues[order - k];
        double score = error / pow(1 - 2 * (double)k / (double)rows, 2);
        *count = score < best_score ? k : *count;
        best_score = fmin(score, best_score);
    }
    return 1 - fmax(0, best_score);
}

/* Gradient descent is slow along the minor principal components of collinear inputs, so those that
 * predict the target are scaled up, and the major ones down. That would fit noise sooner, so the
 * whitening is complete only at an R^2 of 1. */
static void compute_whitening(InputSet *inputs, const Fit *fit, const Tile *tile) {
    size_t order = inputs->number_count, rows = tile->count;
    double eigenvalues[MAX_TERMS], *vectors = inputs->matrix;
    network_encode(inputs->items, order, inputs->values, rows, inputs->encoded);
    symmetric_add_gram(LOWER_TRIANGLE, TRANSPOSED, order, rows, 1 / (double)rows, inputs->encoded,
                       rows, 0, vectors, order);
    if (!symmetric_find_eigenvectors(order, vectors, eigenvalues, inputs->work,
                                     count_eigen_doubles(order), 3 + 5 * order)) {
        inputs->number_count = 0;
        return;
    }
    size_t useful_count = 0;
    double exponent = -0.5 * regress_on_components(inputs, fit, tile, eigenvalues, &useful_count);
    for (size_t i = 0; i < order; i++) {
        bool is_scaled = eigenvalues[i] > 1 || order - i <= useful_count;
        double gain = is_scaled ? pow(eigenvalues[i], exponent) : 1;
        vector_scale(order, sqrt(gain), vectors + i * order);
    }
    matrix_multiply(TRANSPOSED, UNTRANSPOSED, order, order, order, 1, vectors, order, vectors,
                    order, 0, inputs->work, order);
    for (size_t i = 0; i < order * order; i++) {
        inputs->whitening[i] = (float)inputs->work[i];
    }
}

void input_set_choose(InputSet *inputs, const Standardizer *standardizer, const NetworkFit *fit,
                      RowList rows, Tile *tile) {
    const Terms *terms = standardizer->terms;
    const SortItem *chosen = screen_terms(inputs, standardizer, &fit->fit, rows, tile);
    size_t term_count = size_min(MAX_TERMS, standardizer->count);
    inputs->count = inputs->number_count = 0;
    for (size_t i = 0; i < term_count; i++) {
        size_t term = chosen[i].index;
        double sd = standardizer->sd[term];
        if (term < terms->numbers) {
            add_input(inputs, (NetworkInput){(int)fit->decoder.of_number[term], INPUT_NUMBER, 0,
                                             1 / sd, -6 * sd, 6 * sd});
            inputs->number_count++;
        } else {
            FeatureValue level = fit->decoder.of_sparse[term - terms->numbers];
            add_input(inputs, (NetworkInput){(int)level.feature, (int)level.value,
                                             standardizer->mean[term], 1.5, 0, 1});
        }
    }
    for (size_t i = 0; i < inputs->number_count; i++) {
        uint32_t index = terms->missing_indicator_of[chosen[i].index];
        if (index != NO_TERM && standardizer->counts[index] > 0) {
            add_input(inputs, (NetworkInput){inputs->items[i].feature, INPUT_MISSING, 0, 1, 0, 1});
        }
    }
    size_t capacity = size_min(MAX_TOTAL_PIECES, MAX_NETWORK_INPUTS - inputs->count);
    size_t pieces = size_min(MAX_PIECES, capacity / size_max(1, inputs->number_count));
    (void)tile_next(tile, &rows, fit->fit.centre);
    network_fit_decode(fit, tile, inputs->values);
    for (size_t i = 0; i < inputs->number_count; i++) {
        fit_number(inputs, &inputs->items[i], tile->count, pieces);
    }
    if (inputs->number_count > 0) {
        compute_whitening(inputs, &fit->fit, tile);
    }
}
