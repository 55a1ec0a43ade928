/* Top-down partitioning: the interval of highest priority is split in two, until the bins are used
 * up. Quantiles alone would merge a sentinel code or a long tail with ordinary values, so four
 * criteria are applied in turn, each to a fraction of the bins. */
#include "learn/gbdt/cuts.h"

#include "util/numeric.h"

void distribution_build(Distribution *distribution, const double *sample, size_t count) {
    SortItem *items = distribution->items;
    uint32_t present_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        items[present_count] = (SortItem){sort_key(sample[i]), i};
        present_count += isnan(sample[i]) ? 0 : 1;
    }
    sort_items(items, items + present_count, present_count, nullptr);
    distribution->count = 0;
    for (uint32_t i = 0; i < present_count; i++) {
        if (i == 0 || items[i].key != items[i - 1].key) {
            distribution->values[distribution->count] = sample[items[i].index];
            distribution->ranks[distribution->count++] = i;
        }
    }
    distribution->ranks[distribution->count] = present_count;
}

/* `index` is the first value of the upper part. A priority of 0 means no split. */
typedef struct {
    double priority;
    size_t index;
} Candidate;

/* Proposes a split of the values from `first` to `last` inclusive, where first < last. */
typedef Candidate Criterion(const Distribution *distribution, size_t first, size_t last);

/* Splits beside the most frequent value, if it has enough rows to fill one of MAX_BINS bins. */
static Candidate split_at_mode(const Distribution *distribution, size_t first, size_t last) {
    const uint32_t *ranks = distribution->ranks;
    Candidate best = {};
    double min_rows = 1 + (double)ranks[distribution->count] / MAX_BINS;
    for (size_t i = first; i <= last; i++) {
        double rows = ranks[i + 1] - ranks[i];
        if (rows >= min_rows && rows > best.priority) {
            best = (Candidate){rows, size_max(i, first + 1)};
        }
    }
    return best;
}

/* Halves the range. The priority increases with rows x range^2, which bounds the squared error of
 * replacing the values by their mean. */
static Candidate split_at_midrange(const Distribution *distribution, size_t first, size_t last) {
    const double *values = distribution->values;
    double range = values[last] - values[first];
    size_t index = first + 1;
    while (index < last && values[index] - values[first] <= range / 2) {
        index++;
    }
    return (Candidate){range * sqrt(distribution->ranks[last + 1] - distribution->ranks[first]),
                       index};
}

/* Splits at the median row. */
static Candidate split_at_median(const Distribution *distribution, size_t first, size_t last) {
    const uint32_t *ranks = distribution->ranks;
    size_t index = first + 1;
    while (index < last && ranks[index] + ranks[index + 1] < ranks[first] + ranks[last + 1]) {
        index++;
    }
    return (Candidate){ranks[last + 1] - ranks[first], index};
}

/* As split_at_median, with higher priority in the tails. The outermost leaf can have exactly
 * `min_rows` rows only if a cut is at that rank. */
static Candidate split_in_tail(const Distribution *distribution, size_t first, size_t last) {
    constexpr double TYPICAL_MIN_ROWS = 10;
    Candidate candidate = split_at_median(distribution, first, last);
    double rank = distribution->ranks[candidate.index];
    double tail_rows =
        fmax(TYPICAL_MIN_ROWS, fmin(rank, distribution->ranks[distribution->count] - rank));
    candidate.priority /= tail_rows * sqrt(tail_rows);
    return candidate;
}

typedef struct {
    const Distribution *distribution;
    uint32_t starts[MAX_BINS]; /* by interval: the index of its first value */
    size_t count;
} Partition;

static Candidate propose_split(const Partition *partition, Criterion *criterion, size_t interval) {
    size_t first = partition->starts[interval];
    size_t end = interval + 1 < partition->count ? partition->starts[interval + 1]
                                                 : partition->distribution->count;
    return first + 1 < end ? criterion(partition->distribution, first, end - 1) : (Candidate){};
}

