/* The execution context of one computation: thread count, memory budget and cancellation. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "util/error.h"
#include "util/platform.h"

constexpr int JOB_MAX_THREADS = 64;

typedef struct {
    Error *error;
    size_t threads;
    size_t memory_mb;
    bool (*poll)(void *host); /* false, with the error recorded, to cancel */
    void *host;
    uintptr_t caller; /* the only thread that polls */
    double next_poll; /* in seconds of the monotonic clock */
    atomic_bool cancelled;
    size_t folds; /* total to fit, or 0 if unknown */
    atomic_size_t folds_done;
} Job;

/* Initializes `job` with one thread and the default memory budget. */
void job_init(Job *job, Error *error, bool (*poll)(void *host), void *host);

/* Returns false once `job` is cancelled; true for NULL. Thread-safe. Long loops must call it
 * periodically. */
bool job_continues(Job *job);

/* A cheap job_continues for loop conditions. It always checks at `step` 0, so after cancellation no
 * loop reads the incomplete output of an earlier one. */
static inline bool job_continues_at(Job *job, size_t step) {
    constexpr int STEPS_BETWEEN_CHECKS = 128; /* low, as each step may fault in a huge page */
    return __builtin_expect(step % STEPS_BETWEEN_CHECKS != 0, true) || job_continues(job);
}

/* Returns the worker count for `tasks` tasks that total about `operations` arithmetic
 * operations. */
size_t job_count_workers(const Job *job, size_t tasks, double operations);

/* Lowers *workers until the workspace fits the budget; fails if it does not fit with one. */
bool job_fit_budget(Job *job, double shared_bytes, double bytes_per_worker, size_t *workers);

/* A task cannot fail. Its result must not depend on which worker ran it. */
typedef void Task(void *state, size_t task, size_t worker);

/* Runs tasks 0 to `count` - 1 on up to `workers` threads. Returns false if cancelled. */
bool job_run(Job *job, size_t workers, size_t count, Task *task, void *state);

/* Like job_run, for short tasks: the calling thread participates as worker 0. It first calls
 * `caller_task`, unless NULL, after starting the other workers. */
bool job_run_with_caller(Job *job, size_t workers, size_t count, Task *task, void *state,
                         void (*caller_task)(void *state));

/* A function running on a background thread. Must be zero-initialized. */
typedef struct {
    Thread thread;
    bool is_running;
} Background;

/* Calls `run` on a new thread, or synchronously if none can be started. */
void background_start(Background *background, void *(*run)(void *), void *state);
void background_wait(Background *background);

/* Like background_wait, but polls for cancellation. Returns false if `job` is cancelled. */
bool job_wait(Job *job, Background *background);
