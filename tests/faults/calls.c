#include "faults/calls.h"

#include "support/learners.h"
#include "support/test.h"

#define ENSEMBLE                                                                                   \
    "'[{\"learner\":\"ridge\",\"grid\":0},{\"learner\":\"boost\",\"grid\":{\"trees\":1,\"depth\":" \
    "1}},\"ensemble\"]'"

void create_small_tables() {
    create_counter(12);
    query(
        "CREATE TABLE t AS SELECT noise() y, nullif(noise() * (i <> 5), 0) x, "
        "iif(i %% 3, 'a level with a long name', 'b' || (i %% 2)) c, i %% 4 g, 1 + i %% 2 w, "
        "date('2020-01-01', i || ' days') day, iif(i %% 2, 'yes', 'no') class FROM n;"
        "CREATE VIEW v AS SELECT y, x, c FROM t;"
        "CREATE TABLE keyed(k TEXT PRIMARY KEY, y, x) WITHOUT ROWID;"
        "INSERT INTO keyed SELECT day || 'k', y, x FROM t;"
        "CREATE TABLE spelled AS SELECT 0 + printf('%%.1f', y) y, printf('%%.1f €', y) leak, g, "
        "w || '.500' open, "
        "g shop_id, '13/01/6' || g born, iif(g %% 2, iif(w > 1, 'É', 'é'), c) c FROM t;"
        "CREATE INDEX by_g ON spelled(g);"
        "CREATE TABLE points(id INTEGER PRIMARY KEY, lambda); INSERT INTO points VALUES (1, 0.1);"
        "CREATE TABLE fit AS SELECT r.model ridge, r.scores, s.model svr, l.model logistic FROM "
        "cv_ridge('v', 'abs(y)', 2, 1, '{\"where\":\"y < 9\"}') r, cv_svr('v', 'y', 2, "
        "'{\"cost\":1,\"epsilon\":0.5}') s, cv_logistic('SELECT class, x FROM t', 'class', 3, 1) "
        "l;"
        "CREATE TABLE more_fits AS SELECT b.model trees, c.model class_trees, m.model multinomial, "
        "(SELECT model FROM cv_compare('v', 'y', 2, " ENSEMBLE
        ") WHERE name = 'ensemble') ensemble, "
        "p.model poisson FROM cv_boost('v', 'y', 2, 2) b, "
        "cv_boost_classifier('SELECT g, x, c FROM t', 'g', 'loo', 1) c, "
        "cv_logistic('SELECT g, x FROM t', 'g', 'loo', 1) m, "
        "cv_poisson('SELECT g, x, w FROM t', 'g', 2, 1, '{\"exposure\":\"w\"}') p WHERE b.best AND "
        "c.best");
    query("CREATE TABLE moments AS %s",
          query("SELECT moments_sql('sqlite', 't', 'SELECT y, x, c, w FROM t', 'y', 'w')"));
}

#define ALL "SELECT *, model, scores, params, df, nonzero, aic FROM "

