/* The benchmark's tables. Each is `t` in a database file of its own, made on first use. */
#pragma once

#include <sqlite3.h>

typedef enum { TARGET_LINEAR, TARGET_CURVED, TARGET_COUNT } TargetShape;

typedef enum {
    FORMAT_PLAIN,
    FORMAT_AMOUNTS,    /* -$1,234.56 */
    FORMAT_COMMAS,     /* -1.234,56 */
    FORMAT_DAYS,       /* 31/12/2020, over about ten years */
    FORMAT_US_STAMPS,  /* 12/31/20 9:05 PM */
    FORMAT_UTC_STAMPS, /* 2020-12-31 21:05:00+00 */
    FORMAT_MONTH_NAMES /* 31 Dec 2020 21:05 */
} TextFormat;

/* The columns are y, x1.., then c1.. and `extra`. Neighbouring numbers correlate at 0.7, and noise
 * makes up about a third of the target's variance. */
typedef struct {
    int rows, numbers;
    int categories;
    int levels;     /* of each, the k-th having 1/k as many rows as the first; 0 for 80 even ones */
    int page_size;  /* 0 for SQLite's 4 KiB */
    double missing; /* the fraction of NULL numbers */
    bool as_text;   /* with 6 decimals, as after the shell's .import */
    TextFormat text_format; /* how the features are written, if they are text */
    bool has_extra;         /* a whole number from 1 to 10,000: a weight, a group or a time */
    TargetShape target;
    int classes; /* into which the target is cut; 0 to leave it a number */
} Shape;

/* Returns the database's path, valid until the next call. */
const char *get_table_file(const char *directory, Shape shape);

/* SELECT sum(y), sum(x1), ..., max(c1), ... FROM t; free it with sqlite3_free. */
char *scan_sql(Shape shape);

/* CREATE TABLE t(...), likewise. */
char *create_sql(Shape shape);

/* Ends the benchmark unless the status is a success. */
void check(sqlite3 *db, int status);

#define TALL .rows = 1000000, .numbers = 20
#define MEDIUM .rows = 100000, .numbers = 30
#define WIDE .rows = 100000, .numbers = 100
#define WIDER .rows = 20000, .numbers = 500
#define CATEGORIES .rows = 500000, .numbers = 10, .categories = 5
