/* Each peer is a script that reads the table, and our folds and grid from a second database. It
 * prints a line per program: the name, the seconds to search, the seconds to read, and its least
 * loss, which is shown beside ours as a check that the work is the same. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/cases.h"
#include "bench/measure.h"
#include "bench/tables.h"

constexpr int RUNS = 3;
constexpr int SEEDS = 1000;

typedef struct {
    const char *name, *learner, *folds;
    Shape shape;      /* with no rows, the seals */
    double max;       /* the ratio aimed at */
    bool counts_read; /* the aim is against the peer's time with its read */
    bool is_glmnet_only;
    bool predicts;    /* what is timed is model_predict, with the first point's model */
    const char *grid; /* as SQL; NULL for the automatic one */
} Case;

#define CASE(name, learner, folds, ...) {"peers: " name, learner, folds, __VA_ARGS__}

#define BOOST_POINT(trees)                                                                         \
    "json_object('trees', " #trees ", 'depth', 6, 'rate', 0.1, 'min_rows', 20, 'row_share', 1)"
#define BOOST_CASE(name, learner, trees, aim, ...)                                                 \
    CASE("boosting, " name ", " #trees " trees", learner, "5",                                     \
         {__VA_ARGS__, .target = TARGET_CURVED}, .max = (aim), .grid = BOOST_POINT(trees))

#define LEVELS_CASE(name, learner, ...)                                                            \
    CASE(name " levels", learner, "10", {__VA_ARGS__}, .max = 0.5, .is_glmnet_only = true)
#define MANY(columns, count) .rows = 50000, .numbers = 5, .categories = (columns), .levels = (count)

#define LASSO_PENALTY "'{\"l1_ratio\":1}'"

