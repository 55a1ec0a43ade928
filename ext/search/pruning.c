#include "search/pruning.h"

constexpr int MIN_SCORED_ROWS = 100;

/* In standard errors of the best loss. Two points' losses on a row are highly correlated, so this
 * is one or two standard errors of their difference. */
constexpr double MARGIN = 0.5;

/* After a fifth of the folds, and after two fifths; but not after a single task, which would leave
 * all workers but one idle. */
size_t get_next_checkpoint(const Problem *problem, size_t scored_count, size_t fold_count) {
    bool has_one_path = problem_get_path(problem, 0).count == problem->point_count;
    size_t next = size_min(fold_count,
                           scored_count + size_max(has_one_path ? 2 : 1, divide_up(fold_count, 5)));
    return scored_count == 0 || 5 * next <= 2 * fold_count ? next : fold_count;
}

size_t prune_points(const Problem *problem, const Score *pooled, bool *is_stopped) {
    double min_loss = INFINITY, bound = INFINITY;
    size_t best = 0;
    for (size_t point = 0; point < problem->point_count; point++) {
        double loss = score_get_mean(pooled, SUM_LOSS, point);
        if (loss < min_loss && pooled->rows >= MIN_SCORED_ROWS) {
            double variance = score_get_mean(pooled, SUM_SQUARED_LOSS, point) - loss * loss;
            min_loss = loss;
            best = point;
            bound = loss + MARGIN * sqrt(fmax(0, variance) / (double)pooled->rows);
        }
    }
    for (size_t first = 0; isfinite(bound) && first < problem->point_count;) {
        size_t end = first + problem_get_path(problem, first).count, last = end;
        while (last > first && !(score_get_mean(pooled, SUM_LOSS, last - 1) <= bound)) {
            last--;
        }
        /* Point `last` follows the last one within `bound`, and is kept to bracket a minimum. */
        for (size_t point = last + 1; point < end; point++) {
            is_stopped[point] = true;
        }
        first = end;
    }
    return best;
}
