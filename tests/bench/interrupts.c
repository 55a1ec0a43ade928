/* An interrupt is heard whenever a progress handler is called. So it waits, at most, for the
 * longest gap between two such calls, or between the last and the end of the query. */
#include <math.h>
#include <stddef.h>

#include "bench/cases.h"
#include "bench/measure.h"
#include "bench/tables.h"

constexpr double LONGEST_WAIT = 0.25;

#define FIT "(SELECT model FROM cv_ridge('SELECT * FROM t LIMIT 100', 'y') WHERE best)"

static const char *const CALLS[][2] = {
    {"random folds", "SELECT * FROM cv_ridge('t', 'y')"},
    {"stratified folds", "SELECT * FROM cv_lasso('t', 'y', '{\"stratify\":\"y\"}')"},
    {"time folds", "SELECT * FROM cv_ridge('t', 'y', '{\"time\":\"x1\"}')"},
    {"a text label on each row",
     "SELECT * FROM cv_ridge('SELECT *, ''id '' || x1 id FROM t', 'y', '{\"group\":\"id\"}')"},
    {"spilled rows", "SELECT * FROM cv_ridge('t', 'y', 10, NULL, '{\"memory_mb\":64}')"},
    {"cv_logistic", "SELECT * FROM cv_logistic('t', 'y > 0', 0.5, '[1, 0.1]')"},
    {"cv_nested", "SELECT * FROM cv_nested('ridge', 't', 'y', 2)"},
    {"cv_predict, joined",
     "SELECT sum(predicted) FROM t LEFT JOIN cv_predict(" FIT ", 't') ON row_id = t.rowid"},
    {"auc", "SELECT auc(y > 0, x1) FROM t"},
};

typedef struct {
    double last, longest;
} Gaps;

static int note_gap(void *state) {
    Gaps *gaps = state;
    double now = get_monotonic_time();
    *gaps = (Gaps){now, fmax(gaps->longest, now - gaps->last)};
    return 0;
}

void bench_interrupts(const char *directory) {
    sqlite3 *db =
        open_with_extension(get_table_file(directory, (Shape){.rows = 10000000, .numbers = 3}));
    for (size_t i = 0; i < sizeof CALLS / sizeof *CALLS; i++) {
        Gaps gaps = {.last = get_monotonic_time()};
        sqlite3_progress_handler(db, 1000, note_gap, &gaps);
        (void)time_query(db, CALLS[i][1]);
        (void)note_gap(&gaps);
        char name[80];
        sqlite3_snprintf(sizeof name, name, "interrupt, 10,000,000 x 3, %s", CALLS[i][0]);
        report(name, gaps.longest, "a quarter of a second", LONGEST_WAIT, 1);
    }
    check(db, sqlite3_close(db));
}
