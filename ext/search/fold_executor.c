#include "search/fold_executor.h"

#include "util/numeric.h"

constexpr int MAX_SHARDS = 64; /* per row list that is scored */
constexpr int SHARD_ROWS = 2048;
constexpr int WAVE_BYTES = 8 << 20; /* of buffered fold scores */
constexpr int RUNS_PER_WAVE = 128;

struct FoldExecutor {
    const Problem *problem;
    const FoldAssignment *assignment;
    Algorithm algorithm;
    Arena *arena;
    PointRange *groups;
    size_t group_count;
    const bool *is_stopped; /* by point; or NULL */
    size_t workers, solver_count;
    ScorerSize scorer_size;
    size_t cache_bytes; /* for each solver */
    double unused_bytes;
    void *solvers[JOB_MAX_THREADS];
    bool refits_early;
    void *refit_solver;     /* if refits_early */
    const Fit *early_refit; /* its result, or NULL */
    Scorer *scorers;
    Score *scores; /* of a wave's folds, or of shards */
    size_t score_count;
    atomic_size_t tasks_done;

    /* The tasks in progress: */
    FoldVisitor visitor;
    size_t first_fold, end_fold, run_length, runs; /* for run_folds */
    const Fit *fit;                                /* for score_shard */
    RowList rows;
    size_t shards;
    bool ranks;
};

static size_t count_shards(size_t rows) {
    return size_min(MAX_SHARDS, divide_up(rows, SHARD_ROWS));
}

static bool list_groups(FoldExecutor *executor) {
    const Problem *problem = executor->problem;
    size_t max = problem->learner->is_staged ? problem->point_count : 1;
    executor->groups = NEW(executor->arena, PointRange, max);
    for (size_t point = 0; executor->groups && point < problem->point_count;) {
        PointRange group = problem_get_group(problem, point);
        executor->groups[executor->group_count++] = group;
        executor->scorer_size.points = size_max(executor->scorer_size.points, group.count);
        point += group.count;
    }
    return executor->groups != nullptr;
}

/* Assigns unused memory first to more ranked outputs per pass, and then to solver caches. */
static void distribute_cache_bytes(FoldExecutor *executor, const Cost *cost,
                                   double bytes_per_solver) {
    ScorerSize *size = &executor->scorer_size;
    double output_bytes = (double)(size->ranked_rows * size->points * sizeof(double));
    size_t extra_outputs = output_count(&executor->problem->data->classes) - 1;
    if (output_bytes > 0) {
        extra_outputs =
            (size_t)fmax(0, fmin((double)extra_outputs, bytes_per_solver / output_bytes));
        size->ranked_outputs += extra_outputs;
        bytes_per_solver -= (double)extra_outputs * output_bytes;
    }
    executor->cache_bytes = (size_t)fmax(0, fmin(cost->requested_cache_bytes, bytes_per_solver));
    executor->unused_bytes =
        (bytes_per_solver - (double)executor->cache_bytes) * (double)executor->solver_count;
}

static bool choose_workers(FoldExecutor *executor, const Cost *cost, Reserve reserve) {
    const Problem *problem = executor->problem;
    const Dataset *data = problem->data;
    size_t rows = executor->assignment->order.count, points = problem->point_count;
    size_t tasks = executor->assignment->fold_count * executor->group_count + reserve.refits_early;
    double per_row = (double)((data->terms.width + data->category_count) * padded_to_lanes(points));
    executor->workers = job_count_workers(problem->job, size_max(tasks, count_shards(rows)),
                                          cost->operations + (double)rows * per_row);
    double shared_bytes =
        cost->shared_bytes + reserve.bytes + (double)executor->score_count * score_bytes(points);
    double worker_bytes = cost->solver_bytes + scorer_bytes(problem, executor->scorer_size);
    if (!job_fit_budget(problem->job, shared_bytes, worker_bytes, &executor->workers)) {
        return false;
    }
    double unused_bytes = (double)problem->job->memory_mb * (1 << 20) - shared_bytes -
                          (double)executor->workers * worker_bytes;
    /* Most of the unused memory is left for the caller's held-out predictions. */
    executor->refits_early =
        reserve.refits_early && executor->workers > 1 && 4 * cost->solver_bytes < unused_bytes;
    unused_bytes -= executor->refits_early ? cost->solver_bytes : 0;
    executor->solver_count = size_min(executor->workers, tasks);
    distribute_cache_bytes(executor, cost, unused_bytes / (double)executor->solver_count);
    return true;
}

static size_t find_max_test_rows(const FoldAssignment *assignment, size_t max) {
    for (size_t fold = 0; fold < assignment->fold_count; fold++) {
        max = size_max(max, test_rows(assignment, fold).count);
    }
    return max;
}

