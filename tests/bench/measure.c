#include "bench/measure.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bench/tables.h"

double get_monotonic_time() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

sqlite3 *open_with_extension(const char *path) {
    sqlite3 *db = nullptr;
    int status = sqlite3_open(path, &db);
    check(db, status);
    check(db, sqlite3_enable_load_extension(db, true));
    check(db, sqlite3_load_extension(db, EXTENSION, nullptr, nullptr));
    return db;
}

double time_query(sqlite3 *db, const char *sql) {
    double start = get_monotonic_time();
    check(db, sqlite3_exec(db, sql, nullptr, nullptr, nullptr));
    return get_monotonic_time() - start;
}

double time_program(const char *const *arguments, const char *output, double *megabytes) {
    double start = get_monotonic_time();
    pid_t child = fork();
    if (child == 0) {
        int file = open(output ? output : "/dev/null", O_WRONLY | O_CREAT | O_TRUNC, 0600);
        if (file < 0) {
            _exit(EXIT_FAILURE);
        }
        dup2(file, STDOUT_FILENO);
        dup2(file, output ? STDOUT_FILENO : STDERR_FILENO);
        execvp(arguments[0], (char **)arguments);
        _exit(EXIT_FAILURE);
    }
    int status;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) != child || status != 0) {
        (void)fprintf(stderr, "bench: %s failed\n", arguments[0]);
        exit(EXIT_FAILURE);
    }
    if (megabytes) {
        *megabytes = (double)usage.ru_maxrss / 1024;
    }
    return get_monotonic_time() - start;
}

void report_header() {
    printf(
        "| %-52s | kfold, s | %-30s |  other, s |  ratio |    aim |\n|---|--:|---|--:|--:|--:|\n",
        "Work", "Against");
}

void report(const char *work, double kfold_time, const char *against, double other, double max) {
    printf("| %-52s | %#8.3g | %-30s | %#9.3g | %#6.3g | ", work, kfold_time, against, other,
           kfold_time / other);
    if (max > 0) {
        printf("%#6.3g%s |\n", max, kfold_time / other > max ? " MISSED" : "");
    } else {
        printf("%6s |\n", "");
    }
    (void)fflush(stdout);
}
