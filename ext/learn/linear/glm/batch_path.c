/* BATCH_WIDTH consecutive lambdas, one in each lane, share every pass over the rows and one
 * Hessian. The Hessian is updated only when the leader, the lane with the largest lambda, converges
 * slowly. So the leader converges as Newton's method does, and the other lanes are mostly solved
 * before they are the leader. */
#include <string.h>

#include "learn/linear/glm/batch_hessian.h"
#include "learn/linear/glm/glm.h"
#include "learn/linear/line_search.h"
#include "util/linalg.h"
#include "util/numeric.h"

constexpr int MAX_LEADING_PASSES = 100;

/* The target ratio of successive step lengths. With words a pass is sparse and the Hessian is
 * dense, so extra passes cost less than updates. */
constexpr double TARGET_CONTRACTION = 0.2;
constexpr double TARGET_CONTRACTION_WITH_WORDS = 0.45;

typedef struct {
    bool is_busy;
    Penalty penalty;
    double size, last_size; /* of its step, and of its last full step */
    LineSearch search;
    double variance; /* the rows' mean variance at its iterate */
} Lane;

typedef struct {
    Glm *glm;
    BatchHessian hessian;

    /* Row-major matrices, with a coefficient vector in each of BATCH_WIDTH columns. */
    double *b, *gradient;
    double *step, *reduced; /* the Newton step; the gradient with the intercept eliminated */
    double *trial, *trial_gradient;
    double trial_variance[BATCH_WIDTH]; /* the rows' mean second derivative at the trial */

    size_t length;                        /* of a vector */
    size_t leader, next_point, end_point; /* points: the first unsolved; the first without a lane */
    Lane lanes[BATCH_WIDTH];              /* a point has the lane of its index modulo BATCH_WIDTH */
    size_t leading_passes;
    bool is_sparse;
    bool is_fresh; /* the Hessian is at the leader's b */
} Path;

static void differentiate_tile(void *context) {
    Path *path = context;
    Glm *glm = path->glm;
    glm->objective->compute_batch_gradients(&glm->tile, glm->row_values, path->trial_variance);
}

static void compute_trial_gradients(Path *path) {
    memset(path->trial_variance, 0, sizeof path->trial_variance);
    glm_compute_gradients(path->glm, path->trial, BATCH_WIDTH, differentiate_tile, path,
                          path->trial_gradient);
    for (size_t lane = 0; lane < BATCH_WIDTH; lane++) {
        path->trial_variance[lane] /= path->glm->standardizer.weight;
    }
}

/* Recomputes the Hessian at `lane` of b, in one pass. */
static void update_hessian(Path *path, size_t lane) {
    Glm *glm = path->glm;
    glm_load_coefficients(glm, path->b);
    moments_clear(&path->hessian.moments);
    for (TrainingRows rows = glm->rows; training_next(&glm->standardizer, &rows, &glm->tile);) {
        linear_apply(&glm->tile, glm->coefficients, BATCH_WIDTH, glm->row_values);
        for (size_t i = 0; i < glm->tile.count; i++) {
            glm->row_values[i] = glm->row_values[i * BATCH_WIDTH + lane];
        }
        glm->objective->reweight_rows(&glm->tile, glm->row_values);
        moments_add_tile(&path->hessian.moments, &glm->tile);
    }
    batch_hessian_from_moments(&path->hessian, glm->unrotated);
}

static void copy_lane(const Path *path, const double *from, double *to) {
    vector_copy(path->length, from, BATCH_WIDTH, to, BATCH_WIDTH);
}

/* A new point is warm-started from the previous one, and reuses its gradient. */
static void fill_lanes(Path *path) {
    for (; path->next_point < size_min(path->leader + BATCH_WIDTH, path->end_point);
         path->next_point++) {
        size_t lane = path->next_point % BATCH_WIDTH, last = (lane + BATCH_WIDTH - 1) % BATCH_WIDTH;
        path->lanes[lane] = (Lane){.is_busy = true,
                                   .penalty = get_penalty(path->glm->problem, path->next_point),
                                   .last_size = INFINITY,
                                   .search = {.step_size = 1},
                                   .variance = path->lanes[last].variance};
        copy_lane(path, path->b + last, path->b + lane);
        copy_lane(path, path->gradient + last, path->gradient + lane);
    }
}

