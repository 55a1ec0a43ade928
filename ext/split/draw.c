#include "split/draw.h"

#include "data/classes.h"
#include "util/numeric.h"

static bool is_holdout(const Splitter *splitter) {
    return splitter->spec.kind == SPLIT_HOLDOUT;
}

/* R's sample(rep(0:(period - 1), length.out = count)). */
static bool shuffle_cycle(Splitter *splitter, size_t count, size_t period, Arena *arena,
                          uint32_t *drawn) {
    uint32_t *pool = arena_allocate_bulk(arena, count * sizeof *pool);
    if (!pool) {
        return false;
    }
    for (uint32_t i = 0, item = 0; i < count && job_continues_at(splitter->table->job, i); i++) {
        pool[i] = item;
        item = item + 1 == period ? 0 : item + 1;
    }
    bool is_drawn = random_shuffle(&splitter->random, pool, count, drawn, splitter->table->job);
    arena_release(arena, pool);
    return is_drawn;
}

uint32_t *draw_permutation(Splitter *splitter, size_t count, Arena *arena) {
    uint32_t *drawn = arena_allocate_bulk(arena, count * sizeof *drawn);
    return drawn && shuffle_cycle(splitter, count, count, arena, drawn) ? drawn : nullptr;
}

bool draw_plain(Splitter *splitter, Arena *arena, uint32_t *labels) {
    size_t rows = splitter->rows.count;
    if (!is_holdout(splitter)) {
        return shuffle_cycle(splitter, rows, splitter->fold_count, arena, labels);
    }
    const uint32_t *shuffled = draw_permutation(splitter, rows, arena);
    size_t tested = count_test_rows(splitter);
    for (size_t i = 0; shuffled && i < rows && job_continues_at(splitter->table->job, i); i++) {
        labels[shuffled[i]] = i < tested;
    }
    return shuffled != nullptr;
}

typedef struct {
    size_t rows;
    uint32_t fold;
} FoldSize;

static bool is_smaller(FoldSize a, FoldSize b) {
    return a.rows < b.rows || (a.rows == b.rows && a.fold < b.fold);
}

/* Adds `rows` to the smallest fold, at the heap's root, and returns that fold. */
static uint32_t add_to_smallest_fold(FoldSize *heap, size_t count, size_t rows) {
    FoldSize updated = {heap[0].rows + rows, heap[0].fold};
    size_t index = 0;
    for (size_t child = 1; child < count; child = 2 * index + 1) {
        child += child + 1 < count && is_smaller(heap[child + 1], heap[child]);
        if (!is_smaller(heap[child], updated)) {
            break;
        }
        heap[index] = heap[child];
        index = child;
    }
    heap[index] = updated;
    return updated.fold;
}

/* In random order, each group is assigned to the fold with the fewest rows. A holdout takes groups
 * until it reaches its test fraction, and leaves at least one. */
bool draw_groups(Splitter *splitter, Arena *arena, uint32_t *labels) {
    const Ranks *groups = &splitter->ranks;
    const size_t *before = count_rows_before(groups, splitter->table->job, arena);
    const uint32_t *shuffled = draw_permutation(splitter, groups->count, arena);
    uint32_t *label_of_group = NEW(arena, uint32_t, groups->count);
    FoldSize *heap = NEW(arena, FoldSize, splitter->fold_count);
    if (!before || !shuffled || arena->failed) {
        return false;
    }
    for (uint32_t fold = 0; fold < splitter->fold_count; fold++) {
        heap[fold].fold = fold;
    }
    size_t requested = count_test_rows(splitter), taken = 0;
    for (size_t i = 0; i < groups->count && job_continues_at(splitter->table->job, i); i++) {
        uint32_t group = shuffled[i];
        size_t rows = before[group + 1] - before[group];
        label_of_group[group] = is_holdout(splitter)
                                    ? taken < requested && i + 1 < groups->count
                                    : add_to_smallest_fold(heap, splitter->fold_count, rows);
        taken += rows;
    }
    for (size_t i = 0; i < splitter->rows.count && job_continues_at(splitter->table->job, i); i++) {
        labels[i] = label_of_group[groups->of_row[i]];
    }
    return true;
}

