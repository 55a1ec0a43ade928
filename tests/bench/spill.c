#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/cases.h"
#include "bench/measure.h"
#include "bench/tables.h"

constexpr int RUNS = 2;

static double search(const char *file, int memory_mb, const char *output, double *megabytes) {
    char *sql = sqlite3_mprintf("SELECT quote(mse), quote(mae), quote(r2_sd) FROM cv_ridge('t', "
                                "'y', 10, NULL, '{\"memory_mb\":%d}')",
                                memory_mb);
    double seconds = time_program(
        (const char *[]){"sqlite3", file, ".load " EXTENSION, sql, nullptr}, output, megabytes);
    sqlite3_free(sql);
    return seconds;
}

void bench_spill(const char *directory) {
    Shape shape = {.rows = 10000000, .numbers = 20};
    const char *file = get_table_file(directory, shape);
    char *scan = scan_sql(shape), *spilled = sqlite3_mprintf("%s/spilled.txt", directory),
         *held = sqlite3_mprintf("%s/held.txt", directory);
    double kfold_time = INFINITY, in_memory = INFINITY, other = INFINITY, megabytes = 0;
    for (int run = 0; run < RUNS; run++) {
        other = fmin(other, time_program((const char *[]){"sqlite3", file, scan, nullptr}, nullptr,
                                         nullptr));
        in_memory = fmin(in_memory, search(file, 4096, held, nullptr));
        kfold_time = fmin(kfold_time, search(file, 128, spilled, &megabytes));
    }
    (void)time_program((const char *[]){"cmp", spilled, held, nullptr}, nullptr,
                       nullptr); /* ends the benchmark if a bit differs */
    char *name = sqlite3_mprintf("ridge, 10,000,000 x 20, memory_mb 128, in %.0f MB", megabytes);
    report("ridge, 10,000,000 x 20, memory_mb 4096", in_memory, "the scan", other, 0);
    report(name, kfold_time, "the scan", other, 2);
    char *texts[] = {scan, spilled, held, name};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        sqlite3_free(texts[i]);
    }
}