static bool reject_hat(Error *error) {
    const Learner *const *learner = LEARNERS;
    while (!(*learner)->fit_hat) {
        learner++;
    }
    return FAIL(error, "'loo_hat' works only for %s; use 'loo' or a number of folds",
                (*learner)->name);
}

static bool allocate_workspaces(FoldExecutor *executor) {
    const Problem *problem = executor->problem;
    Arena *arena = executor->arena;
    const void *prepared =
        executor->algorithm.prepare(problem, executor->assignment, executor->workers, arena);
    executor->scores = scores_new(executor->score_count, problem->point_count, arena);
    executor->scorers = NEW(arena, Scorer, executor->workers);
    for (size_t worker = 0; worker < executor->workers && prepared && !arena->failed; worker++) {
        ScorerSize size = executor->scorer_size;
        if (worker < executor->solver_count) {
            executor->solvers[worker] =
                executor->algorithm.new_solver(prepared, executor->cache_bytes, arena);
        } else {
            size.ranked_rows = 0;
        }
        (void)scorer_init(&executor->scorers[worker], problem, size, arena);
    }
    if (executor->refits_early && prepared && !arena->failed) {
        executor->refit_solver = executor->algorithm.new_solver(prepared, 0, arena);
    }
    return prepared && !arena->failed && job_continues(problem->job);
}

FoldExecutor *executor_open(const Problem *problem, const FoldAssignment *assignment,
                            Reserve reserve, Arena *arena) {
    const Learner *learner = problem->learner;
    const Family *family = learner->family;
    FoldExecutor *executor = NEW(arena, FoldExecutor, 1);
    if (!executor || (assignment->is_hat && !learner->fit_hat && !reject_hat(arena->error))) {
        return nullptr;
    }
    size_t wave = (size_t)(WAVE_BYTES / score_bytes(problem->point_count));
    executor->algorithm = problem_select_algorithm(problem, assignment);
    Cost cost = executor->algorithm.cost(problem, assignment);
    executor->problem = problem;
    executor->assignment = assignment;
    executor->arena = arena;
    executor->scorer_size = (ScorerSize){
        .scratch_per_row = cost.scratch_per_row,
        .ranked_rows = family->add_ranking ? find_max_test_rows(assignment, reserve.test_rows) : 0,
        .ranked_outputs = 1};
    executor->score_count =
        size_max(size_min(wave, assignment->fold_count), count_shards(problem->data->rows.count));
    if (!list_groups(executor) || !choose_workers(executor, &cost, reserve)) {
        return nullptr;
    }
    Store *store = &problem->data->table->store;
    bool arranges = (store->mapped || cost.rereads_rows) && !assignment->is_hat;
    bool is_ready =
        (!arranges || store_arrange(store, assignment->order)) &&
        (!family->check_folds || family->check_folds(problem->data, assignment, arena)) &&
        allocate_workspaces(executor);
    return is_ready ? executor : nullptr;
}

static void score_shard(void *state, size_t shard, size_t worker) {
    FoldExecutor *executor = state;
    size_t rows = executor->rows.count;
    RowList part = row_range(executor->rows, rows * shard / executor->shards,
                             rows * (shard + 1) / executor->shards);
    const Score *score = scorer_run(&executor->scorers[worker], executor->fit, part,
                                    executor->ranks, executor->visitor.outputs);
    score_copy_points(&executor->scores[shard], 0, score, executor->fit->points.count);
}

const Score *executor_score(FoldExecutor *executor, const Fit *fit, RowList rows, bool is_fold) {
    if (!dataset_has_rows(fit->data)) {
        const Score *score =
            scorer_run_fold(executor->scorers, fit, executor->assignment,
                            refit_fold(executor->assignment), (PredictionOutputs){});
        return job_continues(executor->problem->job) ? score : nullptr;
    }
    executor->fit = fit;
    executor->rows = rows;
    executor->ranks = is_fold && executor->scorer_size.ranked_rows > 0;
    executor->shards = executor->ranks ? 1 : count_shards(rows.count);
    if (!job_run(executor->problem->job, executor->workers, executor->shards, score_shard,
                 executor)) {
        return nullptr;
    }
    for (size_t shard = 1; shard < executor->shards; shard++) {
        score_merge(&executor->scores[0], &executor->scores[shard]);
    }
    return &executor->scores[0];
}

void executor_set_stopped_points(FoldExecutor *executor, const bool *is_stopped) {
    executor->is_stopped = is_stopped;
}