static const Case CASES[] = {
    CASE("ridge, 1,000,000 x 20", "ridge", "10", {TALL}, .max = 1),
    CASE("ridge, 100,000 x 100", "ridge", "10", {WIDE}, .max = 1),
    CASE("ridge, 20,000 x 500", "ridge", "10", {WIDER}, .max = 1),
    CASE("ridge, 400 x 1,900", "ridge", "10", {.rows = 400, .numbers = 1900}, 0.25,
         .counts_read = true, .is_glmnet_only = true),
    CASE("loo, 5,000 x 20", "ridge", "'loo'", {.rows = 5000, .numbers = 20}, 0.02,
         .is_glmnet_only = true),
    CASE("the seals, per call of 1,000", "ridge", "10", .max = 0.02, .is_glmnet_only = true,
         .grid = "grid_log(1e10, 1e-2, 100)"),
    CASE("lasso, 1,000,000 x 20", "lasso", "10", {TALL}, .max = 1 / 3.0),
    CASE("lasso, 100,000 x 100", "lasso", "10", {WIDE}, .max = 1 / 3.0),
    CASE("lasso, 20,000 x 500", "lasso", "10", {WIDER}, .max = 1 / 3.0),
    CASE("lasso, 20,000 x 500, 64 KiB pages", "lasso", "10", {WIDER, .page_size = 65536},
         .max = 1 / 3.0),
    CASE("lasso, 400 x 1,900", "lasso", "10", {.rows = 400, .numbers = 1900}, .max = 0.5,
         .is_glmnet_only = true),
    CASE("lasso, 2,500 x 1,900", "lasso", "10", {.rows = 2500, .numbers = 1900}, .max = 0.5,
         .is_glmnet_only = true),
    CASE("logistic, 400 x 1,900", "logistic", "10", {.rows = 400, .numbers = 1900, .classes = 2},
         .max = 0),
    CASE("logistic lasso, 400 x 1,900", "logistic", "10",
         {.rows = 400, .numbers = 1900, .classes = 2}, .max = 0.5, .is_glmnet_only = true,
         .grid = LASSO_PENALTY),
    CASE("logistic lasso, 3,000 x 300", "logistic", "10",
         {.rows = 3000, .numbers = 300, .classes = 2}, .is_glmnet_only = true,
         .grid = LASSO_PENALTY),
    LEVELS_CASE("logistic, 1,000", "logistic", MANY(1, 1000), .classes = 2),
    LEVELS_CASE("logistic, 2,000", "logistic", MANY(1, 2000), .classes = 2),
    LEVELS_CASE("logistic, 4 classes, 2,000", "logistic", MANY(1, 2000), .classes = 4),
    LEVELS_CASE("elastic net, 1,000", "elastic_net", MANY(1, 1000)),
    LEVELS_CASE("elastic net, 2,000", "elastic_net", MANY(1, 2000)),
    LEVELS_CASE("ridge, 3 x 1,500", "ridge", .rows = 100000, .numbers = 5, .categories = 3,
                .levels = 1500),
    LEVELS_CASE("lasso, 3 x 1,500", "lasso", MANY(3, 1500)),
    LEVELS_CASE("logistic, 3 x 1,500", "logistic", MANY(3, 1500), .classes = 2),
    CASE("svr, 3,000 x 10, 5 folds", "svr", "5",
         {.rows = 3000, .numbers = 10, .target = TARGET_CURVED}, .max = 0.2),
    CASE("logistic, 100,000 x 30", "logistic", "10", {.rows = 100000, .numbers = 30, .classes = 2},
         .max = 1 / 3.0),
    CASE("logistic, 5 classes, 100,000 x 30", "logistic", "10", {MEDIUM, .classes = 5}, .max = 0.2,
         .is_glmnet_only = true),
    CASE("poisson, 100,000 x 30", "poisson", "10", {MEDIUM, .target = TARGET_COUNT}, .max = 0.2,
         .is_glmnet_only = true),
    BOOST_CASE("3,000 x 30", "boost", 500, 0.4, .rows = 3000, .numbers = 30),
    BOOST_CASE("100,000 x 30", "boost", 200, 0.4, MEDIUM),
    BOOST_CASE("1,000,000 x 20", "boost", 50, 0.4, TALL),
    BOOST_CASE("with categories and gaps", "boost", 200, 0.5, .rows = 100000, .numbers = 25,
               .categories = 5, .missing = 0.1),
    BOOST_CASE("2 classes, 3,000 x 30", "boost_classifier", 500, 0.5, .rows = 3000, .numbers = 30,
               .classes = 2),
    BOOST_CASE("2 classes, 100,000 x 30", "boost_classifier", 200, 0.5, MEDIUM, .classes = 2),
    BOOST_CASE("2 classes, 1,000,000 x 20", "boost_classifier", 50, 0.5, TALL, .classes = 2),
    BOOST_CASE("7 classes, 100,000 x 30", "boost_classifier", 50, 0.5, MEDIUM, .classes = 7),
    CASE("model_predict, 500 trees, 100,000 x 30", "boost", "5", {MEDIUM, .target = TARGET_CURVED},
         .max = 1, .grid = BOOST_POINT(500), .predicts = true),
};

static const char *get_seals_file(const char *path) {
    (void)remove(path);
    const char *create = "CREATE TABLE t(y REAL, x1 REAL, x2 REAL, x3 REAL, x4 REAL, x5 REAL)";
    (void)time_program((const char *[]){"sqlite3", path, create,
                                        ".import --csv --skip 1 data/seals.csv t", nullptr},
                       nullptr, nullptr);
    return path;
}

