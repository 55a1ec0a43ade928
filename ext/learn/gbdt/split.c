/* Computes every feature's best score, one group of numbers at a time, then rescans only the best
 * feature to locate its split. */
#include "learn/gbdt/split.h"

#include "learn/gbdt/random_split.h"
#include "util/exp_log.h"

/* Scores within this relative difference are tied, and the first is taken. */
constexpr double TIE = 1e-12;

typedef struct {
    const SplitFinder *finder;
    uint64_t *histogram;
    Sums total;
    double min_rows, l2;
    RowSpan rows;
    uint64_t seed;
} Node;

/* 0 if a side has under `min_rows`. */
ALWAYS_INLINE double compute_score(Node node, Sums sums) {
    double other = node.total.gradient - sums.gradient;
    double left = sums.hessian + node.l2, right = (node.total.hessian - sums.hessian) + node.l2;
    double score = (sums.gradient * sums.gradient * right + other * other * left) / (left * right);
    return ((sums.rows >= node.min_rows) & (sums.rows <= node.total.rows - node.min_rows)) ? score
                                                                                           : 0;
}

/* Returns `integer` - `offset` for an `integer` below 2^52, in vectorizable operations. */
ALWAYS_INLINE double convert_to_double(uint64_t integer, double offset) {
    return (DoubleBits){.bits = integer | 0x4330000000000000}.value - (0x1p52 + offset);
}

/* Added to a packed sum, so that it is never negative. */
constexpr uint64_t SUM_OFFSET = (uint64_t)1 << 63;

/* As unpack_cell, for a first word that includes SUM_OFFSET. */
ALWAYS_INLINE Sums convert_to_sums(uint64_t packed, uint64_t hessian, unsigned count_bits,
                                   size_t words) {
    double rows = convert_to_double(packed & (((uint64_t)1 << count_bits) - 1), 0);
    return (Sums){rows, convert_to_double(packed >> count_bits, (double)(SUM_OFFSET >> count_bits)),
                  words == 2 ? convert_to_double(hessian, 0) : rows};
}

/* Raises each lane's `best` to the maximum score of the splits whose left side is a range of bins
 * from `first`. */
ALWAYS_INLINE void scan_group(Node node, const uint64_t *cells, size_t first, size_t bins,
                              unsigned count_bits, size_t words, double *restrict best) {
    uint64_t packed[GROUP_LANES], hessians[GROUP_LANES] = {};
    for (size_t lane = 0; lane < GROUP_LANES; lane++) {
        packed[lane] = SUM_OFFSET;
    }
    for (size_t bin = first; bin + 1 < bins; bin++) {
#pragma omp simd
        for (size_t lane = 0; lane < GROUP_LANES; lane++) {
            packed[lane] += cells[(bin * GROUP_LANES + lane) * words];
            hessians[lane] += words == 2 ? cells[(bin * GROUP_LANES + lane) * words + 1] : 0;
            double score = compute_score(
                node, convert_to_sums(packed[lane], hessians[lane], count_bits, words));
            best[lane] = double_max(score, best[lane]);
        }
    }
}

/* Missing values go left with bin 0, and if there are any, are then tried on the right. */
VECTORIZED static void score_group(Node node, const BinnedFeature *group, size_t lanes,
                                   double *restrict scores) {
    const Gradients *gradients = node.finder->gradients;
    const uint64_t *cells = node.histogram + group->first_cell * gradients->words;
    double best[GROUP_LANES] = {};
    bool has_missing = false;
    for (size_t lane = 0; lane < lanes; lane++) {
        has_missing |= cells[lane * gradients->words] != 0;
    }
    for (size_t first = 0; first <= (size_t)has_missing; first++) {
        if (gradients->words == 1) {
            scan_group(node, cells, first, group->bin_count, gradients->count_bits, 1, best);
        } else {
            scan_group(node, cells, first, group->bin_count, gradients->count_bits, 2, best);
        }
    }
    memcpy(scores, best, sizeof best);
}

static bool is_right_larger(const Node *node, Sums left) {
    return node->total.rows - left.rows > left.rows;
}

static Sums get_sums(const Node *node, const BinnedFeature *feature, size_t bin) {
    return get_bin_sums(node->finder->gradients, node->histogram, feature, bin);
}

/* Splits `number` between the bins `below` and `above`. */
static Split make_threshold_split(const Node *node, const BinnedFeature *number, size_t below,
                                  size_t above, Sums left, bool missing_goes_right) {
    uint8_t *goes_right = node->finder->goes_right;
    size_t last_left;
    double threshold = cuts_find_threshold(number->cuts, below, above, &last_left);
    memset(goes_right, 0, last_left + 1);
    memset(goes_right + last_left + 1, 1, number->bin_count - last_left - 1);
    goes_right[MISSING_BIN] = missing_goes_right;
    return (Split){number, left, threshold, missing_goes_right};
}

