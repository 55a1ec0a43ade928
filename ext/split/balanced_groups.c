/* Imbalance is the chi-squared statistic of the folds x strata table. Up to constants, it is the
 * sum of count^2 / (the stratum's rows x the fold's fraction). Groups are assigned greedily in
 * random order, each to the fold where it adds least to that sum. A local search then moves and
 * swaps groups to lower it. With few groups that can end in a local minimum, so it restarts from
 * several orders. */
#include <string.h>

#include "split/draw.h"
#include "util/numeric.h"
#include "util/sort.h"

constexpr int MAX_BALANCED_FOLDS = 1000;
constexpr int MAX_BALANCED_STRATA = 10000;

/* A group's rows in one stratum. */
typedef struct {
    uint32_t stratum, rows;
} GroupPart;

typedef struct {
    Job *job;
    size_t folds, strata;
    GroupPart *parts;
    size_t *first_part;   /* by group, plus an end offset */
    const size_t *before; /* by stratum: rows in earlier strata */
    double *fractions;    /* by fold, of all the rows */
    double *counts;       /* folds x strata */
    double *fold_rows;
    uint32_t *fold_of; /* by group */
} Balance;

static bool list_parts(Balance *balance, const Splitter *splitter, Arena *arena) {
    size_t rows = splitter->rows.count, count = 0;
    SortItem *items = arena_allocate_bulk(arena, 2 * rows * sizeof(SortItem));
    balance->parts = NEW(arena, GroupPart, rows);
    balance->first_part = NEW(arena, size_t, splitter->ranks.count + 1);
    for (size_t i = 0; i < rows && !arena->failed && job_continues_at(balance->job, i); i++) {
        items[i].key = (uint64_t)splitter->ranks.of_row[i] << 32 | splitter->strata.of_row[i];
    }
    if (arena->failed || !job_continues(balance->job)) {
        return false;
    }
    sort_items(items, items + rows, rows, balance->job);
    for (size_t i = 0; i < rows && job_continues_at(balance->job, i); i++) {
        count += i == 0 || items[i].key != items[i - 1].key;
        balance->parts[count - 1].stratum = (uint32_t)items[i].key;
        balance->parts[count - 1].rows++;
        balance->first_part[(items[i].key >> 32) + 1] = count;
    }
    return job_continues(balance->job);
}

/* Adds `group` to `fold`, or removes it if `sign` is -1. */
static void assign_group(Balance *balance, uint32_t group, uint32_t fold, double sign) {
    for (size_t i = balance->first_part[group]; i < balance->first_part[group + 1]; i++) {
        balance->counts[fold * balance->strata + balance->parts[i].stratum] +=
            sign * balance->parts[i].rows;
        balance->fold_rows[fold] += sign * balance->parts[i].rows;
    }
    balance->fold_of[group] = fold;
}

/* Returns an unassigned group's addition to the sum. */
static double compute_cost(const Balance *balance, uint32_t group, uint32_t fold) {
    double cost = 0;
    for (size_t i = balance->first_part[group]; i < balance->first_part[group + 1]; i++) {
        GroupPart part = balance->parts[i];
        double count = balance->counts[fold * balance->strata + part.stratum];
        cost += part.rows * (2 * count + part.rows) /
                (double)(balance->before[part.stratum + 1] - balance->before[part.stratum]);
    }
    return cost / balance->fractions[fold];
}

/* Prefers an empty fold, and among equal costs the lowest load for its fraction. */
static uint32_t find_cheapest_fold(const Balance *balance, uint32_t group) {
    uint32_t best = 0;
    double min = INFINITY;
    for (uint32_t fold = 0; fold < balance->folds; fold++) {
        double cost = balance->fold_rows[fold] == 0 ? 0 : compute_cost(balance, group, fold);
        bool has_lower_load = balance->fold_rows[fold] * balance->fractions[best] <
                              balance->fold_rows[best] * balance->fractions[fold];
        if (cost < min || (cost == min && has_lower_load)) {
            min = cost;
            best = fold;
        }
    }
    return best;
}

static void try_swap(Balance *balance, uint32_t a, uint32_t b) {
    uint32_t of_a = balance->fold_of[a], of_b = balance->fold_of[b];
    if (of_a == of_b) {
        return;
    }
    assign_group(balance, a, of_a, -1);
    assign_group(balance, b, of_b, -1);
    bool swaps = compute_cost(balance, a, of_b) + compute_cost(balance, b, of_a) <
                 compute_cost(balance, a, of_a) + compute_cost(balance, b, of_b);
    assign_group(balance, a, swaps ? of_b : of_a, 1);
    assign_group(balance, b, swaps ? of_a : of_b, 1);
}