/* Every function must draw the same folds, so this cannot depend on the learner. */
static bool could_be_classes(const Splitter *splitter, const Column *column, const Ranks *strata,
                             const size_t *before) {
    bool is_possible =
        is_same_column(column, splitter->table->target) && strata->count <= MAX_CLASSES;
    for (size_t rank = 0; is_possible && rank < strata->count; rank++) {
        is_possible = before[rank + 1] - before[rank] >= 2;
    }
    return is_possible;
}

bool bin_strata(const Splitter *splitter, const Column *column, Ranks *strata, Arena *arena) {
    constexpr int MAX_DISCRETE_VALUES = 20;
    constexpr int MAX_BINS = 20;
    if (!column_is_numeric(column) || column->is_categorical ||
        strata->count - strata->has_missing <= MAX_DISCRETE_VALUES) {
        return true;
    }
    size_t rows = splitter->rows.count;
    const size_t *before = count_rows_before(strata, splitter->table->job, arena);
    if (!before || could_be_classes(splitter, column, strata, before)) {
        return before != nullptr;
    }
    /* Stratum 0 is for missing values. */
    size_t missing = strata->has_missing ? before[1] : 0;
    for (size_t i = 0; i < rows && job_continues_at(splitter->table->job, i); i++) {
        size_t earlier = before[strata->of_row[i]];
        strata->of_row[i] = earlier < missing
                                ? 0
                                : (uint32_t)(1 + (earlier - missing) * MAX_BINS / (rows - missing));
    }
    strata->count = 1 + MAX_BINS;
    return true;
}

/* Rows are sorted by stratum, in random order within each, and assigned to folds round-robin. A
 * holdout takes a systematic sample with a random start. */
bool draw_strata(Splitter *splitter, Arena *arena, uint32_t *labels) {
    size_t rows = splitter->rows.count;
    size_t *next_index = count_rows_before(&splitter->ranks, splitter->table->job, arena);
    const uint32_t *shuffled = draw_permutation(splitter, rows, arena);
    if (!next_index || !shuffled) {
        return false;
    }
    size_t start = random_below(&splitter->random, (uint32_t)rows),
           tested = count_test_rows(splitter);
    for (size_t i = 0; i < rows && job_continues_at(splitter->table->job, i); i++) {
        size_t index = next_index[splitter->ranks.of_row[shuffled[i]]]++;
        if (is_holdout(splitter)) {
            labels[shuffled[i]] = (index * tested + start) % rows < tested;
        } else {
            labels[shuffled[i]] = (uint32_t)((index + start) % splitter->fold_count);
        }
    }
    return true;
}

bool chain_forward(const Splitter *splitter, Arena *arena, uint32_t *labels, Fold *folds) {
    const Ranks *times = &splitter->ranks;
    size_t rows = splitter->rows.count, count = splitter->fold_count, gap = splitter->spec.gap;
    const size_t *before = count_rows_before(times, splitter->table->job, arena);
    uint32_t *label_of_time = NEW(arena, uint32_t, times->count);
    if (!before || !label_of_time) {
        return false;
    }
    /* As in scikit-learn's TimeSeriesSplit, the test blocks are equal if times are distinct, and
     * the first block takes the remainder. */
    size_t start = 0, block = is_holdout(splitter) ? count_test_rows(splitter) : rows / (count + 1);
    for (size_t fold = 0; fold < count; fold++) {
        /* The boundary between times that is nearest `ideal` and leaves no block empty. */
        size_t ideal = rows - (count - fold) * block, latest = times->count - (count - fold);
        start++;
        while (start < latest && before[start] + before[start + 1] < 2 * ideal &&
               job_continues_at(splitter->table->job, start)) {
            start++;
        }
        if (start <= gap) {
            return FAIL(
                arena->error,
                "a gap of %zu leaves the first fold nothing to train on, as only %zu "
                "distinct values of \"%s\" come before it; use a smaller gap or fewer folds",
                gap, start, FORMAT_EXCERPT(splitter->spec.column->name));
        }
        folds[fold] = (Fold){before[start - gap], before[start], rows, rows};
        if (fold > 0) {
            folds[fold - 1].test_end = before[start];
        }
        label_of_time[start - gap] = label_of_time[start] = 1;
    }
    for (size_t time = 1; time < times->count && job_continues_at(splitter->table->job, time);
         time++) {
        label_of_time[time] += label_of_time[time - 1];
    }
    for (size_t i = 0; i < rows && job_continues_at(splitter->table->job, i); i++) {
        labels[i] = label_of_time[times->of_row[i]];
    }
    return true;
}