/* Omits the task's stopped points. NULL if the job is cancelled. */
static const Fit *run_fit(const FoldExecutor *executor, void *solver, FitTask task) {
    const Learner *learner = executor->problem->learner;
    while (executor->is_stopped &&
           executor->is_stopped[task.points.first + task.points.count - 1]) {
        task.points.count--;
    }
    const Fit *fit = executor->assignment->is_hat && task.fold != refit_fold(executor->assignment)
                         ? learner->fit_hat(solver)
                         : executor->algorithm.fit(solver, task);
    return job_continues(executor->problem->job) ? fit : nullptr;
}

const Fit *executor_refit(FoldExecutor *executor, size_t point) {
    const Problem *problem = executor->problem;
    const Fit *fit = executor->early_refit;
    if (fit && point >= fit->points.first && point < fit->points.first + fit->points.count) {
        return fit;
    }
    fit = run_fit(executor, executor->solvers[0],
                  (FitTask){refit_fold(executor->assignment), problem_get_group(problem, point)});
    return fit && executor->group_count > 1 ? problem->learner->copy_fit(fit, executor->arena)
                                            : fit;
}

/* A task is a run of consecutive folds, since a solver can share work between them. Later groups
 * are usually slower, so they start first. */
static void run_folds(void *state, size_t task, size_t worker) {
    FoldExecutor *executor = state;
    const FoldVisitor *visitor = &executor->visitor;
    PointRange group = executor->groups[executor->group_count - 1 - task / executor->runs];
    size_t first = executor->first_fold + task % executor->runs * executor->run_length;
    for (size_t fold = first; fold < size_min(first + executor->run_length, executor->end_fold);
         fold++) {
        const Fit *fit = run_fit(executor, executor->solvers[worker], (FitTask){fold, group});
        if (!fit) {
            return;
        }
        if (visitor->visit_fit) {
            visitor->visit_fit(visitor->state, fit, fold, worker);
        } else {
            const Score *score = scorer_run_fold(&executor->scorers[worker], fit,
                                                 executor->assignment, fold, visitor->outputs);
            Score *all = &executor->scores[fold - executor->first_fold];
            score_copy_points(all, group.first, score, fit->points.count);
            for (size_t point = fit->points.count; point < group.count; point++) {
                for (size_t sum = 0; sum < SUM_COUNT; sum++) {
                    all->sums[sum * all->stride + group.first + point] = NAN;
                }
            }
        }
        executor->problem->job->folds_done += ++executor->tasks_done % executor->group_count == 0;
    }
}

/* The refit is the longest task, so it starts first. */
static void run_refit_and_folds(void *state, size_t task, size_t worker) {
    FoldExecutor *executor = state;
    if (task > 0) {
        run_folds(state, task - 1, worker);
        return;
    }
    PointRange group = problem_get_group(executor->problem, executor->visitor.expected_best);
    executor->early_refit = run_fit(executor, executor->refit_solver,
                                    (FitTask){refit_fold(executor->assignment), group});
}

/* For a single task: all workers score its fit, into scores[0]. */
static bool run_single_task(FoldExecutor *executor) {
    const Fit *fit = run_fit(executor, executor->solvers[0], (FitTask){0, executor->groups[0]});
    executor->problem->job->folds_done++;
    return fit && executor_score(executor, fit, test_rows(executor->assignment, 0), true);
}

bool executor_run_folds(FoldExecutor *executor, FoldVisitor visitor) {
    size_t folds = executor->assignment->fold_count,
           end = visitor.end_fold ? visitor.end_fold : folds;
    bool ok = true;
    executor->visitor = visitor;
    for (size_t first = visitor.first_fold; ok && first < end; first += executor->score_count) {
        size_t count = size_min(executor->score_count, end - first);
        executor->first_fold = first;
        executor->end_fold = first + count;
        executor->run_length = size_max(1, divide_up(count, RUNS_PER_WAVE));
        executor->runs = divide_up(count, executor->run_length);
        bool refits = executor->refits_early && executor->end_fold == folds;
        ok = folds * executor->group_count == 1 && !visitor.visit_fit &&
                     dataset_has_rows(executor->problem->data)
                 ? run_single_task(executor)
                 : job_run(executor->problem->job, executor->solver_count,
                           executor->runs * executor->group_count + refits,
                           refits ? run_refit_and_folds : run_folds, executor);
        for (size_t i = 0; ok && visitor.visit_score && i < count; i++) {
            visitor.visit_score(visitor.state, &executor->scores[i]);
        }
    }
    executor->visitor = (FoldVisitor){};
    return ok;
}

size_t executor_count_workers(const FoldExecutor *executor) {
    return executor->solver_count;
}

double executor_get_unused_bytes(const FoldExecutor *executor) {
    return executor->unused_bytes;
}

bool reject_unfitted(Error *error) {
    return FAIL(error, "the model's point could not be fitted on some of these folds; use a model "
                       "with a stronger penalty");
}
