/* Ridge on a column of ten words, drawn with probabilities proportional to 1 / rank. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/cases.h"
#include "bench/measure.h"
#include "bench/tables.h"

constexpr int RUNS = 3;

/* The target depends on the 300 most frequent words. */
static void create_table(const char *path, int rows, int word_count) {
    sqlite3 *db = open_with_extension(path);
    char *sql = sqlite3_mprintf(
        "CREATE TABLE IF NOT EXISTS t AS WITH RECURSIVE s(i, state) AS (SELECT 0, 1 UNION ALL "
        "SELECT i + 1, state * 48271 %% 2147483647 FROM s LIMIT %d), "
        "w AS (SELECT i / 10 AS row, state, CAST(pow(%d, state / 2147483647.0) AS INT) AS rank "
        "FROM s) "
        "SELECT sum(iif(rank <= 300, sin(rank), 0) + state %% 1000 / 1000.0) AS y, "
        "group_concat(printf('w%%07d', rank), ' ') AS words, row %% 10 AS fold FROM w GROUP BY row",
        10 * rows, word_count);
    (void)time_query(db, sql);
    sqlite3_free(sql);
    check(db, sqlite3_close(db));
}

typedef struct {
    char path[1024];
    double seconds, megabytes;
} Measurement;

static Measurement measure_search(const char *directory, int rows, int word_count) {
    Measurement result = {.seconds = INFINITY};
    sqlite3_snprintf(sizeof result.path, result.path, "%s/words_%d_%d.db", directory, rows,
                     word_count);
    create_table(result.path, rows, word_count);
    const char *arguments[] = {"sqlite3", result.path, ".load " EXTENSION,
                               "SELECT * FROM cv_ridge('t', 'y', 'fold')", nullptr};
    for (int run = 0; run < RUNS; run++) {
        result.seconds = fmin(result.seconds, time_program(arguments, nullptr, &result.megabytes));
    }
    return result;
}

void bench_words(const char *directory) {
    Measurement base = measure_search(directory, 200000, 20000),
                varied = measure_search(directory, 200000, 9000000),
                tall = measure_search(directory, 2000000, 20000);
    char text[1024], output[1024];
    report("words, ten times the rows", tall.seconds, "200,000 rows", base.seconds, 12);
    sqlite3_snprintf(sizeof text, text, "words, 9,000,000 in %.0f MB; 20,000 in %.0f MB",
                     varied.megabytes, base.megabytes);
    report(text, varied.seconds, "20,000 words", base.seconds, 1.5);
    const char *peers = getenv("KFOLD_PEERS");
    if (!peers || access(peers, X_OK) != 0) {
        return;
    }
    sqlite3_snprintf(sizeof text, text, "%s/bin/python", peers);
    sqlite3_snprintf(sizeof output, output, "%s/peer.txt", directory);
    (void)time_program((const char *[]){text, "tests/bench/words.py", base.path, nullptr}, output,
                       nullptr);
    FILE *file = fopen(output, "r");
    if (file && fgets(text, sizeof text, file)) {
        report("words, ridge, 200,000 x 10", base.seconds, "CountVectorizer and Ridge",
               strtod(text, nullptr), 1 / 3.0);
    }
    if (file) {
        (void)fclose(file);
    }
}