/* As the penalty decreases, the Hessian shrinks with the rows' variances. So each lane approximates
 * its Hessian by a multiple of the shared one, and divides its objective by that. */
typedef struct {
    double scale[BATCH_WIDTH];               /* 1 / the multiple */
    double l1[BATCH_WIDTH], l2[BATCH_WIDTH]; /* times scale */
} Rescaled;

static Rescaled rescale(const Path *path) {
    Rescaled rescaled;
    for (size_t lane = 0; lane < BATCH_WIDTH; lane++) {
        const Lane *state = &path->lanes[lane];
        double scale = path->hessian.weight / state->variance;
        scale = isnormal(scale) && isfinite(scale * (state->penalty.l1 + state->penalty.l2)) ? scale
                                                                                             : 1;
        rescaled.scale[lane] = state->is_busy ? scale : 0;
        rescaled.l1[lane] = scale * state->penalty.l1;
        rescaled.l2[lane] = scale * state->penalty.l2;
    }
    return rescaled;
}

/* Eliminates the intercept from the gradients, and sets the right sides of the ridge steps. */
VECTORIZED static void reduce_gradients(Path *path, const Rescaled *rescaled) {
    const double *of_intercept = path->gradient + path->glm->standardizer.count * BATCH_WIDTH;
    for (size_t column = 0; column < path->glm->standardizer.count; column++) {
        double mean = path->hessian.means[column];
#pragma omp simd
        for (size_t lane = 0; lane < BATCH_WIDTH; lane++) {
            size_t i = column * BATCH_WIDTH + lane;
            path->reduced[i] =
                rescaled->scale[lane] * (path->gradient[i] - mean * of_intercept[lane]);
            path->step[i] = -path->reduced[i] - rescaled->l2[lane] * path->b[i];
        }
    }
}

/* Sets the intercept's component of each step, and each lane's `size`. */
VECTORIZED static void finish_steps(Path *path, const Rescaled *rescaled) {
    size_t count = path->glm->standardizer.count;
    double shifts[BATCH_WIDTH], sizes[BATCH_WIDTH] = {};
    for (size_t lane = 0; lane < BATCH_WIDTH; lane++) {
        shifts[lane] = -rescaled->scale[lane] * path->gradient[count * BATCH_WIDTH + lane] /
                       path->hessian.weight;
    }
    for (size_t column = 0; column < count; column++) {
        const double *steps = path->step + column * BATCH_WIDTH;
        double mean = path->hessian.means[column],
               sd = standardizer_get_column_sd(&path->glm->standardizer, column);
#pragma omp simd
        for (size_t lane = 0; lane < BATCH_WIDTH; lane++) {
            shifts[lane] -= mean * steps[lane];
            sizes[lane] = double_max(fabs(steps[lane]) * sd, sizes[lane]);
        }
    }
    for (size_t lane = 0; lane < BATCH_WIDTH; lane++) {
        path->step[count * BATCH_WIDTH + lane] = shifts[lane];
        path->lanes[lane].size =
            isfinite(shifts[lane]) ? fmax(sizes[lane], fabs(shifts[lane])) : NAN;
    }
}

/* In point order, since adjacent points share most of a factor. */
static void find_sparse_steps(Path *path, const Rescaled *rescaled) {
    memset(path->step, 0, path->glm->standardizer.count * BATCH_WIDTH * sizeof(double));
    for (size_t point = path->leader; point < path->next_point; point++) {
        size_t lane = point % BATCH_WIDTH;
        if (path->lanes[lane].is_busy &&
            !batch_hessian_sparse_step(&path->hessian, rescaled->l1[lane], rescaled->l2[lane],
                                       path->b + lane, path->reduced + lane, NEWTON_TOLERANCE,
                                       path->step + lane)) {
            path->step[lane] = NAN;
        }
    }
}

static void find_steps(Path *path) {
    Rescaled rescaled = rescale(path);
    reduce_gradients(path, &rescaled);
    if (path->is_sparse) {
        find_sparse_steps(path, &rescaled);
    } else {
        batch_hessian_ridge_steps(&path->hessian, rescaled.l2, path->step);
    }
    finish_steps(path, &rescaled);
}

