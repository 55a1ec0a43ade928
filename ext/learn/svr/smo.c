/* A working set of the rows nearest to violating their optimality conditions is solved by SMO with
 * second-order selection (Fan, Chen and Lin 2005), on a small kernel matrix. Only then are the
 * other rows updated. */
#include "learn/svr/dual.h"
#include "util/exp_log.h"

/* A working set is solved until its gap is this fraction of the whole problem's. */
constexpr double INNER_FRACTION = 0.2;

bool working_set_init(WorkingSet *set, size_t rows, const KernelSpace *space, Arena *arena) {
    size_t capacity = size_min(rows, MAX_MEMBERS);
    *set = (WorkingSet){.capacity = capacity,
                        .candidates = NEW(arena, SortItem, 2 * rows),
                        .members = NEW(arena, uint32_t, capacity),
                        .kernel = arena_allocate_bulk(arena, capacity * capacity * sizeof(double)),
                        .is_gathered = NEW(arena, bool, capacity)};
    double **by_member[] = {&set->a, &set->residuals, &set->diagonal, &set->up_slopes,
                            &set->down_slopes};
    for (size_t i = 0; i < COUNT_OF(by_member); i++) {
        *by_member[i] = NEW(arena, double, capacity);
    }
    return kernel_rows_init(&set->columns.points, space, capacity, arena);
}

/* Selects the maximal violating pair, then the rows nearest to violating their conditions. */
static void choose_members(SvrDual *dual, OptimalityGap gap) {
    WorkingSet *set = &dual->working;
    SortItem *candidates = set->candidates;
    double middle = (gap.top + gap.bottom) / 2;
    size_t count = 2;
    candidates[0] = (SortItem){0, gap.up_index};
    candidates[1] = (SortItem){0, gap.down_index};
    for (uint32_t i = 0; i < dual->kernel_rows->count; i++) {
        double excess = svr_compute_row_excess(dual, i, middle);
        candidates[count] = (SortItem){sort_key(-excess), i};
        count += (excess >= gap.bottom - gap.top) & (i != gap.up_index) & (i != gap.down_index);
    }
    if (count > set->capacity) {
        sort_items(candidates, candidates + count, count, nullptr);
    }
    set->size = size_min(count, set->capacity);
}

static void load_members(SvrDual *dual) {
    WorkingSet *set = &dual->working;
    for (size_t i = 0; i < padded_to_lanes(set->size); i++) {
        uint32_t row = set->candidates[i < set->size ? i : 0].index;
        set->members[i] = row;
        set->a[i] = dual->a[row];
        set->residuals[i] = dual->residuals[row];
        set->diagonal[i] = isnan(dual->cache.gamma) ? dual->kernel_rows->norms[row] : 1;
        set->up_slopes[i] = i < set->size
                                ? get_up_slope(dual->a[row], dual->bounds[row], dual->epsilon)
                                : -INFINITY;
        set->down_slopes[i] = i < set->size
                                  ? get_down_slope(dual->a[row], dual->bounds[row], dual->epsilon)
                                  : INFINITY;
        set->is_gathered[i] = false;
    }
    kernel_columns_choose(&set->columns, set->members, padded_to_lanes(set->size));
}

static inline const double *get_member_row(SvrDual *dual, size_t member) {
    WorkingSet *set = &dual->working;
    double *row = set->kernel + member * set->capacity;
    if (!set->is_gathered[member]) {
        kernel_cache_get_part(&dual->cache, set->members[member], &set->columns, row);
        set->is_gathered[member] = true;
    }
    return row;
}

/* Gathering a member may take long with many terms, so cancellation is checked first. */
static inline bool may_continue(SvrDual *dual, size_t member) {
    return dual->working.is_gathered[member] || job_continues(dual->job);
}

/* A positive double's bits sort as its value does. With `member` in the low bits, one integer
 * maximum finds both the maximum value and its index. */