static const char *const SEARCH_CALLS[] = {
    ALL "cv_ridge('v', 'y', 3, '[0, 0.30000000000000004]')",
    "SELECT * FROM cv_ridge('main.keyed', 'y', 'loo_hat')",
    "SELECT * FROM cv_ridge('t', 'y + julianday(day)', 'loo', 'SELECT lambda FROM points', "
    "'{\"weights\":\"w\",\"where\":\"g < 9\",\"categorical\":\"g\",\"exclude\":[\"class\"]}')",
    ALL "cv_lasso('v', 'y', '{\"k\":2,\"repeats\":2}', 0.1)",
    "SELECT * FROM cv_elastic_net('t', 'y', '{\"k\":2,\"group\":\"g\"}', '{\"l1_ratio\":0.5}', "
    "'{\"features\":[\"x\"],\"missing\":\"drop_rows\"}')",
    ALL "cv_svr('v', 'y', 0.25, '{\"cost\":1,\"epsilon\":0.5}')",
    ALL "cv_svr('t', 'y', '{\"k\":2,\"time\":\"day\"}', '{\"cost\":1,\"epsilon\":0.5}', "
        "'{\"kernel\":\"linear\",\"features\":\"x\"}')",
    ALL "cv_logistic('SELECT class, x FROM t', 'class', '{\"k\":2,\"stratify\":\"class\"}', "
        "'{\"lambda\":0.1,\"l1_ratio\":[0,1]}', '{\"positive\":\"no\"}')",
    ALL "cv_logistic('SELECT class, x, y, day, c, g FROM t LIMIT 6', 'class', 0.1, 1)",
    "SELECT *, model FROM cv_nested('ridge', 'SELECT y, x, g FROM t', 'y', "
    "'{\"column\":\"g\",\"test_value\":1}', '[1, 2]', '{\"inner\":2}')",
    "SELECT p.* FROM fit, cv_predict(ridge, 'v') p",
    "SELECT *, model, scores FROM cv_compare('v', 'y', 2, "
    "'[\"poisson\",{\"learner\":\"ridge\",\"grid\":1,\"options\":{\"exclude\":\"c\"}}]', "
    "'{\"features\":[\"x\",\"c\"],\"missing\":\"drop_rows\"}')",
    "SELECT *, model FROM cv_compare('SELECT y, x FROM t', 'y', 2, " ENSEMBLE ")",
    "SELECT p.* FROM more_fits, cv_predict(ensemble, 'v') p",
    ALL "cv_ridge('moments', 'y', NULL, '[0, 1]')",
    "SELECT *, model FROM cv_compare('moments', 'y', NULL, '[{\"learner\":\"lasso\",\"grid\":1}]')",
    "SELECT moments_sql('spark', 'a.\"b\"', 'SELECT y, c, g FROM t', 'y', 2, '{\"key\":\"g\"}')",
    "SELECT i.* FROM fit, cv_importance(ridge, 'v') i",
    "SELECT c.* FROM fit, cv_thresholds(logistic, 't') c",
    "SELECT *, model, model_sql(model) FROM cv_ridge('spelled', 'y', 2, 1, '{\"where\":\"g IN (1, "
    "2, 3) AND "
    "born > ''1900-01-01''\",\"exclude\":[\"born\"]}')",
    ALL "cv_logistic('SELECT g, x, c FROM t', 'g', '{\"k\":2,\"stratify\":\"g\"}', "
        "'{\"lambda\":0.1,\"l1_ratio\":[0,1]}', '{\"positive\":2}')",
    "SELECT *, model FROM cv_logistic('SELECT g % 3 g, x, y, day, c, w FROM t LIMIT 7', 'g', "
    "'loo', 1)",
    ALL "cv_poisson('SELECT g, x, c, w FROM t', 'g', 2, '{\"lambda\":0.1,\"l1_ratio\":[0,1]}', "
        "'{\"exposure\":\"w\"}')",
    ALL "cv_boost('SELECT g, x, c, w FROM t', 'g', 2, '{\"trees\":[1,2],\"depth\":[1,2],"
        "\"row_share\":0.8}', '{\"loss\":\"poisson\",\"weights\":\"w\"}')",
    ALL "cv_boost_classifier('SELECT g % 3 g, x, c, day FROM t', 'g', "
        "'{\"k\":2,\"group\":\"day\",\"stratify\":\"g\"}', '{\"trees\":1,\"depth\":[1,2]}')",
    "SELECT *, model FROM cv_nested('boost', 't', 'y', "
    "'{\"test\":0.25,\"group\":\"g\",\"stratify\":\"c\"}', '{\"trees\":2,\"depth\":[1,2]}', "
    "'{\"inner\":2,\"features\":\"x\"}')",
    ALL "cv_poisson('SELECT abs(a.y + b.y) y, a.day || (b.rowid % 9) c, b.x FROM t a, t b, "
        "(VALUES (1), (2)) ', 'y', 2, 0.1)",
    "SELECT p.*, probabilities FROM more_fits, cv_predict(class_trees, 't', "
    "'{\"k\":2,\"stratify\":\"g\"}') p",
    "SELECT * FROM regress('v', 'y', '{\"se\":\"robust\"}')",
    "SELECT * FROM regress('SELECT class, y, g, w FROM t', 'class', "
    "'{\"cluster\":\"g\",\"weights\":\"w\"}')",
};

static bool is_called(const char *function) {
    for (size_t i = 0; i < LENGTH(SEARCH_CALLS); i++) {
        if (strstr(SEARCH_CALLS[i], function)) {
            return true;
        }
    }
    return false;
}