/* Leaves the folds and the grid in `setup`, and gives our least loss. */
static double time_kfold(const Case *bench, const char *file, const char *setup, double *loss) {
    bool is_seals = bench->shape.rows == 0;
    sqlite3 *db = open_with_extension(file);
    const char *grid = bench->grid ? bench->grid : "NULL";
    char *search = sqlite3_mprintf("cv_%s('t', 'y', %s, %s", bench->learner, bench->folds, grid);
    char *timed = is_seals ? sqlite3_mprintf("WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i "
                                             "+ 1 FROM s LIMIT %d) SELECT cv.* FROM s, %s, "
                                             "json_object('seed', i)) cv",
                                             SEEDS, search)
                           : sqlite3_mprintf("SELECT * FROM %s)", search);
    if (bench->predicts) {
        sqlite3_free(timed);
        timed = sqlite3_mprintf("SELECT sum(predicted) FROM grid, model_predict(grid.model, 't')");
    }
    char *keep =
        sqlite3_mprintf("ATTACH %Q AS setup; CREATE TABLE setup.grid AS SELECT *, params%s FROM "
                        "%s); CREATE TABLE setup.folds AS SELECT fold "
                        "FROM cv_folds('t', 'y', %s)",
                        setup, bench->predicts ? ", model" : "", search, bench->folds);
    (void)remove(setup);
    (void)time_query(db, keep);
    double seconds = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        seconds = fmin(seconds, time_query(db, timed) / (is_seals ? SEEDS : 1));
    }
    sqlite3_stmt *min;
    check(db, sqlite3_prepare_v2(db,
                                 bench->shape.classes ? "SELECT min(log_loss) FROM grid"
                                 : bench->shape.target == TARGET_COUNT
                                     ? "SELECT min(deviance) FROM grid"
                                     : "SELECT min(mse) FROM grid",
                                 -1, &min, nullptr));
    check(db, sqlite3_step(min));
    *loss = sqlite3_column_double(min, 0);
    check(db, sqlite3_finalize(min));
    check(db, sqlite3_close(db));
    sqlite3_free(search);
    sqlite3_free(timed);
    sqlite3_free(keep);
    return seconds;
}

static void report_lines(const Case *bench, const char *path, double kfold_time, double our_loss) {
    FILE *file = fopen(path, "r");
    char line[256], against[256];
    while (file && fgets(line, sizeof line, file)) {
        char *next = strchr(line, '\t');
        if (!next) {
            continue;
        }
        *next++ = '\0';
        double search = strtod(next, &next), read = strtod(next, &next), loss = strtod(next, &next);
        sqlite3_snprintf(sizeof against, against, isnan(loss) ? "%s" : "%s, loss %+.3f%%", line,
                         100 * (loss / our_loss - 1));
        report(bench->name + strlen("peers: "), kfold_time, against, search,
               bench->counts_read ? 0 : bench->max);
        sqlite3_snprintf(sizeof against, against, "%s and its read", line);
        report("", kfold_time, against, search + read, bench->counts_read ? bench->max : 0);
    }
    if (file) {
        (void)fclose(file);
    }
}

static void run_case(const Case *bench, const char *directory, const char *peers) {
    char setup[1024], output[1024], seals[1024], program[1024];
    sqlite3_snprintf(sizeof setup, setup, "%s/setup.db", directory);
    sqlite3_snprintf(sizeof output, output, "%s/peer.txt", directory);
    sqlite3_snprintf(sizeof seals, seals, "%s/seals.db", directory);
    const char *file =
        bench->shape.rows ? get_table_file(directory, bench->shape) : get_seals_file(seals);
    double loss, kfold_time = time_kfold(bench, file, setup, &loss);
    bool boosts = strstr(bench->learner, "boost") != nullptr;
    const char *const scripts[][2] = {
        {"Rscript", "tests/bench/peers.R"},
        {"python", boosts ? "tests/bench/boosting.py" : "tests/bench/peers.py"}};
    for (size_t i = boosts || strcmp(bench->learner, "svr") == 0;
         i < (bench->is_glmnet_only ? 1 : 2); i++) {
        sqlite3_snprintf(sizeof program, program, "%s/bin/%s", peers, scripts[i][0]);
        /* These two can only hold a current OpenBLAS back. */
        const char *arguments[] = {"env",
                                   "-u",
                                   "OPENBLAS_CORETYPE",
                                   "-u",
                                   "OPENBLAS_L2_SIZE",
                                   program,
                                   scripts[i][1],
                                   bench->predicts ? "predict" : bench->learner,
                                   file,
                                   setup,
                                   nullptr};
        (void)time_program(arguments, output, nullptr);
        report_lines(bench, output, kfold_time, loss);
    }
}

void bench_peers(const char *directory, const char *expected) {
    const char *peers = getenv("KFOLD_PEERS");
    for (const Case *bench = CASES; bench < CASES + sizeof CASES / sizeof *CASES; bench++) {
        if (!strstr(bench->name, expected)) {
            continue;
        }
        if (!peers || access(peers, X_OK) != 0) {
            (void)fprintf(
                stderr, "The peers are skipped: install micromamba, or see docs/performance.md.\n");
            return;
        }
        run_case(bench, directory, peers);
    }
}
