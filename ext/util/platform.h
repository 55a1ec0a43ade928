/* Operating-system services beyond standard C and portable POSIX threads, implemented in
 * platform_posix.c and one file per system. All functions are thread-safe. */
#pragma once

#include <fenv.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

/* Size of a path buffer. Paths are UTF-8 on every system. */
constexpr int PATH_BYTES = 4096;

/* Returns the monotonic clock in seconds. */
double get_monotonic_time();

/* A faster get_monotonic_time, accurate to 20 milliseconds. */
double get_coarse_time();

void sleep_nanoseconds(long nanoseconds);

typedef struct Thread {
    void *(*run)(void *state);
    void *state;
    bool has_ended;
#ifdef _WIN32
    fenv_t arithmetic;
    struct Thread *next;
#else
    pthread_t id;
    pthread_mutex_t lock;
    pthread_cond_t ended;
#endif
} Thread;

/* Calls `run` on a new thread with the host's signals blocked. `thread` must not move until it is
 * joined. */
bool thread_start(Thread *thread, void *(*run)(void *), void *state);

void thread_join(Thread *thread);

/* Joins with a timeout of under one second. Returns false if `thread` is still running; may return
 * early. */
bool thread_join_within(Thread *thread, long nanoseconds);

/* Returns an id that is unique among running threads. */
uintptr_t get_thread_id();

/* Returns the core count of the process's affinity mask, capped by its container's CPU quota. */
size_t count_available_cores();

/* Linux only. Returns the minimum CPU quota, in cores rounded up, of the process's cgroups and
 * their ancestors, or SIZE_MAX if there is none. `root` prefixes /proc and /sys, and is "" except
 * in tests. */
size_t read_cpu_quota(const char *root);

/* Reserves address space whose pages are committed on first access. Returns NULL on failure. */
void *pages_reserve(size_t bytes);

/* Maps the start of a file for reading and writing. NULL, with errno set, on failure. */
void *pages_map_file(int file, size_t bytes);

/* Releases a mapping made by pages_reserve or pages_map_file. */
void pages_unmap(void *pages, size_t bytes);

/* The next three functions are hints, and do not change memory contents. */

void pages_prefer_huge(void *pages, size_t bytes);

/* Prefaults the pages. */
void pages_populate(void *pages, size_t bytes);

/* Drops the resident pages of a file mapping. Safe while other threads access it. */
void pages_evict(void *pages, size_t bytes);

/* Sets `directory` to SQLITE_TMPDIR, else TMPDIR, else SQLite's default temporary directory. */
void get_temporary_directory(char directory[PATH_BYTES]);

/* Creates a file that is deleted when the process exits. Returns its descriptor, or -1 with errno
 * set. */
int temporary_file_open(const char *directory);

/* Writes all the bytes. Returns 0 or an errno. */
int temporary_file_write(int file, const void *bytes, size_t count, size_t offset);

void temporary_file_close(int file);

/* Switches the calling thread to the C locale. Returns the previous one, for locale_restore. */
void *locale_use_c();
void locale_restore(void *previous);

/* strtod in the C locale. */
double strtod_c_locale(const char *text);

/* qsort with a `context` argument for `compare`. Not stable. */
void sort_with_context(void *items, size_t count, size_t size,
                       int (*compare)(const void *a, const void *b, void *context), void *context);
