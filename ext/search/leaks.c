/* The rows are sorted by a key: a feature, or a function of two. If the key determines the target,
 * consecutive rows have nearly equal targets (Chatterjee, 2021). The measure is the fraction of the
 * differences between consecutive targets that remains, from 0 for rows sorted by the target to 1
 * for rows in random order. */
#include "search/leaks.h"

#include "data/sample.h"
#include "util/linalg.h"
#include "util/numeric.h"
#include "util/sort.h"

constexpr int MAX_ROWS_ANALYZED = 512;
constexpr int SCREENED_ROWS = 64;
constexpr int MIN_NON_MODAL_ROWS = 12; /* with fewer, some key could sort them by chance */
constexpr int MAX_PAIRED_FEATURES = 8;
constexpr double MAX_NUMBER_RESIDUAL = 1e-3;
constexpr double MAX_CLASS_RESIDUAL = 0.08;
constexpr double MAX_SCREENED_RESIDUAL = 0.6;
constexpr double MIN_SCREENED_R2 = 0.3;

typedef struct {
    const Dataset *data;
    const Column *time; /* of the split, which a cumulative target follows without leaking */
    size_t count;
    Row rows[MAX_ROWS_ANALYZED];    /* in random order */
    Cell *cells;                    /* a copy of those rows */
    const double *targets;          /* ranks */
    double keys[MAX_ROWS_ANALYZED]; /* NaN for a missing value */
    SortItem items[2 * MAX_ROWS_ANALYZED];
    double random_distance, sorted_distance; /* means between consecutive targets */
    double max_residual;
} LeakAnalysis;

static size_t get_class(const Dataset *data, Row row) {
    return data->classes.count ? (size_t)table_get_number(data->table, data->table->target, row)
                               : 0;
}

/* Takes equally many rows of each class where it can, so that a rare class is represented. The
 * store may be in a file, so it is read in order (selection sampling), and the rows are copied. */
static void choose_rows(LeakAnalysis *analysis, RowList sample) {
    const Dataset *data = analysis->data;
    const Store *store = &data->table->store;
    size_t remaining[MAX_CLASSES] = {}, taken[MAX_CLASSES] = {};
    size_t quota = MAX_ROWS_ANALYZED / size_max(1, data->classes.count);
    for (size_t i = 0; i < sample.count; i++) {
        remaining[get_class(data, sample.rows[i])]++;
    }
    for (size_t i = 0; i < sample.count; i++) {
        size_t class = get_class(data, sample.rows[i]);
        if (random_at(2, i) % remaining[class]-- < quota - taken[class]) {
            size_t index = random_at(3, i) % (analysis->count + 1);
            taken[class]++;
            analysis->rows[analysis->count++] = analysis->rows[index];
            analysis->rows[index] = sample.rows[i];
        }
    }
    for (size_t i = 0; i < analysis->count; i++) {
        memcpy(analysis->cells + i * store->width, store_row(store, analysis->rows[i]),
               store->width * sizeof(Cell));
    }
}

/* Reads a column's values in the first `count` rows, or their logarithms; for a category, codes. */
static void read_values(const LeakAnalysis *analysis, const Column *column, size_t count,
                        bool is_log, double *values) {
    for (size_t i = 0; i < count; i++) {
        Cell cell = analysis->cells[i * analysis->data->table->store.width + column->slot];
        double value =
            column->role == ROLE_CATEGORY ? cell_get_code(cell) : cell_get_number(column, cell);
        bool is_missing = is_same_column(column, analysis->time) || (is_log && !(value > 0));
        values[i] = is_missing ? NAN : is_log ? log(value) : value;
    }
}

static double get_distance(const LeakAnalysis *analysis, size_t first, size_t second) {
    double difference = analysis->targets[first] - analysis->targets[second];
    return analysis->data->classes.count ? difference != 0 : difference * difference;
}

/* Returns the mean distance between consecutive rows, of the first `count` in the order of their
 * keys. Unless `is_ordered`, only rows with equal keys are compared, and 3 in 4 must be. */
static double measure_distance(LeakAnalysis *analysis, size_t count, bool is_ordered) {
    SortItem *items = analysis->items;
    for (uint32_t i = 0; i < count; i++) {
        items[i] = (SortItem){isnan(analysis->keys[i]) ? 0 : sort_key(analysis->keys[i]), i};
    }
    sort_items(items, items + count, count, nullptr);
    double sum = 0;
    size_t pairs = 0;
    for (size_t i = 1; i < count; i++) {
        if (is_ordered || items[i].key == items[i - 1].key) {
            sum += get_distance(analysis, items[i].index, items[i - 1].index);
            pairs++;
        }
    }
    return 4 * pairs >= 3 * count ? sum / (double)pairs : INFINITY;
}

