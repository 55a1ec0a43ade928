#include "search/thresholds.h"

/* Thresholds are chosen from the repeats that fit in this many predictions; at least one. */
constexpr int MAX_POOLED_PREDICTIONS = 2000000;
constexpr int MAX_CUTS = 1001; /* unless the convex hull alone has more */

typedef struct {
    double probability;
    double weight; /* negative for a row that is not of the positive class */
} Prediction;

typedef struct {
    const Problem *problem;
    RowList rows;
    HeldOut held_out;
    Prediction *predictions;
    size_t count;
} PredictionPool;

static bool append_predictions(PredictionPool *pool) {
    const Problem *problem = pool->problem;
    const Table *table = problem->data->table;
    size_t outputs = output_count(&problem->data->classes);
    Response response = {.classes = &problem->data->classes};
    for (size_t i = 0; i < pool->rows.count && job_continues_at(problem->job, i); i++) {
        Row row = pool->rows.rows[i];
        if (pool->held_out.fold[row] == 0) {
            continue;
        }
        problem->learner->family->link->invert(pool->held_out.outputs + row * outputs, outputs,
                                               response.means);
        double probability = response_get_predicted(&response);
        if (isnan(probability)) {
            return reject_unfitted(problem->job->error);
        }
        bool is_positive =
            table_get_number(table, table->target, row) == (double)response.classes->positive;
        pool->predictions[pool->count++] =
            (Prediction){probability, (is_positive ? 1 : -1) * table_get_weight(table, row)};
    }
    return job_continues(problem->job);
}

/* The number with the fewest decimals that is at least `low` and below `high`. */
static double find_shortest_decimal(double low, double high) {
    constexpr int MAX_DECIMALS = 15;
    double unit = 1;
    for (int decimals = 0; decimals <= MAX_DECIMALS; decimals++) {
        double rounded = round((low + high) / 2 * unit) / unit;
        if (rounded >= low && rounded < high) {
            return rounded;
        }
        unit *= 10;
    }
    return low;
}

/* A point of the ROC curve: a cut between two consecutive distinct probabilities. */
typedef struct {
    double true_positives, false_positives;
    uint32_t flagged; /* rows above it */
    bool is_chosen;
} Cut;

/* Lists every cut, from none flagged to all, given the predictions in descending order. */
static size_t list_cuts(const PredictionPool *pool, const SortItem *items, Cut *cuts) {
    size_t count = 1;
    Cut cut = cuts[0] = (Cut){};
    for (size_t i = 0; i < pool->count && job_continues_at(pool->problem->job, i); i++) {
        double weight = pool->predictions[items[i].index].weight;
        *(weight > 0 ? &cut.true_positives : &cut.false_positives) += fabs(weight);
        cut.flagged++;
        if (i + 1 == pool->count || (items[i + 1].key != items[i].key &&
                                     pool->predictions[items[i + 1].index].probability > 0)) {
            cuts[count++] = cut;
        }
    }
    return count;
}

/* Chooses the vertices of the curve's upper convex hull (Andrew's monotone chain). Any cost is
 * linear in the two counts, and precision, recall and F1 are ratios of linear functions, so each
 * has its optimum at a vertex. Returns their number. */
static size_t choose_hull(Cut *cuts, size_t count, uint32_t *stack, Job *job) {
    size_t size = 0;
    for (uint32_t i = 0; i < count && job_continues_at(job, i); i++) {
        for (; size >= 2; size--) {
            const Cut *a = &cuts[stack[size - 2]], *b = &cuts[stack[size - 1]], *c = &cuts[i];
            if ((b->true_positives - a->true_positives) *
                    (c->false_positives - b->false_positives) >
                (c->true_positives - b->true_positives) *
                    (b->false_positives - a->false_positives)) {
                break;
            }
        }
        stack[size++] = i;
    }
    for (size_t i = 0; i < size; i++) {
        cuts[stack[i]].is_chosen = true;
    }
    return size;
}

/* Chooses up to `limit` more cuts at even steps of recall, which matter when the class is rare.
 * Returns how many. */
static size_t choose_recall_steps(Cut *cuts, size_t count, size_t limit, Job *job) {
    size_t added = 0, step = 0;
    for (size_t i = 0; i < count && job_continues_at(job, i); i++) {
        double steps = cuts[i].true_positives / cuts[count - 1].true_positives * (double)limit;
        if (steps >= (double)step + 1) {
            step = (size_t)steps;
            added += !cuts[i].is_chosen;
            cuts[i].is_chosen = true;
        }
    }
    return added;
}

