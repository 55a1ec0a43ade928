/* Timing, and the table of results. */
#pragma once

#include <sqlite3.h>

double get_monotonic_time();

/* With kfold.so loaded. */
sqlite3 *open_with_extension(const char *path);

double time_query(sqlite3 *db, const char *sql);

/* Its output goes to the file `output`, or with NULL nowhere. `megabytes` may be NULL; it gets the
 * peak resident size. */
double time_program(const char *const *arguments, const char *output, double *megabytes);

void report_header();

/* `max` is the ratio aimed at, or 0 for none. */
void report(const char *work, double kfold_time, const char *against, double other, double max);