static double measure_residual(LeakAnalysis *analysis, size_t count, bool is_ordered) {
    double floor = is_ordered ? analysis->sorted_distance : 0;
    return (measure_distance(analysis, count, is_ordered) - floor) /
           (analysis->random_distance - floor);
}

/* Sets the two reference distances. Returns false if the target varies too little to tell. */
static bool measure_target(LeakAnalysis *analysis) {
    size_t count = analysis->count, max_run = 0;
    memcpy(analysis->keys, analysis->targets, count * sizeof(double));
    analysis->sorted_distance = measure_distance(analysis, count, true);
    double squares = 0, equal_pairs = 0, n = (double)count;
    for (size_t i = 0, run = 0; i < count; i++) {
        run = i > 0 && analysis->items[i].key == analysis->items[i - 1].key ? run + 1 : 1;
        max_run = size_max(max_run, run);
        equal_pairs += 2 * (double)(run - 1);
        squares += (analysis->targets[i] - n / 2) * (analysis->targets[i] - n / 2);
    }
    analysis->random_distance =
        analysis->data->classes.count ? 1 - equal_pairs / (n * (n - 1)) : 2 * squares / (n - 1);
    return count - max_run >= MIN_NON_MODAL_ROWS &&
           analysis->random_distance > 2 * analysis->sorted_distance;
}

typedef enum { COMBINATION, DIFFERENCE, SUM, RATIO, PRODUCT, OPERATION_COUNT } Operation;

static double combine_values(double a, double b, Operation operation) {
    constexpr int DISCARDED_BITS = 11; /* so that the hash is exact as a double */
    switch (operation) {
    case DIFFERENCE:
        return a - b;
    case SUM:
        return a + b;
    case RATIO:
        return a / b;
    case PRODUCT:
        return a * b;
    default:
        return (double)(random_at(random_at(isnan(a) ? 0 : sort_key(a), 0),
                                  isnan(b) ? 0 : sort_key(b)) >>
                        DISCARDED_BITS);
    }
}

static bool pair_determines_target(LeakAnalysis *analysis, const Column *first,
                                   const Column *second) {
    double a[MAX_ROWS_ANALYZED] = {}, b[MAX_ROWS_ANALYZED] = {};
    read_values(analysis, first, analysis->count, false, a);
    read_values(analysis, second, analysis->count, false, b);
    bool has_category = first->role == ROLE_CATEGORY || second->role == ROLE_CATEGORY;
    for (Operation operation = COMBINATION;
         operation < (has_category ? DIFFERENCE : OPERATION_COUNT); operation++) {
        for (size_t i = 0; i < analysis->count; i++) {
            analysis->keys[i] = combine_values(a[i], b[i], operation);
        }
        bool is_ordered = operation != COMBINATION;
        if ((!is_ordered || measure_residual(analysis, size_min(SCREENED_ROWS, analysis->count),
                                             true) < MAX_SCREENED_RESIDUAL) &&
            measure_residual(analysis, analysis->count, is_ordered) < analysis->max_residual) {
            return true;
        }
    }
    return false;
}

/* Centres and scales the first `count` values to length 1, with 0 for a missing one. Returns the
 * factor. */
static double normalize_values(double *values, size_t count) {
    RunningVariance variance = {};
    for (size_t i = 0; i < count; i++) {
        variance_add(&variance, values[i], isfinite(values[i]) ? 1 : 0);
    }
    double scale = variance.squares > 0 ? 1 / sqrt(variance.squares) : 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = isfinite(values[i]) ? (values[i] - variance.mean) * scale : 0;
    }
    return scale;
}

/* A dense column on the first SCREENED_ROWS rows. */
typedef struct {
    double values[SCREENED_ROWS]; /* normalized */
    double scale, target_correlation;
} ScreenedColumn;

/* Regresses the target on every pair of numbers, and tests the fitted values of the best pair.
 * Neither need predict the target alone, as with `end - start`. With `is_log` all are logarithms,
 * which finds a product of powers such as `weight / height^2`. */
