#include "search/block_scores.h"

size_t count_score_blocks(const Splitter *splitter) {
    constexpr int MIN_ROWS = 20000;
    return has_independent_rows(&splitter->spec) && splitter->spec.repeats == 1 &&
                   splitter->fold_count < MIN_FOLDS_WITHOUT_BLOCKS && splitter->rows.rows &&
                   splitter->rows.count > MIN_ROWS
               ? splitter->fold_count * BLOCKS_PER_FOLD
               : 0;
}

void add_sums_to_block(Score *block, const Score *score, PointRange points, double sign) {
    for (size_t sum = 0; sum < SUM_COUNT; sum++) {
        for (size_t i = 0; i < points.count; i++) {
            block->sums[sum * block->stride + points.first + i] +=
                sign * score->sums[sum * score->stride + i];
        }
    }
}
