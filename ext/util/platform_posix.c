#include "util/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "util/posix.h"

constexpr int NANOSECONDS = 1000000000;

double read_clock_seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / NANOSECONDS;
}

double get_monotonic_time() {
    return read_clock_seconds(CLOCK_MONOTONIC);
}

void sleep_nanoseconds(long nanoseconds) {
    (void)nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, nullptr);
}

/* Only Linux has a timed join, so each thread signals its completion. */
static void *run_and_signal(void *argument) {
    Thread *thread = argument;
    (void)thread->run(thread->state);
    pthread_mutex_lock(&thread->lock);
    thread->has_ended = true;
    pthread_mutex_unlock(&thread->lock);
    pthread_cond_signal(&thread->ended);
    return nullptr;
}

bool thread_start(Thread *thread, void *(*run)(void *), void *state) {
    *thread = (Thread){.run = run,
                       .state = state,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .ended = PTHREAD_COND_INITIALIZER};
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool is_started = pthread_create(&thread->id, nullptr, run_and_signal, thread) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    return is_started;
}

void thread_join(Thread *thread) {
    pthread_join(thread->id, nullptr);
    pthread_cond_destroy(&thread->ended);
    pthread_mutex_destroy(&thread->lock);
}

bool thread_join_within(Thread *thread, long nanoseconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += nanoseconds;
    deadline.tv_sec += deadline.tv_nsec / NANOSECONDS;
    deadline.tv_nsec %= NANOSECONDS;
    pthread_mutex_lock(&thread->lock);
    for (int status = 0; !thread->has_ended && status == 0;) {
        status = pthread_cond_timedwait(&thread->ended, &thread->lock, &deadline);
    }
    bool has_ended = thread->has_ended;
    pthread_mutex_unlock(&thread->lock);
    if (has_ended) {
        thread_join(thread);
    }
    return has_ended;
}

uintptr_t get_thread_id() {
    return (uintptr_t)pthread_self();
}

void *pages_reserve(size_t bytes) {
    void *pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? nullptr : pages;
}

void *pages_map_file(int file, size_t bytes) {
    void *pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (pages == MAP_FAILED) {
        return nullptr;
    }
#ifdef MADV_NOHUGEPAGE
    (void)madvise(pages, bytes, MADV_NOHUGEPAGE);
#endif
    return pages;
}

void pages_unmap(void *pages, size_t bytes) {
    (void)munmap(pages, bytes);
}

void pages_evict(void *pages, size_t bytes) {
    (void)madvise(pages, bytes, MADV_DONTNEED);
}

/* /var/tmp is preferred to /tmp, which is often tmpfs. */
void get_temporary_directory(char directory[PATH_BYTES]) {
    const char *path = getenv("SQLITE_TMPDIR");
    path = path && *path ? path : getenv("TMPDIR");
    path = path && *path ? path : access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
    (void)snprintf(directory, PATH_BYTES, "%s", path);
}

/* Without unnamed files, creates a named one and unlinks it immediately. */
int temporary_file_open(const char *directory) {
    int file = anonymous_file_open(directory);
    char path[PATH_MAX];
    if (file >= 0 || snprintf(path, sizeof path, "%s/kfold-XXXXXX", directory) >= PATH_MAX) {
        return file;
    }
    file = mkostemp(path, O_CLOEXEC);
    if (file >= 0) {
        (void)unlink(path);
    }
    return file;
}

int temporary_file_write(int file, const void *bytes, size_t count, size_t offset) {
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && offset + count > file_size.rlim_cur) {
        return EFBIG; /* writing would raise SIGXFSZ and kill the host */
    }
    for (size_t done = 0; done < count;) {
        ssize_t written =
            pwrite(file, (const char *)bytes + done, count - done, (off_t)(offset + done));
        if (written < 0 && errno != EINTR) {
            return errno;
        }
        done += written < 0 ? 0 : (size_t)written;
    }
    return 0;
}

void temporary_file_close(int file) {
    (void)close(file);
}

static locale_t c_locale;

static void create_c_locale() {
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* a static object: cannot fail */
}

static locale_t get_c_locale() {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_c_locale);
    return c_locale;
}

void *locale_use_c() {
    return uselocale(get_c_locale());
}

void locale_restore(void *previous) {
    (void)uselocale(previous);
}

double strtod_c_locale(const char *text) {
    return strtod_l(text, nullptr, get_c_locale());
}
