/* The first byte picks a query, or after those a learner to search with. The lines after it are its
 * source, target, folds, grid and options. */
#include <string.h>

#include "fuzz/fuzz.h"
#include "learn/learner.h"

constexpr int ARGUMENT_COUNT = 5;

static const char *const QUERIES[] = {
    "SELECT *, model, scores, aic, at_edge FROM cv_ridge(?1, ?2, ?3, ?4, ?5)",
    "SELECT *, model, df FROM cv_elastic_net(?1, ?2, ?3, ?4, ?5)",
    "SELECT *, model, train_mse FROM cv_svr(?1, ?2, ?3, ?4, ?5)",
    "SELECT *, model, df FROM cv_logistic(?1, ?2, ?3, ?4, ?5)",
    "SELECT *, model FROM cv_nested('lasso', ?1, ?2, ?3, ?4, ?5)",
    "SELECT * FROM cv_columns(?1, ?2, ?3, ?5)",
    "SELECT * FROM cv_folds(?1, ?2, ?3, ?5)",
    "SELECT p.* FROM cv_ridge('t', ?2, 2, 1) s, cv_predict(s.model, ?1, ?3, ?5) p",
    "SELECT grid_log(?1, ?2, ?3), grid_linear(?1, ?2, ?3), mse(?1, ?2), auc(?3, ?4)",
    "SELECT * FROM cv_scores(?1)"};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    if (count == 0) {
        return 0;
    }
    Argument arguments[ARGUMENT_COUNT] = {};
    for (size_t i = 0, start = 1; i < ARGUMENT_COUNT && start < count; i++) {
        const uint8_t *end = memchr(bytes + start, '\n', count - start);
        arguments[i] = (Argument){bytes + start, (end ? (size_t)(end - bytes) : count) - start};
        start += arguments[i].count + 1;
    }
    size_t queries = COUNT_OF(QUERIES),
           choice = (uint8_t)(bytes[0] - '0') % (queries + LEARNER_COUNT);
    char *sql =
        choice < queries
            ? sqlite3_mprintf("%s", QUERIES[choice])
            : sqlite3_mprintf(
                  "SELECT *, scores, CASE WHEN best THEN model END FROM cv_%s(?1, ?2, ?3, ?4, ?5)",
                  LEARNERS[choice - queries]->name);
    fuzz_query(sql, arguments, ARGUMENT_COUNT);
    sqlite3_free(sql);
    return 0;
}