static bool find_linear_pair(LeakAnalysis *analysis, ScreenedColumn *columns, bool is_log,
                             Leak *leak) {
    const Dataset *data = analysis->data;
    size_t count = size_min(SCREENED_ROWS, analysis->count);
    for (size_t j = 0; j < data->terms.width; j++) {
        read_values(analysis, data->dense[j], data->dense[j] ? count : 0, is_log,
                    columns[j].values);
        columns[j].scale = normalize_values(columns[j].values, count);
    }
    const double *targets = columns[target_index(&data->terms)].values;
    double max_r2 = MIN_SCREENED_R2, coefficients[2] = {};
    *leak = (Leak){};
    for (size_t j = 0; j < data->terms.numbers && job_continues(data->table->job); j++) {
        double b = columns[j].target_correlation = vector_dot(count, columns[j].values, targets);
        for (size_t k = 0; k < j; k++) {
            double a = columns[k].target_correlation,
                   r = vector_dot(count, columns[j].values, columns[k].values);
            double explained = a * a + b * b - 2 * a * b * r, determinant = 1 - r * r;
            if (determinant > 1e-12 && explained > max_r2 * determinant) {
                max_r2 = explained / determinant;
                coefficients[0] = (a - r * b) * columns[k].scale;
                coefficients[1] = (b - r * a) * columns[j].scale;
                *leak = (Leak){{data->dense[k], data->dense[j]}, .count = 2};
            }
        }
    }
    if (leak->count == 0) {
        return false;
    }
    double first[MAX_ROWS_ANALYZED] = {};
    read_values(analysis, leak->columns[0], analysis->count, is_log, first);
    read_values(analysis, leak->columns[1], analysis->count, is_log, analysis->keys);
    for (size_t i = 0; i < analysis->count; i++) {
        analysis->keys[i] = coefficients[0] * first[i] + coefficients[1] * analysis->keys[i];
    }
    return measure_residual(analysis, analysis->count, true) < analysis->max_residual ||
           pair_determines_target(analysis, leak->columns[0], leak->columns[1]);
}

/* `ranked` lists the first features of `count` columns by their own residuals, the least first. */
static bool find_pair(LeakAnalysis *analysis, const SortItem *ranked, size_t count, Arena *arena,
                      Leak *leak) {
    const Dataset *data = analysis->data;
    ScreenedColumn *columns = NEW(arena, ScreenedColumn, data->terms.width);
    if (!columns || find_linear_pair(analysis, columns, false, leak) ||
        (data->classes.count == 0 && find_linear_pair(analysis, columns, true, leak))) {
        return columns != nullptr;
    }
    for (size_t j = 1; j < size_min(MAX_PAIRED_FEATURES, count); j++) {
        for (size_t k = 0; k < j; k++) {
            *leak = (Leak){{data->transformer.features[ranked[k].index].column,
                            data->transformer.features[ranked[j].index].column},
                           .count = 2};
            if (pair_determines_target(analysis, leak->columns[0], leak->columns[1])) {
                return true;
            }
        }
    }
    *leak = (Leak){.is_conclusive = true};
    return true;
}

bool find_leak(const Dataset *data, RowList sample, const Column *time, Arena *arena, Leak *leak) {
    *leak = (Leak){};
    LeakAnalysis *analysis = NEW(arena, LeakAnalysis, 1);
    Cell *cells =
        NEW(arena, Cell, size_min(sample.count, MAX_ROWS_ANALYZED) * data->table->store.width);
    SortItem *ranked = NEW(arena, SortItem, 2 * data->transformer.feature_count);
    if (arena->failed) {
        return false;
    }
    *analysis = (LeakAnalysis){.data = data, .time = time, .cells = cells};
    analysis->max_residual = data->classes.count ? MAX_CLASS_RESIDUAL : MAX_NUMBER_RESIDUAL;
    choose_rows(analysis, sample);
    analysis->targets =
        compute_target_ranks(data->table, (RowList){analysis->rows, analysis->count}, arena);
    if (!analysis->targets || !measure_target(analysis)) {
        return analysis->targets != nullptr;
    }
    double min_residual = analysis->max_residual;
    size_t count = 0;
    for (size_t i = 0; i < data->transformer.feature_count && job_continues(data->table->job);
         i = transformer_find_column_end(&data->transformer, i)) {
        const Column *column = data->transformer.features[i].column;
        read_values(analysis, column, analysis->count, false, analysis->keys);
        double residual =
            measure_residual(analysis, analysis->count, column->role != ROLE_CATEGORY);
        ranked[count++] = (SortItem){sort_key(residual), (uint32_t)i};
        /* Of equally exact features, a category is the likelier to be derived from the target. */
        if (residual < min_residual ||
            (residual == min_residual && column->role == ROLE_CATEGORY)) {
            min_residual = residual;
            *leak = (Leak){{column}, .count = 1};
        }
    }
    sort_items(ranked, ranked + count, count, nullptr);
    return job_continues(data->table->job) &&
           (leak->count > 0 || find_pair(analysis, ranked, count, arena, leak));
}
