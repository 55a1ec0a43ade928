#include "search/aggregate_metrics.h"

#include "objective/probabilities.h"
#include "util/number.h"

static bool add_squared_error(Pairs *pairs, double observed, double predicted) {
    pairs->loss += (observed - predicted) * (observed - predicted);
    return true;
}

static bool add_absolute_error(Pairs *pairs, double observed, double predicted) {
    pairs->loss += fabs(observed - predicted);
    return true;
}

static bool check_class(const Pairs *pairs, double observed) {
    return observed == 0 || observed == 1 ||
           FAIL(pairs->arena.error,
                "observed must be 0 or 1, not %s; it is the first argument, and can be a "
                "comparison such as class = 'yes'",
                DIGITS(observed));
}

static bool add_log_loss(Pairs *pairs, double observed, double predicted) {
    if (!check_class(pairs, observed)) {
        return false;
    }
    if (predicted < 0 || predicted > 1) {
        return FAIL(pairs->arena.error, "predicted must be a probability from 0 to 1, not %s",
                    DIGITS(predicted));
    }
    pairs->loss += clipped_log_loss(observed == 1 ? predicted : 1 - predicted);
    return true;
}

static bool add_ranked(Pairs *pairs, double observed, double predicted) {
    size_t count = (size_t)pairs->observed.weight;
    if (!check_class(pairs, observed)) {
        return false;
    }
    pairs->predictions = arena_grow(&pairs->arena, pairs->predictions, count,
                                    &pairs->prediction_capacity, sizeof(double));
    pairs->signs =
        arena_grow(&pairs->arena, pairs->signs, count, &pairs->sign_capacity, sizeof(double));
    if (!pairs->predictions || !pairs->signs) {
        return false;
    }
    pairs->predictions[count] = predicted;
    pairs->signs[count] = 2 * observed - 1;
    return true;
}

static double compute_mean_loss(Pairs *pairs, Job *) {
    return pairs->loss / pairs->observed.weight;
}

static double compute_root_mean_loss(Pairs *pairs, Job *job) {
    return sqrt(compute_mean_loss(pairs, job));
}

static double compute_r2(Pairs *pairs, Job *) {
    return r_squared(pairs->loss, pairs->observed);
}

static double compute_auc(Pairs *pairs, Job *job) {
    size_t count = (size_t)pairs->observed.weight;
    SortItem *items = NEW(&pairs->arena, SortItem, 2 * count);
    return pairs->arena.failed
               ? NAN
               : compute_roc_auc(pairs->predictions, pairs->signs, count, items, job);
}

const PairMetric PAIR_METRICS[] = {
    {"mse", add_squared_error, compute_mean_loss},
    {"rmse", add_squared_error, compute_root_mean_loss},
    {"mae", add_absolute_error, compute_mean_loss},
    {"r2", add_squared_error, compute_r2},
    {"log_loss", add_log_loss, compute_mean_loss},
    {"auc", add_ranked, compute_auc},
};
const size_t PAIR_METRIC_COUNT = COUNT_OF(PAIR_METRICS);

bool pairs_add(Pairs *pairs, const PairMetric *metric, double observed, double predicted) {
    if (!metric->add(pairs, observed, predicted)) {
        return false;
    }
    variance_add(&pairs->observed, observed, 1);
    return true;
}
