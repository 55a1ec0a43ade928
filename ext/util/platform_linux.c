#include "util/platform.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "util/job.h"
#include "util/numeric.h"
#include "util/posix.h"

double get_coarse_time() {
    return read_clock_seconds(CLOCK_MONOTONIC_COARSE);
}

/* Reads up to `count` integers from the file's first line. */
static void read_numbers(const char *directory, const char *name, long *numbers, size_t count) {
    char path[PATH_MAX + 32], line[64];
    (void)snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (!file) {
        return;
    }
    char *next = fgets(line, sizeof line, file);
    for (size_t i = 0; next && i < count; i++) {
        numbers[i] = strtol(next, &next, 10);
    }
    (void)fclose(file);
}

/* A cgroup's quota is in microseconds of CPU per period. cgroup v2 has both in one file. "max" or
 * -1 means unlimited. */
static size_t read_group_quota(const char *directory) {
    long quota_and_period[2] = {};
    read_numbers(directory, "cpu.max", quota_and_period, 2);
    read_numbers(directory, "cpu.cfs_quota_us", &quota_and_period[0], 1);
    read_numbers(directory, "cpu.cfs_period_us", &quota_and_period[1], 1);
    long quota = quota_and_period[0], period = quota_and_period[1];
    return quota > 0 && period > 0 ? divide_up((size_t)quota, (size_t)period) : SIZE_MAX;
}

/* A container often has its cgroup at the root, regardless of the reported path. */
static size_t read_ancestor_quota(const char *root, const char *controllers, const char *group) {
    char directory[PATH_MAX];
    (void)snprintf(directory, sizeof directory, "%s/sys/fs/cgroup/%s%s", root, controllers, group);
    const char *top = directory + strlen(root) + strlen("/sys/fs/cgroup");
    size_t min = read_group_quota(directory);
    for (char *slash = strrchr(top, '/'); slash; slash = strrchr(top, '/')) {
        *slash = '\0';
        min = size_min(min, read_group_quota(directory));
    }
    return min;
}

/* Each line of the list is NUMBER:CONTROLLERS:GROUP, with no controllers in version 2. */
size_t read_cpu_quota(const char *root) {
    char line[PATH_MAX];
    (void)snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *list = fopen(line, "re");
    size_t min = SIZE_MAX;
    if (!list) {
        return min;
    }
    while (fgets(line, sizeof line, list)) {
        char *rest = line;
        (void)strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (group && (!*controllers || strstr(controllers, "cpu"))) {
            min = size_min(min, read_ancestor_quota(root, controllers, group));
        }
    }
    (void)fclose(list);
    return min;
}

static size_t process_quota;

static void read_process_quota() {
    process_quota = read_cpu_quota("");
}

size_t count_available_cores() {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_process_quota);
    cpu_set_t cores;
    /* The call fails only where there are more cores than a cpu_set_t holds. */
    bool is_known = sched_getaffinity(0, sizeof cores, &cores) == 0;
    return size_min(process_quota, is_known ? (size_t)CPU_COUNT(&cores) : JOB_MAX_THREADS);
}

void pages_prefer_huge(void *pages, size_t bytes) {
    (void)madvise(pages, bytes, MADV_HUGEPAGE);
}

void pages_populate(void *pages, size_t bytes) {
#ifdef MADV_POPULATE_WRITE
    (void)madvise(pages, bytes, MADV_POPULATE_WRITE);
#else
    (void)pages, (void)bytes;
#endif
}

int anonymous_file_open(const char *directory) {
    return open(directory, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
}

void sort_with_context(void *items, size_t count, size_t size,
                       int (*compare)(const void *a, const void *b, void *context), void *context) {
    qsort_r(items, count, size, compare, context);
}