/* A small step shows convergence only if the Hessian is fresh or the steps contract by half. */
static void retire_finished(Path *path) {
    for (size_t point = path->leader; point < path->next_point; point++) {
        size_t lane = point % BATCH_WIDTH;
        Lane *state = &path->lanes[lane];
        bool is_leader = point == path->leader;
        bool is_trusted = (is_leader && path->is_fresh) ||
                          (isfinite(state->last_size) && state->size <= state->last_size / 2);
        bool is_solved = state->size <= NEWTON_TOLERANCE && is_trusted;
        bool has_failed = is_leader && (path->leading_passes > MAX_LEADING_PASSES ||
                                        (path->is_fresh && isnan(state->size)));
        if (state->is_busy && (is_solved || has_failed)) {
            state->is_busy = false;
            for (size_t i = 0; i < path->length; i++) {
                path->glm->standardized[i * path->glm->linear.fit.stride + point] =
                    is_solved ? path->b[i * BATCH_WIDTH + lane] + path->step[i * BATCH_WIDTH + lane]
                              : NAN;
            }
        }
    }
}

/* By lane: the directional derivative at the step's start and at the trial point. The L1 norm's
 * chord replaces its derivative, which it bounds. */
VECTORIZED static void find_slopes(const Path *path, double *restrict before,
                                   double *restrict after) {
    size_t count = path->glm->standardizer.count;
    double l1[BATCH_WIDTH], l2[BATCH_WIDTH];
    for (size_t lane = 0, i = count * BATCH_WIDTH; lane < BATCH_WIDTH; lane++, i++) {
        l1[lane] = path->lanes[lane].penalty.l1;
        l2[lane] = path->lanes[lane].penalty.l2;
        before[lane] = path->gradient[i] * path->step[i];
        after[lane] = path->trial_gradient[i] * path->step[i];
    }
    for (size_t column = 0; column < count; column++) {
#pragma omp simd
        for (size_t lane = 0; lane < BATCH_WIDTH; lane++) {
            size_t i = column * BATCH_WIDTH + lane;
            double b = path->b[i], step = path->step[i];
            double chord = l1[lane] * compute_l1_chord(b, step);
            before[lane] += (path->gradient[i] + l2[lane] * b) * step + chord;
            after[lane] += (path->trial_gradient[i] + l2[lane] * path->trial[i]) * step + chord;
        }
    }
}

static bool has_step(const Lane *lane) {
    return lane->is_busy && isfinite(lane->size);
}

VECTORIZED static void set_trials(Path *path) {
    double step_sizes[BATCH_WIDTH];
    for (size_t lane = 0; lane < BATCH_WIDTH; lane++) {
        Lane *state = &path->lanes[lane];
        line_search_limit(&state->search, state->size);
        step_sizes[lane] = has_step(state) ? state->search.step_size : 0;
    }
    for (size_t first = 0; first < path->length * BATCH_WIDTH; first += BATCH_WIDTH) {
#pragma omp simd
        for (size_t lane = 0; lane < BATCH_WIDTH; lane++) {
            double move = step_sizes[lane] * path->step[first + lane];
            path->trial[first + lane] = path->b[first + lane] + (step_sizes[lane] > 0 ? move : 0);
        }
    }
}

static void swap(double **a, double **b) {
    double *first = *a;
    *a = *b;
    *b = first;
}

/* Most trials are accepted, so all replace b, and the rejected lanes are then restored. */
static void try_steps(Path *path) {
    double before[BATCH_WIDTH], after[BATCH_WIDTH];
    set_trials(path);
    compute_trial_gradients(path);
    find_slopes(path, before, after);
    swap(&path->b, &path->trial);
    swap(&path->gradient, &path->trial_gradient);
    for (size_t lane = 0; lane < BATCH_WIDTH; lane++) {
        Lane *state = &path->lanes[lane];
        if (!has_step(state)) {
            continue;
        }
        if (line_search_accept(&state->search, state->size, NEWTON_TOLERANCE, before[lane],
                               after[lane])) {
            state->variance = path->trial_variance[lane];
            state->last_size = state->search.step_size == 1 ? state->size : INFINITY;
            state->search.step_size = fmin(1, 4 * state->search.step_size);
            path->is_fresh &= lane != path->leader % BATCH_WIDTH;
        } else {
            copy_lane(path, path->trial + lane, path->b + lane);
            copy_lane(path, path->trial_gradient + lane, path->gradient + lane);
        }
    }
}