static inline int64_t make_tag(double value, size_t member) {
    return ((int64_t)(DoubleBits){value}.bits & -(int64_t)MAX_MEMBERS) | (int64_t)member;
}

static inline size_t get_tag_member(int64_t tag) {
    return (size_t)(tag & (MAX_MEMBERS - 1));
}

/* Moves `member` by `change`, clamped to exactly `limit`. */
static inline void move_member(SvrDual *dual, size_t member, double change, double limit) {
    WorkingSet *set = &dual->working;
    double *a = &set->a[member], bound = dual->bounds[set->members[member]];
    *a = fabs(change) >= fabs(limit - *a) ? limit : *a + change;
    set->up_slopes[member] = get_up_slope(*a, bound, dual->epsilon);
    set->down_slopes[member] = get_down_slope(*a, bound, dual->epsilon);
}

/* Returns the step count. Member 0 increases first. `floor` is below the rate of any member that is
 * to increase. */
VECTORIZED static double solve_members(SvrDual *dual, double tolerance, double floor) {
    WorkingSet *set = &dual->working;
    const size_t count = padded_to_lanes(set->size), max_steps = 50 * count;
    double *residuals = set->residuals;
    const double *up_slopes = set->up_slopes, *down_slopes = set->down_slopes,
                 *diagonal = set->diagonal;
    size_t steps = 0, up_index = 0;
    for (; steps < max_steps && may_continue(dual, up_index); steps++) {
        const double *up_row = get_member_row(dual, up_index),
                     top = residuals[up_index] + up_slopes[up_index],
                     up_diagonal = diagonal[up_index];
        int64_t best = 0;
#pragma omp simd reduction(max : best)
        for (size_t i = 0; i < count; i++) {
            double gap = top - residuals[i] - down_slopes[i],
                   curvature = double_max(up_diagonal + diagonal[i] - 2 * up_row[i], 1e-12);
            int64_t tag = gap > tolerance ? make_tag(gap * gap / curvature, i) : 0;
            best = tag > best ? tag : best;
        }
        if (best == 0 || !may_continue(dual, get_tag_member(best))) {
            break;
        }
        size_t down_index = get_tag_member(best);
        const double *down_row = get_member_row(dual, down_index);
        double ceiling = set->a[up_index] < 0 ? 0 : dual->bounds[set->members[up_index]];
        double bottom = set->a[down_index] > 0 ? 0 : -dual->bounds[set->members[down_index]];
        double change =
            (top - residuals[down_index] - down_slopes[down_index]) /
            double_max(up_diagonal + diagonal[down_index] - 2 * up_row[down_index], 1e-12);
        change =
            double_min(change, double_min(ceiling - set->a[up_index], set->a[down_index] - bottom));
        move_member(dual, up_index, change, ceiling);
        move_member(dual, down_index, -change, bottom);
        best = 0;
#pragma omp simd reduction(max : best)
        for (size_t i = 0; i < count; i++) {
            residuals[i] -= change * (up_row[i] - down_row[i]);
            int64_t tag = make_tag(residuals[i] + up_slopes[i] - floor, i);
            best = tag > best ? tag : best;
        }
        if (best < MAX_MEMBERS) {
            break;
        }
        up_index = get_tag_member(best);
    }
    return (double)steps + 1;
}

double svr_smo_round(SvrDual *dual, OptimalityGap gap) {
    WorkingSet *set = &dual->working;
    double width = gap.top - gap.bottom;
    choose_members(dual, gap);
    load_members(dual);
    /* Choosing a set costs about as much as a step per member. */
    double tolerance = fmax(INNER_FRACTION * width, SVR_TOLERANCE / 2);
    double steps = (double)set->size + solve_members(dual, tolerance, gap.bottom - width);
    dual->work += 3 * steps * (double)set->size;
    for (size_t i = 0; i < set->size; i++) {
        svr_dual_move(dual, set->members[i], set->a[i]);
    }
    svr_dual_apply_moves(dual);
    return steps;
}
