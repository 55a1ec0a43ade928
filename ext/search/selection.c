#include "search/selection.h"

#include <string.h>

#include "search/choose.h"

FoldMetric get_fold_metric(const Family *family, size_t metric_column) {
    const MetricColumn *column = &family->metric_columns[metric_column];
    bool is_pooled = column->statistic == STATISTIC_POOLED;
    if (is_pooled && (names_equal(column->name, "rmse") || names_equal(column->name, "r2"))) {
        return (FoldMetric){family_find_metric(family, "mse"), -1, true};
    }
    return (FoldMetric){column->metric, column->preference, is_pooled};
}

/* More folds are grouped into this many blocks, giving 252 halves. */
constexpr int MAX_BLOCKS = 10;

/* One point's weighted sums of a metric, by block. A fold where it is undefined has no weight. */
typedef struct {
    double sums[MAX_BLOCKS], weights[MAX_BLOCKS];
} BlockSums;

static BlockSums sum_blocks(const Search *search, FoldMetric metric, size_t repeat, size_t point) {
    BlockSums blocks = {};
    for (size_t i = 0; i < search->folds; i++) {
        size_t fold = repeat * search->folds + i;
        double value = search_get_fold_metrics(search, fold, point)[metric.metric];
        double weight = metric.is_weighted ? search->fold_weights[fold] : 1;
        if (!isnan(value)) {
            blocks.sums[i % MAX_BLOCKS] += metric.sign * weight * value;
            blocks.weights[i % MAX_BLOCKS] += weight;
        }
    }
    return blocks;
}

/* `mask` has a bit for each block to include. */
static double sum_masked(const double *values, unsigned mask) {
    double sum = 0;
    for (size_t block = 0; block < MAX_BLOCKS; block++) {
        sum += mask >> block & 1 ? values[block] : 0;
    }
    return sum;
}

static double compute_mean(const BlockSums *blocks, unsigned mask) {
    return sum_masked(blocks->sums, mask) / sum_masked(blocks->weights, mask);
}

/* Lists the masks of the halves. An odd block count gives halves of two sizes. */
static size_t list_halves(size_t fold_count, unsigned *masks) {
    size_t block_count = size_min(fold_count, MAX_BLOCKS), count = 0;
    for (unsigned mask = 1; mask + 1 < 1U << block_count; mask++) {
        size_t size = (size_t)__builtin_popcount(mask);
        if (size == block_count / 2 || size == (block_count + 1) / 2) {
            masks[count++] = mask;
        }
    }
    return count;
}

typedef struct {
    const Search *search;
    FoldMetric choosing, ranking, loss, mse;
    unsigned masks[1 << MAX_BLOCKS];
    double max_ranking_scores[1 << MAX_BLOCKS]; /* by half, of the `choosing` metric */
    size_t half_count;
} Selector;

/* With `is_default`, the point is selected for every half until another scores higher there. */
static void consider_point(Selector *selector, size_t repeat, size_t point, bool is_default,
                           Selection *selections) {
    const Search *search = selector->search;
    bool has_mse = selector->mse.metric < search->problem->learner->family->metric_count;
    BlockSums choosing = sum_blocks(search, selector->choosing, repeat, point);
    BlockSums ranking = sum_blocks(search, selector->ranking, repeat, point);
    BlockSums loss = sum_blocks(search, selector->loss, repeat, point);
    BlockSums mse = has_mse ? sum_blocks(search, selector->mse, repeat, point) : (BlockSums){};
    for (size_t half = 0; half < selector->half_count; half++) {
        unsigned mask = selector->masks[half];
        double ranking_score = is_default ? -INFINITY : compute_mean(&choosing, mask);
        if (is_default || ranking_score > selector->max_ranking_scores[half]) {
            selector->max_ranking_scores[half] = ranking_score;
            selections[half] = (Selection){.ranking_score = compute_mean(&ranking, mask),
                                           .loss = compute_mean(&loss, ~mask),
                                           .mse = compute_mean(&mse, ~mask),
                                           .weight = sum_masked(loss.weights, ~mask)};
        }
    }
}

