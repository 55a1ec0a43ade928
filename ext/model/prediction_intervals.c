#include "model/prediction_intervals.h"

#include <stdlib.h>
#include <string.h>

#include "features/model_json.h"
#include "util/number.h"
#include "util/numeric.h"

constexpr int MIDDLE_BAND_COUNT = 10;
constexpr int MIN_MIDDLE_BAND_ROWS = 100;
constexpr int MIN_BAND_ROWS = 25;

/* An interval of 0.99 leaves out a tail of 0.005 on each side. */
static const double TAILS[] = {0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25};

/* A new error is below the one of rank r, among n, with probability r / (n + 1). Returns the row
 * count at which `tail` has rank 1. */
static size_t count_rows_for_tail(double tail) {
    return (size_t)ceil(1 / tail - 1 - 1e-9);
}

static int compare_predictions(const void *a, const void *b) {
    const HeldOutError *first = a, *second = b;
    int order = COMPARE(first->predicted, second->predicted);
    return order ? order : COMPARE(first->index, second->index);
}

static int compare_errors(const void *a, const void *b) {
    const HeldOutError *first = a, *second = b;
    int order = COMPARE(first->error, second->error);
    return order ? order : COMPARE(first->index, second->index);
}

typedef struct {
    const HeldOutError *errors; /* in the order of their predictions */
    size_t count;
    bool is_time_split;       /* then each error is an absolute value */
    size_t min_band_rows;     /* more with unequal weights */
    double min_unit_fraction; /* of the weight: 1 / the effective rows, from serial correlation */
    HeldOutError *sorted;     /* the errors from `first` up to `end`, sorted by error */
    size_t first, end;
} Window;

static void move_window(Window *window, size_t first, size_t end) {
    if (first != window->first || end != window->end) {
        memcpy(window->sorted, window->errors + first, (end - first) * sizeof *window->sorted);
        qsort(window->sorted, end - first, sizeof *window->sorted, compare_errors);
        window->first = first;
        window->end = end;
    }
}

/* Returns the error that cuts off the fraction `tail` of the window's weight, from below or from
 * above. The new row counts as one more unit of weight, which may lie beyond all the others. For
 * independent rows of equal weight this interpolates at rank tail * (n + 1). */
static double compute_quantile(const Window *window, double tail, bool is_upper) {
    size_t count = window->end - window->first;
    double total = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        total += window->sorted[i].weight;
        squares += window->sorted[i].weight * window->sorted[i].weight;
    }
    double row_weight = squares / total, unit = fmax(row_weight, window->min_unit_fraction * total);
    double remaining = fmax(0, tail * (total + unit) - (unit - row_weight));
    double previous = window->sorted[is_upper ? count - 1 : 0].error;
    for (size_t i = 0; i < count; i++) {
        const HeldOutError *next = &window->sorted[is_upper ? count - 1 - i : i];
        if (remaining <= next->weight) {
            return previous + remaining / next->weight * (next->error - previous);
        }
        remaining -= next->weight;
        previous = next->error;
    }
    return previous;
}

/* A band with too few rows for a tail also uses adjacent bands, but a smaller tail never gives a
 * narrower interval. */
static json_t *write_band(Window *window, size_t first, size_t end) {
    double lows[COUNT_OF(TAILS)], highs[COUNT_OF(TAILS)], low = INFINITY, high = -INFINITY;
    for (size_t i = COUNT_OF(TAILS); i-- > 0;) {
        size_t rows = size_min(window->count, size_max(end - first, count_rows_for_tail(TAILS[i])));
        size_t start =
            size_min(window->count - rows, first - size_min(first, (rows - (end - first)) / 2));
        move_window(window, start, start + rows);
        highs[i] = high =
            fmax(high, compute_quantile(window, (1 + window->is_time_split) * TAILS[i], true));
        lows[i] = low =
            window->is_time_split ? -high : fmin(low, compute_quantile(window, TAILS[i], false));
    }
    json_t *low_array = json_array(), *high_array = json_array();
    for (size_t i = 0; i < COUNT_OF(TAILS); i++) {
        low_array = json_append_item(low_array, json_real(lows[i]));
        high_array = json_append_item(high_array, json_real(highs[i]));
    }
    return json_pack("{sf so so}", "top", window->errors[end - 1].predicted, "low", low_array,
                     "high", high_array);
}

/* Bands are a tenth of the rows in the middle, and halve in size toward each end, where the errors
 * change fastest. Returns the end of the band that starts at `first`. */
static size_t find_band_end(const Window *window, size_t first) {
    size_t count = window->count;
    size_t middle_size = size_max(MIN_MIDDLE_BAND_ROWS, count / MIDDLE_BAND_COUNT);
    size_t size = size_min(size_min(middle_size, first), (count - first) / 2);
    return count < 4 * window->min_band_rows ? count
                                             : first + size_max(window->min_band_rows, size);
}

/* Under a time split, errors are correlated within a fold, so a band is valid only if its rows come
 * from nearly as many folds as all the rows do. Returns the effective number, 1 /
 * sum(fraction^2). */
static double count_effective_folds(const Window *window, size_t first, size_t end) {
    double sizes[MAX_TIME_BLOCKS] = {}, squares = 0;
    for (size_t i = first; i < end; i++) {
        sizes[window->errors[i].time_block]++;
    }
    for (size_t block = 0; block < MAX_TIME_BLOCKS; block++) {
        squares += sizes[block] * sizes[block];
    }
    return (double)(end - first) * (double)(end - first) / squares;
}

