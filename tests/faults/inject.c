#include "faults/inject.h"

#include <errno.h>
#include <jansson.h>
#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

Quirks quirks;

static Fault planned;
static atomic_bool active;
static atomic_size_t requests;

void fault_plan(Fault fault) {
    planned = fault;
    requests = 0;
}

void fault_activate(bool is_active) {
    active = is_active;
}

bool fault_was_injected() {
    return requests > planned.success_count;
}

size_t fault_count_requests() {
    return requests;
}

bool fault_should_fail(unsigned kinds) {
    if (!active || !(planned.kinds & kinds)) {
        return false;
    }
    size_t earlier = requests++;
    return planned.persists ? earlier >= planned.success_count : earlier == planned.success_count;
}

static bool should_fail(unsigned kinds, int problem) {
    bool should_inject = fault_should_fail(kinds);
    if (should_inject) {
        errno = problem;
    }
    return should_inject;
}

static bool should_fail_allocation(size_t bytes) {
    return should_fail(FAULT_MEMORY | (bytes > 100000 ? FAULT_LARGE_MEMORY : 0), ENOMEM);
}

/* Declares real_NAME, and begins wrapped_NAME. tests/CMakeLists.txt lists the same names. */
#define WRAP(type, name, ...)                                                                      \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                        \
    type wrapped_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                     \
    type wrapped_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t bytes) {
    return should_fail_allocation(bytes) ? nullptr : real_malloc(bytes);
}

WRAP(void *, calloc, size_t count, size_t size) {
    return should_fail_allocation(count * size) ? nullptr : real_calloc(count, size);
}

WRAP(void *, realloc, void *memory, size_t bytes) {
    return should_fail_allocation(bytes) ? nullptr : real_realloc(memory, bytes);
}

WRAP(int, vasprintf, char **text, const char *pattern, va_list arguments) {
    return should_fail_allocation(0) ? -1 : real_vasprintf(text, pattern, arguments);
}

/* Anonymous mappings are OpenBLAS's own buffers. */
WRAP(void *, mmap, void *address, size_t bytes, int access, int flags, int file, off_t offset) {
    return file >= 0 && should_fail(FAULT_MAPPING, ENOMEM)
               ? MAP_FAILED
               : real_mmap(address, bytes, access, flags, file, offset);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *state) {
    return fault_should_fail(FAULT_THREAD) ? EAGAIN
                                           : real_pthread_create(thread, attributes, run, state);
}

WRAP(ssize_t, pwrite, int file, const void *bytes, size_t count, off_t offset) {
    static thread_local bool was_interrupted;
    if (should_fail(FAULT_WRITE, ENOSPC)) {
        return -1;
    }
    was_interrupted = quirks.writes_are_short && !was_interrupted;
    if (was_interrupted) {
        errno = EINTR;
        return -1;
    }
    ssize_t written =
        real_pwrite(file, bytes, quirks.writes_are_short ? count / 2 + 1 : count, offset);
    if (quirks.write_kills) {
        (void)kill(getpid(), SIGKILL);
    }
    return written;
}

WRAP(int, clock_gettime, clockid_t clock, struct timespec *now) {
    static atomic_long skipped_seconds, read_count;
    int status = real_clock_gettime(clock, now);
    if (clock == CLOCK_MONOTONIC_COARSE) {
        bool skips = quirks.clock_is_fast &&
                     (quirks.clock_stride <= 1 || ++read_count % quirks.clock_stride == 0);
        now->tv_sec += skips ? ++skipped_seconds : skipped_seconds;
    }
    return status;
}

static sqlite3_mem_methods sqlite_allocator;

static void *allocate_for_sqlite(int bytes) {
    return fault_should_fail(FAULT_SQLITE_MEMORY) ? nullptr : sqlite_allocator.xMalloc(bytes);
}

static void *reallocate_for_sqlite(void *memory, int bytes) {
    return fault_should_fail(FAULT_SQLITE_MEMORY) ? nullptr
                                                  : sqlite_allocator.xRealloc(memory, bytes);
}

static void *allocate_for_jansson(size_t bytes) {
    return should_fail(FAULT_JSON_MEMORY, ENOMEM) ? nullptr : real_malloc(bytes);
}

int install_allocators(void **state) {
    json_set_alloc_funcs(allocate_for_jansson, free);
    int status = sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_allocator);
    sqlite3_mem_methods failing = sqlite_allocator;
    failing.xMalloc = allocate_for_sqlite;
    failing.xRealloc = reallocate_for_sqlite;
    /* Lookaside would bypass the allocator for small requests. */
    return status || sqlite3_config(SQLITE_CONFIG_MALLOC, &failing) ||
           sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0);
}