bool select_on_halves(const Search *search, size_t selection_column, size_t ranking_column,
                      size_t loss_metric, Arena *arena, Selections *selections) {
    const Problem *problem = search->problem;
    const Family *family = problem->learner->family;
    Selector selector = {.search = search,
                         .choosing = get_fold_metric(family, selection_column),
                         .ranking = get_fold_metric(family, ranking_column),
                         .loss = {loss_metric, 1, true},
                         .mse = {family_find_metric(family, "mse"), 1, true}};
    size_t count = selector.half_count = list_halves(search->folds, selector.masks);
    size_t capacity = search->repeats * count + 1;
    *selections = (Selections){NEW(arena, Selection, capacity), NEW(arena, Selection, capacity),
                               search->repeats, count};
    for (size_t repeat = 0; !arena->failed && count > 0 && repeat < search->repeats; repeat++) {
        Selection *items = selections->items + repeat * count;
        consider_point(&selector, repeat, search->best, true, items);
        memcpy(selections->fixed + repeat * count, items, count * sizeof *items);
        for (size_t point = 0; point < problem->point_count && job_continues(problem->job);
             point++) {
            if (isfinite(search_get_statistic(search, point, STATISTIC_POOLED)) &&
                !has_overflow(search, point)) {
                consider_point(&selector, repeat, point, false, items);
            }
        }
    }
    return !arena->failed && job_continues(problem->job);
}

void merge_selections(Selections *selections, const Selections *other) {
    for (size_t i = 0; i < selections->repeats * selections->count_per_repeat; i++) {
        if (other->items[i].ranking_score > selections->items[i].ranking_score) {
            selections->items[i] = other->items[i];
        }
    }
}

void add_member_selections(Selections *selections, const Selections *member, double weight) {
    for (size_t i = 0; i < selections->repeats * selections->count_per_repeat; i++) {
        selections->items[i].ranking_score +=
            weight * (member->items[i].ranking_score - member->fixed[i].ranking_score);
        selections->items[i].loss += weight * (member->items[i].loss - member->fixed[i].loss);
        selections->items[i].mse += weight * (member->items[i].mse - member->fixed[i].mse);
    }
}

CorrectedScores pool_selections(const Selections *selections) {
    size_t count = selections->count_per_repeat;
    CorrectedScores scores = count > 0 ? (CorrectedScores){} : (CorrectedScores){NAN, NAN};
    for (size_t repeat = 0; count > 0 && repeat < selections->repeats; repeat++) {
        double loss = 0, squared_error = 0, weight = 0;
        for (size_t i = repeat * count; i < (repeat + 1) * count; i++) {
            const Selection *selection = &selections->items[i];
            loss += selection->weight * selection->loss;
            squared_error += selection->weight * selection->mse;
            weight += selection->weight;
        }
        scores.loss += loss / weight / (double)selections->repeats;
        scores.rmse += sqrt(squared_error / weight) / (double)selections->repeats;
    }
    return scores;
}

/* The probability that Student's |t| is below sqrt(df) tan(angle), by the finite series of
 * Abramowitz and Stegun, 26.7.3 and 26.7.4. */
static double compute_t_coverage(double angle, size_t df) {
    double cosine = cos(angle), term = df % 2 ? cosine : 1, sum = 0;
    for (size_t power = df % 2; power + 2 <= df; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return df % 2 ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
}

static double compute_t_quantile(double coverage, size_t df) {
    constexpr int HALVINGS = 60;
    double low = 0, high = M_PI_2;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        if (compute_t_coverage(middle, df) < coverage) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return sqrt((double)df) * tan(low);
}

LossDifference compute_loss_difference(const double *losses, const double *best_losses,
                                       size_t folds, double test_ratio, size_t comparison_count) {
    LossDifference gap = {.margin = NAN};
    RunningVariance differences = {};
    for (size_t fold = 0; fold < folds; fold++) {
        double difference = losses[fold] - best_losses[fold];
        variance_add(&differences, difference, isnan(difference) ? 0 : 1);
        gap.folds_lost += best_losses[fold] < losses[fold];
    }
    if (differences.weight > 1) {
        double coverage = 1 - 0.05 / (double)comparison_count;
        gap.margin = compute_t_quantile(coverage, (size_t)differences.weight - 1) *
                     sample_sd(differences) * sqrt(1 / differences.weight + test_ratio);
    }
    return gap;
}