/* A learner with no explicit call above gets a search, and both kinds of prediction. */
const char *const *get_search_calls() {
    static const char *calls[LENGTH(SEARCH_CALLS) + (size_t)2 * MAX_LEARNERS + 1];
    memcpy((void *)calls, (const void *)SEARCH_CALLS, sizeof SEARCH_CALLS);
    size_t count = LENGTH(SEARCH_CALLS);
    for (const RegisteredLearner *learner = list_learners(); learner->name; learner++) {
        if (is_called(format("cv_%s(", learner->name))) {
            continue;
        }
        const char *search =
            format("cv_%s('SELECT %s y, x, c FROM t', 'y', '{\"k\":2,\"stratify\":\"y\"}', %Q)",
                   learner->name, learner->has_classes ? "class" : "abs(y)", learner->pair);
        calls[count++] = format(ALL "%s", search);
        calls[count++] =
            format("SELECT p.*, model_predict_row(model, '{\"x\":1,\"c\":\"b0\"}') FROM %s s, "
                   "cv_predict(s.model, 'SELECT %s y, x, c FROM t') p WHERE best",
                   search, learner->has_classes ? "class" : "abs(y)");
    }
    calls[count] = nullptr;
    return calls;
}

const char *const OTHER_CALLS[] = {
    "SELECT * FROM cv_columns('SELECT *, rowid id, ''1,20'' || g spelled FROM t', 'y')",
    "SELECT f.* FROM t LEFT JOIN cv_folds('t', 'y', 'g', '{\"key\":\"day\"}') f ON row_id = day",
    "SELECT s.* FROM fit, cv_scores(scores) s",
    "SELECT c.* FROM fit, model_coef(ridge) c",
    "SELECT p.* FROM fit, model_predict(svr, 't', '{\"key\":\"c\",\"where\":\"g\"}') p",
    "SELECT p.* FROM fit, model_predict(ridge, 'SELECT NULL x, ''É'' c') p",
    "SELECT * FROM kfold_where('spelled', '{\"where\":\"open > 2\"}')",
    "SELECT model_predict_row(logistic, '{\"x\":0.30000000000000004}'), model_sql(ridge) FROM fit",
    "SELECT mse(y, x), rmse(y, x), mae(y, x), r2(y, x), log_loss(w - 1, g / 4.0), auc(w - 1, x) "
    "FROM t",
    "SELECT grid_log(1, 10, 12), grid_linear('0', 1, 3), kfold_version()",
    "SELECT kfold_split_words('{\"k\":2,\"group\":\"g\",\"repeats\":2}', 1, 2, 6), "
    "kfold_has_coefficients(ridge), kfold_warnings('mse', 0, 0, 1, 1, NULL, 0, 'g', ridge) FROM "
    "fit",
    "SELECT model_sql(trees), model_sql(class_trees), model_sql(multinomial), model_sql(poisson) "
    "FROM more_fits",
    "SELECT p.*, probabilities FROM more_fits, model_predict(class_trees, 'SELECT NULL x, ''new'' "
    "c', '{\"positive\":1}') p",
    "SELECT c.*, model_predict_row(poisson, '{\"x\":1,\"w\":2}') FROM more_fits, "
    "model_coef(multinomial) c",
    "SELECT model_sql(ensemble), model_sql(ensemble, 'spark') FROM more_fits",
    "SELECT predicted_low FROM fit, model_predict(ridge, 'v', '{\"interval\":0.5}')",
    nullptr,
};

const char *const INVALID_CALLS[] = {
    "SELECT * FROM cv_ridge('t')",
    "SELECT * FROM cv_ridge('main.tt', 'y')",
    "SELECT * FROM cv_ridge('v', 'ln(yy)')",
    "SELECT * FROM cv_ridge('v', 'y', '{\"k\":2')",
    "SELECT * FROM cv_ridge('SELECT y, iif(g, g, ''few'') g FROM t', 'y', NULL, NULL, "
    "'{\"missing\":\"error\"}')",
    "SELECT * FROM cv_logistic('SELECT g, g band, x FROM t', 'g', 'band')",
    "SELECT * FROM cv_poisson('v', 'y')",
    "SELECT * FROM cv_compare('t', 'class', 2, NULL, '{\"kernel\":\"rbf\"}')",
    "SELECT * FROM cv_poisson('t', 'w', 2, 1, '{\"exposure\":\"g\"}')",
    "SELECT model_sql(json_set(trees, '$.trees[1]', json('[[0,1,0,0],1]'))) FROM more_fits",
    "SELECT model_predict_row(logistic, '{\"x\":\"much\"}') FROM fit",
    "SELECT mse(c, x) FROM t",
    "SELECT * FROM regress('SELECT y, x, c FROM t LIMIT 3 OFFSET 3', 'y')",
    "UPDATE t SET x = (SELECT avg(predicted) FROM fit, model_predict(ridge, 'v', '{\"where\":\"c "
    "IN (SELECT c FROM v)\"}'))",
    nullptr,
};