/* Chooses evenly among the other cuts, until `total` are chosen. */
static void choose_remaining(Cut *cuts, size_t count, size_t chosen, size_t total, Job *job) {
    for (size_t i = 0, credit = 0; i < count && job_continues_at(job, i); i++) {
        credit += cuts[i].is_chosen ? 0 : total - chosen;
        if (!cuts[i].is_chosen && credit >= count - chosen) {
            credit -= count - chosen;
            cuts[i].is_chosen = true;
        }
    }
}

static bool choose_thresholds(const PredictionPool *pool, ThresholdCounts *counts, Arena *scratch,
                              Arena *arena) {
    Job *job = pool->problem->job;
    SortItem *items = arena_allocate_bulk(scratch, 2 * pool->count * sizeof *items);
    Cut *cuts = arena_allocate_bulk(scratch, (pool->count + 1) * sizeof *cuts);
    uint32_t *stack = arena_allocate_bulk(scratch, (pool->count + 1) * sizeof *stack);
    if (scratch->failed) {
        return false;
    }
    for (uint32_t i = 0; i < pool->count && job_continues_at(job, i); i++) {
        items[i] = (SortItem){sort_key(-pool->predictions[i].probability), i};
    }
    sort_items(items, items + pool->count, pool->count, job);
    size_t count = list_cuts(pool, items, cuts), chosen = choose_hull(cuts, count, stack, job);
    size_t total = size_max(chosen, size_min(count, MAX_CUTS));
    chosen += choose_recall_steps(cuts, count, size_min(total - chosen, MAX_CUTS / 2), job);
    choose_remaining(cuts, count, chosen, total, job);
    *counts = (ThresholdCounts){.thresholds = NEW(arena, double, total),
                                .true_positives = NEW(arena, double, total),
                                .false_positives = NEW(arena, double, total)};
    for (size_t i = 0; !arena->failed && i < count && job_continues_at(job, i); i++) {
        if (i == 0 || i + 1 == count) {
            counts->thresholds[counts->count++] = i == 0;
        } else if (cuts[i].is_chosen) {
            const SortItem *below = &items[cuts[i].flagged];
            counts->thresholds[counts->count++] =
                find_shortest_decimal(pool->predictions[below->index].probability,
                                      pool->predictions[below[-1].index].probability);
        }
    }
    return !arena->failed && job_continues(job);
}

/* Adds each prediction at the first threshold that it is above. */
static void add_predictions(const PredictionPool *pool, double repeats, ThresholdCounts *counts) {
    for (size_t i = 0; i < pool->count && job_continues_at(pool->problem->job, i); i++) {
        const Prediction *prediction = &pool->predictions[i];
        size_t first = 0, last = counts->count - 1;
        while (first < last) {
            size_t middle = (first + last) / 2;
            bool is_above = prediction->probability > counts->thresholds[middle];
            first = is_above ? first : middle + 1;
            last = is_above ? middle : last;
        }
        double *sums = prediction->weight > 0 ? counts->true_positives : counts->false_positives;
        sums[first] += fabs(prediction->weight) / repeats;
    }
}

bool count_thresholds(const Problem *problem, Splitter *splitter, ThresholdCounts *counts,
                      Arena *arena) {
    size_t repeats = splitter->spec.repeats, rows = splitter->rows.count;
    size_t pooled_repeats = size_max(1, size_min(repeats, MAX_POOLED_PREDICTIONS / rows));
    PredictionPool pool = {
        .problem = problem,
        .rows = splitter->rows,
        .predictions = arena_allocate_bulk(arena, pooled_repeats * rows * sizeof(Prediction))};
    bool ok = held_out_init(&pool.held_out, problem->data->table,
                            output_count(&problem->data->classes), arena);
    for (size_t done = 1; ok && done <= repeats; done++) {
        Arena scratch = {.error = arena->error};
        ok = held_out_next(&pool.held_out, splitter, problem, arena->error) &&
             append_predictions(&pool) &&
             (done != pooled_repeats || choose_thresholds(&pool, counts, &scratch, arena));
        arena_free(&scratch);
        if (ok && done >= pooled_repeats) {
            add_predictions(&pool, (double)repeats, counts);
            pool.count = 0;
        }
    }
    for (size_t i = 1; i < counts->count; i++) {
        counts->true_positives[i] += counts->true_positives[i - 1];
        counts->false_positives[i] += counts->false_positives[i - 1];
    }
    return ok && job_continues(problem->job);
}
