#include "util/job.h"

#include <math.h>

#include "util/numeric.h"

constexpr int DEFAULT_MEMORY_MB = 1024;
constexpr int POLL_NANOSECONDS = 5000000;
constexpr int NANOSECONDS = 1000000000;

/* Less work than this does not repay a thread's start. */
constexpr double OPERATIONS_PER_WORKER = 2e6;

static double get_next_poll_time() {
    return get_coarse_time() + (double)POLL_NANOSECONDS / NANOSECONDS;
}

void job_init(Job *job, Error *error, bool (*poll)(void *host), void *host) {
    *job = (Job){.error = error,
                 .threads = 1,
                 .memory_mb = DEFAULT_MEMORY_MB,
                 .poll = poll,
                 .host = host,
                 .caller = get_thread_id(),
                 .next_poll = get_next_poll_time()};
}

bool job_continues(Job *job) {
    if (!job) {
        return true;
    }
    if (atomic_load_explicit(&job->cancelled, memory_order_relaxed)) {
        return false;
    }
    if (get_thread_id() != job->caller || get_coarse_time() < job->next_poll) {
        return true;
    }
    if (!job->poll(job->host)) {
        atomic_store(&job->cancelled, true);
        return false;
    }
    job->next_poll = get_next_poll_time();
    return true;
}

size_t job_count_workers(const Job *job, size_t tasks, double operations) {
    size_t max_useful = (size_t)fmin(operations / OPERATIONS_PER_WORKER, JOB_MAX_THREADS);
    return size_max(1, size_min(size_min(job->threads, tasks), max_useful));
}

bool job_fit_budget(Job *job, double shared_bytes, double bytes_per_worker, size_t *workers) {
    const double megabyte = 1 << 20;
    double affordable = ((double)job->memory_mb * megabyte - shared_bytes) / bytes_per_worker;
    if (affordable < 1) {
        double needed = ceil((shared_bytes + bytes_per_worker) / megabyte);
        return FAIL(job->error,
                    "this search needs %.0f MB of workspace, over the memory_mb limit of %zu; pass "
                    "{\"memory_mb\":%.0f}, or use fewer features, levels or grid points",
                    needed, job->memory_mb, needed);
    }
    *workers = (size_t)fmin((double)*workers, affordable);
    return true;
}

typedef struct {
    Job *job;
    Task *task;
    void *state;
    size_t count;
    atomic_size_t next;
} Queue;

typedef struct {
    Queue *queue;
    size_t index;
    Thread thread;
} Worker;

static void *run_worker(void *argument) {
    const Worker *worker = argument;
    Queue *queue = worker->queue;
    while (job_continues(queue->job)) {
        size_t task = atomic_fetch_add(&queue->next, 1);
        if (task >= queue->count) {
            break;
        }
        queue->task(queue->state, task, worker->index);
    }
    return nullptr;
}

void background_start(Background *background, void *(*run)(void *), void *state) {
    background->is_running = thread_start(&background->thread, run, state);
    if (!background->is_running) {
        (void)run(state);
    }
}

void background_wait(Background *background) {
    if (background->is_running) {
        thread_join(&background->thread);
        background->is_running = false;
    }
}

static void join_while_polling(Job *job, Thread *thread) {
    do {
        (void)job_continues(job);
    } while (!thread_join_within(thread, POLL_NANOSECONDS));
}

bool job_wait(Job *job, Background *background) {
    if (background->is_running) {
        join_while_polling(job, &background->thread);
        background->is_running = false;
    }
    return job_continues(job);
}

/* Starts up to `thread_count` threads. The caller is worker 0 if `caller_works` or none starts. If
 * a thread cannot be started, the others take its tasks. */
static bool run_queue(Queue *queue, size_t thread_count, bool caller_works,
                      void (*caller_task)(void *)) {
    Worker workers[JOB_MAX_THREADS];
    size_t started = 0;
    for (; started < thread_count; started++) {
        workers[started] = (Worker){.queue = queue, .index = caller_works + started};
        if (!thread_start(&workers[started].thread, run_worker, &workers[started])) {
            break;
        }
    }
    if (caller_task) {
        caller_task(queue->state);
    }
    if (caller_works || started == 0) {
        run_worker(&(Worker){.queue = queue});
    }
    for (size_t i = 0; i < started; i++) {
        join_while_polling(queue->job, &workers[i].thread);
    }
    return job_continues(queue->job);
}

/* The caller runs tasks only if it is the sole worker. Inside a long LAPACK call it could not poll,
 * so the others would see an interrupt late. */
bool job_run(Job *job, size_t workers, size_t count, Task *task, void *state) {
    size_t requested = size_min(workers, count);
    return run_queue(&(Queue){job, task, state, count, 0}, requested > 1 ? requested : 0, false,
                     nullptr);
}

bool job_run_with_caller(Job *job, size_t workers, size_t count, Task *task, void *state,
                         void (*caller_task)(void *state)) {
    return run_queue(&(Queue){job, task, state, count, 0}, workers - 1, true, caller_task);
}
