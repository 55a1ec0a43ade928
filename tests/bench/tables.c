#include "bench/tables.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "support/noise.h"

constexpr int LEVELS = 80;
constexpr int EXTRA_VALUES = 10000;

void check(sqlite3 *db, int status) {
    if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE) {
        (void)fprintf(stderr, "bench: %s\n", sqlite3_errmsg(db));
        exit(EXIT_FAILURE);
    }
}

/* Each format takes a column's name. */
static char *list_columns(Shape shape, const char *start, const char *number, const char *category,
                          const char *end) {
    sqlite3_str *sql = sqlite3_str_new(nullptr);
    sqlite3_str_appendall(sql, start);
    for (int i = 0; i <= shape.numbers + shape.categories + shape.has_extra; i++) {
        bool is_category = i > shape.numbers && i <= shape.numbers + shape.categories;
        const char *stem = i == 0               ? "y"
                           : i <= shape.numbers ? "x%d"
                           : is_category        ? "c%d"
                                                : "extra";
        char name[16];
        sqlite3_snprintf(sizeof name, name, stem, is_category ? i - shape.numbers : i);
        sqlite3_str_appendall(sql, i ? ", " : "");
        sqlite3_str_appendf(sql, is_category ? category : number, name);
    }
    sqlite3_str_appendall(sql, end);
    return sqlite3_str_finish(sql);
}

char *scan_sql(Shape shape) {
    return list_columns(shape, "SELECT ", "sum(%s)", "max(%s)", " FROM t");
}

char *create_sql(Shape shape) {
    return list_columns(shape, "CREATE TABLE t(", shape.as_text ? "%s TEXT" : "%s REAL", "%s TEXT",
                        ")");
}

static char *format_amount(double value, TextFormat text_format) {
    long long cents = llabs(llround(value * 2e5));
    char *text =
        sqlite3_mprintf("%s%s%,lld.%02lld", value < 0 ? "-" : "",
                        text_format == FORMAT_AMOUNTS ? "$" : "", cents / 100, cents % 100);
    for (char *next = text; text_format == FORMAT_COMMAS && *next; next++) {
        *next = (char)(*next == ',' ? '.' : *next == '.' ? ',' : *next);
    }
    return text;
}

static char *format_date(double value, TextFormat text_format) {
    static const char *const patterns[] = {[FORMAT_DAYS] = "%d/%m/%Y",
                                           [FORMAT_US_STAMPS] = "%-m/%-d/%y %-I:%M %p",
                                           [FORMAT_UTC_STAMPS] = "%Y-%m-%d %H:%M:%S+00",
                                           [FORMAT_MONTH_NAMES] = "%-d %b %Y %H:%M"};
    time_t seconds = (time_t)(1.5e9 + 4e7 * value);
    struct tm parts;
    char text[32];
    (void)strftime(text, sizeof text, patterns[text_format], gmtime_r(&seconds, &parts));
    return sqlite3_mprintf("%s", text);
}

static void bind_number(sqlite3_stmt *insert, int index, double value, Shape shape) {
    if (shape.text_format && index > 1) {
        sqlite3_bind_text(insert, index,
                          (shape.text_format < FORMAT_DAYS ? format_amount
                                                           : format_date)(value, shape.text_format),
                          -1, sqlite3_free);
    } else if (shape.as_text) {
        sqlite3_bind_text(insert, index, sqlite3_mprintf("%.6f", value), -1, sqlite3_free);
    } else {
        sqlite3_bind_double(insert, index, value);
    }
}

/* A count is Poisson, by Knuth's method. Classes are bands of the target, about 0. */
static double draw_target(double signal, Shape shape, Noise *noise) {
    if (shape.target == TARGET_COUNT) {
        double count = 0, min = exp(-exp(signal / 2)), product = noise_uniform(noise);
        while (product > min) {
            product *= noise_uniform(noise);
            count++;
        }
        return count;
    }
    double y = signal + noise_normal(noise);
    return shape.classes ? fmin(shape.classes - 1, fmax(0, floor(y + shape.classes / 2.0))) : y;
}

static void bind_row(sqlite3_stmt *insert, Shape shape, Noise *noise) {
    double x = noise_normal(noise), signal = 0;
    int index = 2;
    for (int i = 0; i < shape.numbers; i++, index++) {
        x = 0.7 * x + sqrt(1 - 0.7 * 0.7) * noise_normal(noise);
        double effect = shape.target != TARGET_CURVED ? x : i % 2 ? x * x - 1 : 2 * sin(2 * x);
        signal += i % 4 == 3 ? 0 : effect * cos(i) / sqrt(1 + i);
        bind_number(insert, index, x, shape);
        if (noise_uniform(noise) < shape.missing) {
            sqlite3_bind_null(insert, index);
        }
    }
    for (int i = 0; i < shape.categories; i++, index++) {
        int level = shape.levels ? (int)pow(shape.levels + 1, noise_uniform(noise))
                                 : noise_between(noise, 1, LEVELS);
        signal += sin(level + i) / 2;
        sqlite3_bind_text(insert, index, sqlite3_mprintf("level %d", level), -1, sqlite3_free);
    }
    if (shape.has_extra) {
        sqlite3_bind_int(insert, index, noise_between(noise, 1, EXTRA_VALUES));
    }
    bind_number(insert, 1, draw_target(signal, shape, noise), shape);
}

static void fill(sqlite3 *db, Shape shape) {
    char *setup = sqlite3_mprintf("PRAGMA page_size = %d; PRAGMA journal_mode = OFF; BEGIN; %z",
                                  shape.page_size ? shape.page_size : 4096, create_sql(shape));
    check(db, sqlite3_exec(db, setup, nullptr, nullptr, nullptr));
    char *sql = list_columns(shape, "INSERT INTO t VALUES (", ":%s", ":%s", ")");
    sqlite3_stmt *insert;
    check(db, sqlite3_prepare_v2(db, sql, -1, &insert, nullptr));
    Noise noise = {1};
    for (int row = 0; row < shape.rows; row++) {
        bind_row(insert, shape, &noise);
        check(db, sqlite3_step(insert));
        check(db, sqlite3_reset(insert));
    }
    check(db, sqlite3_finalize(insert));
    check(db,
          sqlite3_exec(db, "CREATE VIEW v AS SELECT * FROM t; COMMIT", nullptr, nullptr, nullptr));
    sqlite3_free(setup);
    sqlite3_free(sql);
}

const char *get_table_file(const char *directory, Shape shape) {
    static char path[1024];
    sqlite3_snprintf(sizeof path, path, "%s/%d-%d-%dx%d-%d-%g-%d%d%d-%d.db", directory, shape.rows,
                     shape.numbers, shape.categories, shape.levels, shape.page_size, shape.missing,
                     shape.as_text + shape.text_format, shape.has_extra, shape.target,
                     shape.classes);
    if (access(path, F_OK) != 0) {
        char *unfinished = sqlite3_mprintf("%s.part", path);
        (void)remove(unfinished);
        sqlite3 *db = nullptr;
        int status = sqlite3_open(unfinished, &db);
        check(db, status);
        fill(db, shape);
        check(db, sqlite3_close(db));
        (void)rename(unfinished, path);
        sqlite3_free(unfinished);
    }
    return path;
}