/* Without missing values in the node, they go to the larger child. */
static Split apply_random_split(const Node *node, const BinnedFeature *number, RandomSplit split) {
    const uint8_t *bins = number->column;
    bool goes_right = is_right_larger(node, split.left);
    for (size_t i = 0; goes_right && i < node->rows.count; i++) {
        goes_right = bins[node->rows.rows[i]] != MISSING_BIN;
    }
    return make_threshold_split(node, number, split.last_left, split.last_left + 1, split.left,
                                split.missing_goes_right || goes_right);
}

/* Returns the first split of `number` that has `score`. The missing bin goes right if
 * `first` is 1. */
static Split locate_threshold(const Node *node, const BinnedFeature *number, double score,
                              size_t first) {
    Sums left = {};
    for (size_t bin = first; bin + 1 < number->bin_count; bin++) {
        left = add_sums(left, get_sums(node, number, bin));
        if (compute_score(*node, left) >= score * (1 - TIE)) {
            size_t above = bin + 1;
            while (above < number->bin_count && get_sums(node, number, above).rows == 0) {
                above++;
            }
            bool has_missing = get_sums(node, number, MISSING_BIN).rows > 0;
            return make_threshold_split(node, number, bin, above, left,
                                        has_missing ? first > 0 : is_right_larger(node, left));
        }
    }
    return first == 0 ? locate_threshold(node, number, score, 1) : (Split){};
}

/* Branchless rank sort, fastest for few items: counts the smaller keys of each. The keys' low bits
 * are replaced by the item's index, to make them distinct. */
constexpr int FEW_ITEMS = 128;

VECTORIZED static void sort_few(SortItem *items, size_t count) {
    int64_t keys[FEW_ITEMS] = {}, ranks[FEW_ITEMS];
    uint32_t indexes[FEW_ITEMS];
    for (size_t i = 0; i < count; i++) {
        keys[i] = (int64_t)(items[i].key / 2 / FEW_ITEMS * FEW_ITEMS + i);
        indexes[i] = items[i].index;
    }
    for (size_t first = 0; first < count; first += LANES) {
        int64_t before[LANES] = {};
        for (size_t other = 0; other < count; other++) {
#pragma omp simd
            for (size_t lane = 0; lane < LANES; lane++) {
                before[lane] += keys[other] < keys[first + lane];
            }
        }
        memcpy(ranks + first, before, sizeof before);
    }
    for (size_t i = 0; i < count; i++) {
        items[ranks[i]].index = indexes[i];
    }
}

/* Sorts the node's levels by G / H, and returns their count. Each ratio is shrunk towards the
 * node's as if the level had SMOOTHING_ROWS more rows, so that a rare level is never at an end. */
static size_t sort_levels(const Node *node, const BinnedFeature *category) {
    constexpr int SMOOTHING_ROWS = 10;
    SortItem *items = node->finder->items;
    double ratio = node->total.gradient / (node->total.hessian + 1);
    double smoothing = SMOOTHING_ROWS * node->total.hessian / node->total.rows + node->l2;
    size_t count = 0;
    for (uint32_t level = 0; level < category->bin_count; level++) {
        Sums sums = get_sums(node, category, level);
        double key = (sums.gradient - ratio * sums.hessian) / (sums.hessian + smoothing);
        items[count] = (SortItem){sort_key(key), level};
        count += sums.rows > 0;
    }
    if (count <= FEW_ITEMS) {
        sort_few(items, count);
    } else {
        sort_items(items, items + count, count, nullptr);
    }
    return count;
}

typedef struct {
    double score;
    size_t count, left_count; /* of the sorted levels */
    Sums left;
} LevelCut;

/* Sorting L levels of pure noise and cutting them in two gains about 2 L / pi degrees of freedom,
 * where a number gains a few. The excess is subtracted from the score, or a category of many levels
 * would be chosen by chance. */
static LevelCut cut_levels(const Node *node, const BinnedFeature *category) {
    constexpr int FREE_LEVELS = 8;
    LevelCut best = {.count = sort_levels(node, category)};
    size_t first = 0, end = size_max(1, best.count) - 1; /* of the cuts to score */
    if (node->finder->is_random && end > 1) {
        first = random_at(~node->seed, category->index) % end;
        end = first + 1;
    }
    Sums left = {};
    for (size_t i = 0; i < end; i++) {
        left = add_sums(left, get_sums(node, category, node->finder->items[i].index));
        double score = compute_score(*node, left);
        if (i >= first && score > best.score * (1 + TIE)) {
            best = (LevelCut){score, best.count, i + 1, left};
        }
    }
    if (best.count > FREE_LEVELS) {
        best.score -= M_2_PI * (double)(best.count - FREE_LEVELS) * node->finder->gradients->noise;
    }
    return best;
}