/* Equal predictions share a band. */
static bool can_end_band(const Window *window, size_t first, size_t end, double min_folds) {
    return end + window->min_band_rows <= window->count &&
           window->errors[end].predicted != window->errors[end - 1].predicted &&
           (!window->is_time_split ||
            fmin(count_effective_folds(window, first, end),
                 count_effective_folds(window, end, window->count)) >= min_folds);
}

/* Kish's design effect, n sum(w^2) / sum(w)^2, is the number of rows per effective row. */
static size_t compute_min_band_rows(const HeldOutError *errors, size_t count) {
    double total = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        total += errors[i].weight;
        squares += errors[i].weight * errors[i].weight;
    }
    return (size_t)round(MIN_BAND_ROWS * fmax(1, (double)count * squares / total / total));
}

/* Returns 1 / the effective number of serially correlated errors. The block means explain a
 * fraction of the sum of squares: blocks / n for independent errors, and 1 for constant blocks. */
static double compute_unit_fraction(const HeldOutError *errors, size_t count) {
    double sums[MAX_TIME_BLOCKS] = {}, squares = 0, between = 0;
    for (size_t i = 0; i < count; i++) {
        sums[errors[i].time_block] += errors[i].error;
        squares += errors[i].error * errors[i].error;
    }
    for (size_t block = 0; block < MAX_TIME_BLOCKS; block++) {
        between += sums[block] * sums[block];
    }
    return squares > 0 ? between / squares / (double)count : 0;
}

json_t *intervals_write(HeldOutError *errors, size_t count, bool is_time_split, bool is_nonnegative,
                        Arena *arena) {
    constexpr double MIN_FOLD_FRACTION = 0.7;
    Window window = {.errors = errors,
                     .count = count,
                     .is_time_split = is_time_split,
                     .min_band_rows = compute_min_band_rows(errors, count),
                     .min_unit_fraction = is_time_split ? compute_unit_fraction(errors, count) : 0,
                     .sorted = NEW(arena, HeldOutError, count)};
    json_t *bands = window.sorted ? json_array() : nullptr;
    for (size_t i = 0; i < count; i++) {
        errors[i].index = i;
        errors[i].error = is_time_split ? fabs(errors[i].error) : errors[i].error;
    }
    qsort(errors, count, sizeof *errors, compare_predictions);
    double min_folds = MIN_FOLD_FRACTION * count_effective_folds(&window, 0, count);
    for (size_t first = 0; bands && first < count;) {
        size_t end = find_band_end(&window, first);
        while (end < count && !can_end_band(&window, first, end, min_folds)) {
            end++;
        }
        end = size_min(end, count);
        bands = json_append_item(bands, write_band(&window, first, end));
        first = end;
    }
    json_t *record = json_pack("{sI so}", "rows", (json_int_t)count, "bands", bands);
    return is_nonnegative ? json_add_member(record, "nonnegative", json_true()) : record;
}

/* Between two stored tails, quantiles are nearly linear in log(tail). If there were too few rows
 * for the smaller tail, its stored value is that of the smallest estimable tail. */
static bool read_quantile(const json_t *band, const char *side, double tail, double rows,
                          double *quantile) {
    const json_t *values = json_object_get(band, side);
    size_t i = 0;
    while (i + 2 < COUNT_OF(TAILS) && TAILS[i + 1] <= tail) {
        i++;
    }
    const json_t *outer = json_array_get(values, i), *inner = json_array_get(values, i + 1);
    double reached = fmax(TAILS[i], 1 / (rows + 1));
    double weight = reached < tail ? log(tail / reached) / log(TAILS[i + 1] / reached) : 0;
    *quantile =
        json_number_value(outer) + weight * (json_number_value(inner) - json_number_value(outer));
    return json_is_number(outer) && json_is_number(inner);
}

bool intervals_read(PredictionIntervals *intervals, const json_t *record, double interval,
                    Arena *arena) {
    const json_t *bands = json_object_get(record, "bands");
    double rows, tail = (1 - interval) / 2;
    if (!record) {
        return FAIL(
            arena->error,
            "this model has no record of held-out errors, which a range needs, as it predicts "
            "classes, came from a moments table or was stored by kfold 0.1.0; for a number, search "
            "the rows again");
    }
    if (!model_read_number(record, "rows", &rows, arena)) {
        return false;
    }
    if (rows < (double)count_rows_for_tail(tail)) {
        return FAIL(
            arena->error,
            "an interval of %s needs %zu held-out rows, and this model's search had %s; search "
            "more rows, or pass a smaller option interval",
            DIGITS(interval), count_rows_for_tail(tail), DIGITS(rows));
    }
    size_t count = json_array_size(bands);
    *intervals = (PredictionIntervals){count, NEW(arena, double, count), NEW(arena, double, count),
                                       NEW(arena, double, count),
                                       json_is_true(json_object_get(record, "nonnegative"))};
    bool ok = count > 0 && !arena->failed;
    for (size_t i = 0; ok && i < count; i++) {
        const json_t *band = json_array_get(bands, i);
        ok = model_read_number(band, "top", &intervals->tops[i], arena) &&
             read_quantile(band, "low", tail, rows, &intervals->lows[i]) &&
             read_quantile(band, "high", tail, rows, &intervals->highs[i]);
        /* An interval always contains its prediction. */
        intervals->lows[i] = fmin(0, intervals->lows[i]);
        intervals->highs[i] = fmax(0, intervals->highs[i]);
    }
    return ok || model_reject_member(arena, "errors");
}

size_t intervals_find_band(const PredictionIntervals *intervals, double predicted) {
    size_t band = 0;
    while (band + 1 < intervals->count && predicted > intervals->tops[band]) {
        band++;
    }
    return band;
}