/* Splits until there are `max_count` intervals, or the criterion proposes no split. */
static void refine_partition(Partition *partition, Criterion *criterion, size_t max_count) {
    Candidate candidates[MAX_BINS] = {};
    uint32_t *starts = partition->starts;
    for (size_t i = 0; i < partition->count; i++) {
        candidates[i] = propose_split(partition, criterion, i);
    }
    while (partition->count < max_count) {
        size_t best = 0;
        for (size_t i = 1; i < partition->count; i++) {
            best = candidates[i].priority > candidates[best].priority ? i : best;
        }
        if (candidates[best].priority == 0) {
            return;
        }
        size_t moved_count = partition->count++ - best;
        memmove(starts + best + 1, starts + best, moved_count * sizeof *starts);
        memmove(candidates + best + 1, candidates + best, moved_count * sizeof *candidates);
        starts[best + 1] = (uint32_t)candidates[best].index;
        candidates[best] = propose_split(partition, criterion, best);
        candidates[best + 1] = propose_split(partition, criterion, best + 1);
    }
}

/* Slightly above the midpoint, so that a value which is the midpoint goes left however it was
 * rounded in a conversion to text. */
static double compute_midpoint(double low, double high) {
    double cut = low + (high - low) * (0.5 + 0x1p-20);
    return cut < high ? cut : low;
}

/* More than one bin per ROWS_PER_BIN rows would only let a split fit noise, and take longer to
 * search. With a sample, each end gets an extra bin for outliers that the sample missed. It starts
 * one average bin width outside the sample's range. */
size_t cuts_choose(Cuts *cuts, const Distribution *distribution, size_t row_count,
                   bool is_sampled) {
    constexpr int ROWS_PER_BIN = 32;
    constexpr int MIN_BINS = 160;
    const double *values = distribution->values;
    size_t outlier_bins = is_sampled && distribution->count > 1;
    size_t max_bins = cuts->is_exact ? MAX_BINS : size_max(MIN_BINS, row_count / ROWS_PER_BIN);
    max_bins = size_min(MAX_BINS - 1, max_bins) - 2 * outlier_bins;
    Partition partition = {.distribution = distribution, .count = distribution->count > 0};
    refine_partition(&partition, split_at_mode, max_bins / 16);
    refine_partition(&partition, split_at_midrange, partition.count + max_bins * 3 / 8);
    refine_partition(&partition, split_in_tail, partition.count + max_bins / 4);
    refine_partition(&partition, split_at_median, max_bins);
    for (size_t bin = 0; bin < MAX_BINS; bin++) {
        cuts->bounds[bin] = bin == MISSING_BIN ? -INFINITY : INFINITY;
    }
    for (size_t i = 0; i < partition.count; i++) {
        const double *first = values + partition.starts[i];
        cuts->values[1 + i] = *first;
        if (i > 0) {
            cuts->bounds[outlier_bins + i] = compute_midpoint(first[-1], *first);
        }
    }
    if (outlier_bins) {
        double min = values[0], max = values[distribution->count - 1];
        cuts->bounds[1] = min - (max - min) / MAX_BINS;
        cuts->bounds[1 + partition.count] = max + (max - min) / MAX_BINS;
    }
    return 1 + size_max(1, partition.count) + 2 * outlier_bins;
}

double cuts_find_threshold(const Cuts *cuts, size_t below, size_t above, size_t *last_left) {
    const double below_every_number = -1e300;
    *last_left = below;
    if (below == MISSING_BIN) {
        return below_every_number;
    }
    if (!cuts->is_exact) {
        *last_left = (below + above - 1) / 2;
        return cuts->bounds[*last_left];
    }
    double threshold = compute_midpoint(cuts->values[below], cuts->values[above]);
    while (cuts->values[*last_left + 1] <= threshold) {
        ++*last_left;
    }
    return threshold;
}