/* Levels absent from the node follow the missing level if present, or else the larger child. */
static Split assign_levels(const Node *node, const BinnedFeature *category) {
    const SplitFinder *finder = node->finder;
    const Level *levels =
        finder->gradients->bins->data->transformer.features[category->index].levels;
    LevelCut cut = cut_levels(node, category);
    Split split = {category, cut.left, 0, is_right_larger(node, cut.left)};
    for (size_t i = 0; i < cut.count && levels[0].value.kind == VALUE_MISSING; i++) {
        if (finder->items[i].index == 0) {
            split.missing_goes_right = i >= cut.left_count;
        }
    }
    memset(finder->goes_right, split.missing_goes_right, category->bin_count);
    for (size_t i = 0; i < cut.count; i++) {
        finder->goes_right[finder->items[i].index] = i >= cut.left_count;
    }
    return split;
}

ALWAYS_INLINE void scan_words(Node node, size_t cell_words, double *restrict scores) {
    const Bins *bins = node.finder->gradients->bins;
    const uint64_t *cells = node.histogram + bins->words->first_cell * cell_words;
    const unsigned count_bits = node.finder->gradients->count_bits;
#pragma omp simd
    for (size_t i = 0; i < bins->word_count; i++) {
        uint64_t hessian = cells[(i + 1) * cell_words - 1];
        scores[i] = compute_score(node, convert_to_sums(cells[i * cell_words] + SUM_OFFSET, hessian,
                                                        count_bits, cell_words));
    }
}

VECTORIZED static void score_words(Node node, double *restrict scores) {
    node.finder->gradients->words == 1 ? scan_words(node, 1, scores) : scan_words(node, 2, scores);
}

/* Returns the split on the first of the best words, if its score is above `min_score`. A word has
 * only one split, so it is never random. */
static Split find_word_split(const Node *node, double min_score) {
    const SplitFinder *finder = node->finder;
    const Bins *bins = finder->gradients->bins;
    const BinnedFeature *best = nullptr;
    score_words(*node, finder->word_scores);
    for (size_t i = 0; i < bins->word_count; i++) {
        if (finder->word_scores[i] > min_score && finder->is_chosen[bins->words[i].index]) {
            best = &bins->words[i];
            min_score = finder->word_scores[i] * (1 + TIE);
        }
    }
    memcpy(finder->goes_right, (uint8_t[]){false, true}, 2);
    return best ? (Split){best, subtract_sums(node->total, get_sums(node, best, 0)), 0, false}
                : (Split){};
}

Split find_split(const SplitFinder *finder, uint64_t *histogram, Sums total, RowSpan rows,
                 uint64_t seed) {
    const Bins *bins = finder->gradients->bins;
    size_t number_count = bins->data->terms.numbers;
    Node node = {finder, histogram, total, finder->min_rows, finder->l2, rows, seed};
    /* Quantization error alone can gain up to rows^2 / H, even if all gradients are equal. */
    double min_score = total.gradient * total.gradient / (total.hessian + node.l2) * (1 + TIE) +
                       total.rows * total.rows / (total.hessian + node.l2);
    double group_scores[GROUP_LANES] = {}, best_score = 0;
    RandomSplit drawn[GROUP_LANES] = {}, best_drawn = {};
    const BinnedFeature *best = nullptr;
    for (size_t i = 0; i < bins->dense_count; i++) {
        const BinnedFeature *feature = &bins->features[i];
        size_t lane = i % GROUP_LANES;
        if (finder->is_random && lane == 0 && !job_continues(finder->job)) {
            return (Split){};
        }
        if (i < number_count && lane == 0 && finder->is_random) {
            draw_group_splits(finder->gradients, i / GROUP_LANES, rows, seed, drawn);
        } else if (i < number_count && lane == 0) {
            score_group(node, feature, size_min(GROUP_LANES, number_count - i), group_scores);
        }
        if (!finder->is_chosen[feature->index]) {
            continue;
        }
        if (finder->is_random && !feature->cuts) {
            histogram_build_feature(finder->gradients, feature, rows, histogram);
        }
        double score = !feature->cuts      ? cut_levels(&node, feature).score
                       : finder->is_random ? compute_score(node, drawn[lane].left)
                                           : group_scores[lane];
        bool wins_tie = best && score >= best_score * (1 - TIE) && feature->index < best->index;
        if (score > min_score && (score > best_score * (1 + TIE) || wins_tie)) {
            best = feature;
            best_score = score;
            best_drawn = drawn[lane];
        }
    }
    Split on_word = bins->word_count > 0
                        ? find_word_split(&node, fmax(min_score, best_score * (1 + TIE)))
                        : (Split){};
    if (on_word.feature || !best) {
        return on_word;
    }
    if (!best->cuts) {
        return assign_levels(&node, best);
    }
    return finder->is_random ? apply_random_split(&node, best, best_drawn)
                             : locate_threshold(&node, best, best_score, 0);
}