/* Starts every lane at the null model. */
static void start_path(Path *path, PointRange points) {
    const Glm *glm = path->glm;
    size_t count = glm->standardizer.count;
    path->length = count + 1;
    path->leader = path->next_point = points.first;
    path->end_point = points.first + points.count;
    path->leading_passes = 0;
    path->is_sparse = glm->problem->points[points.first].value[L1_RATIO] > 0;
    double intercept = glm->standardized[count * glm->linear.fit.stride + points.first];
    for (size_t i = 0; i < path->length * BATCH_WIDTH; i++) {
        path->b[i] = path->trial[i] = i < count * BATCH_WIDTH ? 0 : intercept;
    }
    compute_trial_gradients(path);
    swap(&path->gradient, &path->trial_gradient);
    update_hessian(path, 0);
    for (size_t lane = 0; lane < BATCH_WIDTH; lane++) {
        path->lanes[lane] = (Lane){.variance = path->trial_variance[lane]};
    }
    fill_lanes(path);
    path->is_fresh = true;
}

static void solve_lanes(Path *path) {
    double contraction =
        path->glm->problem->data->has_words ? TARGET_CONTRACTION_WITH_WORDS : TARGET_CONTRACTION;
    while (path->leader < path->end_point && job_continues(path->glm->problem->job)) {
        find_steps(path);
        Lane *leader = &path->lanes[path->leader % BATCH_WIDTH];
        bool is_slow =
            !(leader->size <= contraction * leader->last_size) || leader->search.step_size < 1;
        if (is_slow && !path->is_fresh) {
            update_hessian(path, path->leader % BATCH_WIDTH);
            path->is_fresh = true;
            for (size_t lane = 0; lane < BATCH_WIDTH; lane++) {
                /* Steps under two Hessians cannot be compared. */
                path->lanes[lane].last_size = INFINITY;
            }
            continue;
        }
        retire_finished(path);
        path->is_fresh &= leader->is_busy;
        path->leading_passes = leader->is_busy ? path->leading_passes + 1 : 0;
        while (path->leader < path->next_point &&
               !path->lanes[path->leader % BATCH_WIDTH].is_busy) {
            path->leader++;
        }
        if (path->leader < path->next_point) {
            try_steps(path);
        }
        fill_lanes(path);
    }
}

static double compute_df(Path *path, size_t point) {
    const Glm *glm = path->glm;
    Penalty penalty = get_penalty(glm->problem, point);
    vector_copy(path->length, glm->standardized + point, glm->linear.fit.stride, path->b,
                BATCH_WIDTH);
    update_hessian(path, 0);
    return job_continues(glm->problem->job)
               ? batch_hessian_compute_df(&path->hessian, penalty.l1, penalty.l2, path->b)
               : NAN;
}

static void solve_path(void *state, PointRange points, double *df) {
    Path *path = state;
    start_path(path, points);
    solve_lanes(path);
    for (size_t point = points.first;
         df && point < path->end_point && job_continues(path->glm->problem->job); point++) {
        df[point] += isnan(path->glm->standardized[point]) ? 0 : compute_df(path, point);
    }
}

static double estimate_bytes(const Glm *glm) {
    return batch_hessian_bytes(glm->problem->data, has_l1(glm->problem));
}

static void *create_path(Glm *glm, Arena *arena) {
    Path *path = NEW(arena, Path, 1);
    if (!path) {
        return nullptr;
    }
    path->glm = glm;
    double **matrices[] = {&path->b,       &path->gradient, &path->step,
                           &path->reduced, &path->trial,    &path->trial_gradient};
    for (size_t i = 0; i < COUNT_OF(matrices); i++) {
        *matrices[i] = NEW(arena, double, (glm->problem->data->terms.count + 1) * BATCH_WIDTH);
    }
    (void)batch_hessian_init(&path->hessian, &glm->standardizer, has_l1(glm->problem), arena);
    return path;
}

const PathSolver BATCH_PATH = {"batch", estimate_bytes, create_path, solve_path};