/* With more groups a swap gains less, so fewer swaps are tried per group. */
static void improve_balance(Balance *balance, const uint32_t *groups, size_t count) {
    constexpr int SWEEPS = 4;
    constexpr int PARTS_SWAPPED_PER_SWEEP = 250000;
    size_t partners = size_min(count / 2, PARTS_SWAPPED_PER_SWEEP / balance->first_part[count]);
    for (size_t sweep = 0; sweep < SWEEPS; sweep++) {
        for (size_t i = 0; i < count && job_continues_at(balance->job, i); i++) {
            if (sweep > 0) {
                assign_group(balance, groups[i], balance->fold_of[groups[i]], -1);
            }
            assign_group(balance, groups[i], find_cheapest_fold(balance, groups[i]), 1);
            for (size_t step = 1; sweep > 0 && step <= partners; step++) {
                try_swap(balance, groups[i], groups[(i + step) % count]);
            }
        }
    }
}

static double compute_imbalance(const Balance *balance) {
    double sum = 0;
    for (size_t fold = 0; fold < balance->folds && job_continues(balance->job); fold++) {
        for (size_t stratum = 0; stratum < balance->strata; stratum++) {
            double count = balance->counts[fold * balance->strata + stratum];
            sum += count * count / balance->fractions[fold] /
                   (double)(balance->before[stratum + 1] - balance->before[stratum]);
        }
    }
    return sum;
}

/* Returns each group's fold in the best of the attempts. */
static const uint32_t *assign_groups(Balance *balance, Splitter *splitter, Arena *arena) {
    constexpr int MAX_ATTEMPTS = 16;
    constexpr int GROUPS_BY_PARTS_TRIED = 20000;
    size_t count = splitter->ranks.count;
    size_t attempts = GROUPS_BY_PARTS_TRIED / count / balance->first_part[count];
    uint32_t *best = NEW(arena, uint32_t, count);
    double min = INFINITY;
    for (size_t attempt = 0; best && attempt < size_max(1, size_min(MAX_ATTEMPTS, attempts));
         attempt++) {
        const uint32_t *groups = draw_permutation(splitter, count, arena);
        if (!groups) {
            return nullptr;
        }
        for (uint32_t group = 0; attempt > 0 && group < count; group++) {
            assign_group(balance, group, balance->fold_of[group], -1);
        }
        improve_balance(balance, groups, count);
        double sum = compute_imbalance(balance);
        if (attempt == 0 || sum < min) {
            min = sum;
            memcpy(best, balance->fold_of, count * sizeof *best);
        }
    }
    return job_continues(balance->job) ? best : nullptr;
}

bool draw_balanced_groups(Splitter *splitter, Arena *arena, uint32_t *labels) {
    bool is_holdout = splitter->spec.kind == SPLIT_HOLDOUT;
    size_t folds = is_holdout ? 2 : splitter->fold_count, strata = splitter->strata.count;
    if (folds > MAX_BALANCED_FOLDS || strata > MAX_BALANCED_STRATA) {
        return FAIL(arena->error,
                    "\"group\" with \"stratify\" has limits of 1,000 folds and 10,000 strata, and "
                    "here are %zu and %zu; use fewer, or \"group\" alone",
                    folds, strata);
    }
    Balance balance = {.job = splitter->table->job,
                       .folds = folds,
                       .strata = strata,
                       .before = count_rows_before(&splitter->strata, splitter->table->job, arena),
                       .fractions = NEW(arena, double, folds),
                       .counts = NEW(arena, double, (folds * strata)),
                       .fold_rows = NEW(arena, double, folds),
                       .fold_of = NEW(arena, uint32_t, splitter->ranks.count)};
    if (arena->failed || !balance.before || !list_parts(&balance, splitter, arena)) {
        return false;
    }
    for (size_t fold = 0; fold < folds; fold++) {
        double fraction =
            fold == 1 ? splitter->spec.test_fraction : 1 - splitter->spec.test_fraction;
        balance.fractions[fold] = is_holdout ? fraction : 1 / (double)folds;
    }
    const uint32_t *fold_of = assign_groups(&balance, splitter, arena);
    for (size_t i = 0; fold_of && i < splitter->rows.count && job_continues_at(balance.job, i);
         i++) {
        labels[i] = fold_of[splitter->ranks.of_row[i]];
    }
    return fold_of != nullptr;
}
