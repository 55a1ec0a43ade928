#include "bench/cases.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/measure.h"
#include "bench/tables.h"

constexpr int RUNS = 3;

void bench_import(const char *directory) {
    Shape shape = {.rows = 1000000, .numbers = 20, .as_text = true};
    char *csv = sqlite3_mprintf("%s/import.csv", directory),
         *file = sqlite3_mprintf("%s/import.db", directory);
    char *once = sqlite3_mprintf(".once %s", csv),
         *kfold_time = sqlite3_mprintf(".import %s t", csv);
    char *peer_time = sqlite3_mprintf(".import --csv --skip 1 %s t", csv),
         *create = create_sql((Shape){.numbers = shape.numbers});
    if (access(csv, F_OK) != 0) {
        (void)time_program((const char *[]){"sqlite3", "-csv", "-header",
                                            get_table_file(directory, shape), once,
                                            "SELECT * FROM t", nullptr},
                           nullptr, nullptr);
    }
    double kfold = INFINITY, stock = INFINITY, megabytes = 0;
    for (int run = 0; run < RUNS; run++) {
        (void)remove(file);
        stock =
            fmin(stock, time_program((const char *[]){"sqlite3", file, create, peer_time, nullptr},
                                     nullptr, nullptr));
        (void)remove(file);
        kfold = fmin(kfold, time_program((const char *[]){REPL, file, kfold_time, nullptr}, nullptr,
                                         &megabytes));
    }
    (void)remove(file);
    char *name = sqlite3_mprintf(".import, 1,000,000 x 21, in %.0f MB", megabytes);
    report(name, kfold, "sqlite3's", stock, 1 / 2.5);
    char *texts[] = {csv, file, once, kfold_time, peer_time, create, name};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        sqlite3_free(texts[i]);
    }
}
