/* Boosted trees against a plain exhaustive search, and what a fold's trees may depend on. */
#include "support/noise.h"
#include "support/test.h"

enum { SEEDS = 30, MAX_ROW_COUNT = 900, NUMBERS = 3, CATEGORY = NUMBERS, FEATURES };
constexpr int MAX_LEVEL_COUNT = 8;
constexpr int MAX_VALUES = 255;
constexpr int MAX_CLASS_COUNT = 5;

typedef enum { SQUARED, POISSON, TWO_CLASSES, MANY_CLASSES } Loss;

/* A category's value is its level, and level 0 is stored as NULL. A missing number is NaN. */
typedef struct {
    Loss loss;
    int rows, outputs, trees, depth, min_rows;
    double rate, l2;
    double x[MAX_ROW_COUNT][FEATURES], y[MAX_ROW_COUNT], w[MAX_ROW_COUNT];
    bool is_weighted, trains[MAX_ROW_COUNT];
} Case;

static Case now;
static double gradients[MAX_ROW_COUNT][MAX_CLASS_COUNT], curvatures[MAX_ROW_COUNT][MAX_CLASS_COUNT];
static double scores[MAX_ROW_COUNT][MAX_CLASS_COUNT];

static double draw_target(const double *x, Noise *noise) {
    double signal = (isnan(x[0]) ? 1 : sin(x[0])) + (x[1] > 2 ? cos(x[CATEGORY]) : 0) +
                    (x[2] > 20 ? 0.7 : 0) + 0.6 * noise_normal(noise);
    return now.loss == SQUARED       ? 100 + 10 * signal
           : now.loss == POISSON     ? fmax(0, exp(signal) - 0.5)
           : now.loss == TWO_CLASSES ? signal > 0.6
                                     : fmod(floor(1.5 * fabs(signal + 1)), now.outputs);
}

static const char *sql_number(double value) {
    return isnan(value) ? "NULL" : format("%!.20g", value);
}

static void draw_rows(Noise *noise) {
    int first_level = noise_between(noise, 0, 1), levels = noise_between(noise, 3, MAX_LEVEL_COUNT);
    const int values[NUMBERS] = {12, 5, now.rows > 500 ? MAX_VALUES : 40};
    double missing_rate = noise_uniform(noise) < 0.6 ? 0.15 : 0;
    query("DROP TABLE IF EXISTS t; CREATE TABLE t(y, a, b, c, level, w, is_test)");
    for (int i = 0; i < now.rows; i++) {
        double *x = now.x[i];
        for (int j = 0; j < NUMBERS; j++) {
            x[j] = noise_between(noise, 1, values[j]);
            x[j] = j != 1 && noise_uniform(noise) < missing_rate ? NAN : x[j];
        }
        x[CATEGORY] = noise_between(noise, first_level, levels - 1);
        now.y[i] = i < 2 * now.outputs && now.outputs > 1 ? i % now.outputs : draw_target(x, noise);
        now.w[i] = now.is_weighted ? exp(noise_normal(noise) / 2) : 1;
        now.trains[i] = i % 4 != 3 || i < 2 * now.outputs;
        query("INSERT INTO t VALUES (%s, %s, %s, %s, nullif('v%d', 'v0'), %s, %d)",
              sql_number(now.y[i]), sql_number(x[0]), sql_number(x[1]), sql_number(x[2]),
              (int)x[CATEGORY], sql_number(now.w[i]), !now.trains[i]);
    }
}

/* Without weights, rows of one class share their derivatives, so different splits tie exactly
 * unless the leaves are large. Which of those is taken is not specified. */
static void draw_case(Loss loss, uint64_t seed) {
    Noise noise = {4 * seed + loss};
    now.loss = loss;
    now.rows = seed % 10 == 0 ? MAX_ROW_COUNT : noise_between(&noise, 120, 300);
    now.outputs = loss == MANY_CLASSES ? noise_between(&noise, 3, MAX_CLASS_COUNT) : 1;
    now.is_weighted = seed % 3 > 0;
    now.trees = noise_between(&noise, 1, 6);
    now.depth = noise_between(&noise, 1, 5);
    now.min_rows = noise_between(&noise, 1, 15);
    now.rate = (const double[]){0.1, 0.5, 1}[noise_between(&noise, 0, 2)];
    now.l2 = (const double[]){0, 1, 8}[noise_between(&noise, 0, 2)];
    draw_rows(&noise);
}

typedef struct {
    double rows, gradient, curvature;
} Sums;

/* The rows that have reached a node, held-out ones too. */
typedef struct {
    int output, count, rows[MAX_ROW_COUNT];
} Node;

typedef struct {
    int feature;
    double threshold, gain;
    bool missing_goes_left, level_goes_left[MAX_LEVEL_COUNT];
} Split;

static bool goes_left(const Split *split, int row) {
    double value = now.x[row][split->feature];
    return split->feature == CATEGORY ? split->level_goes_left[(int)value]
           : isnan(value)             ? split->missing_goes_left
                                      : value <= split->threshold;
}

/* Of the training rows that go left, or of all of them if there is no split. */
static Sums compute_sums(const Node *node, const Split *split) {
    Sums sums = {};
    for (int i = 0; i < node->count; i++) {
        int row = node->rows[i];
        if (now.trains[row] && (!split || goes_left(split, row))) {
            sums.rows++;
            sums.gradient += gradients[row][node->output];
            sums.curvature += curvatures[row][node->output];
        }
    }
    return sums;
}

static double compute_score(double gradient, double curvature) {
    return gradient * gradient / (curvature + now.l2);
}

/* `knows_missing` says whether any training row of the node lacks the feature. If none does, a
 * missing value goes with most rows, and so does a level that the node lacks. */
static void try_split(const Node *node, Split split, const bool *has_level, bool knows_missing,
                      Split *best) {
    Sums all = compute_sums(node, nullptr), left = compute_sums(node, &split);
    if (left.rows < now.min_rows || all.rows - left.rows < now.min_rows) {
        return;
    }
    split.gain = compute_score(left.gradient, left.curvature) +
                 compute_score(all.gradient - left.gradient, all.curvature - left.curvature) -
                 compute_score(all.gradient, all.curvature);
    split.missing_goes_left = knows_missing ? split.missing_goes_left : 2 * left.rows >= all.rows;
    for (int level = 0; has_level && level < MAX_LEVEL_COUNT; level++) {
        split.level_goes_left[level] |= !has_level[level] && split.missing_goes_left;
    }
    if (split.gain > best->gain + 1e-10) {
        *best = split;
    }
}

static void search_number(const Node *node, int feature, Split *best) {
    bool has_value[1 + MAX_VALUES] = {}; /* 0 is for missing */
    for (int i = 0; i < node->count; i++) {
        double value = now.x[node->rows[i]][feature];
        has_value[isnan(value) ? 0 : (int)value] |= now.trains[node->rows[i]];
    }
    for (int is_left = 1; is_left >= !has_value[0]; is_left--) {
        double below = -INFINITY;
        for (int value = 1; value <= MAX_VALUES; value++) {
            if (has_value[value]) {
                Split split = {feature, (below + value) / 2, .missing_goes_left = is_left};
                try_split(node, split, nullptr, has_value[0], best);
                below = value;
            }
        }
    }
}

static void search_category(const Node *node, Split *best) {
    Sums all = compute_sums(node, nullptr);
    double keys[MAX_LEVEL_COUNT];
    bool has_level[MAX_LEVEL_COUNT];
    for (int level = 0; level < MAX_LEVEL_COUNT; level++) {
        Split single_level = {.feature = CATEGORY};
        single_level.level_goes_left[level] = true;
        Sums level_sums = compute_sums(node, &single_level);
        has_level[level] = level_sums.rows > 0;
        keys[level] = (level_sums.gradient - level_sums.curvature * all.gradient / all.curvature) /
                      (level_sums.curvature + 10 * all.curvature / all.rows + now.l2);
    }
    Split split = {.feature = CATEGORY};
    for (int taken = 0; taken < MAX_LEVEL_COUNT; taken++) {
        int next = -1;
        for (int level = 0; level < MAX_LEVEL_COUNT; level++) {
            bool is_free = has_level[level] && !split.level_goes_left[level];
            next = is_free && (next < 0 || keys[level] < keys[next] - 1e-10) ? level : next;
        }
        if (next >= 0) {
            split.level_goes_left[next] = true;
            split.missing_goes_left = split.level_goes_left[0];
            try_split(node, split, has_level, has_level[0], best);
        }
    }
}

static void grow(const Node *node, int depth) {
    Split best = {};
    if (depth < now.depth) {
        for (int feature = 0; feature < NUMBERS; feature++) {
            search_number(node, feature, &best);
        }
        search_category(node, &best);
    }
    if (best.gain == 0) {
        Sums sums = compute_sums(node, nullptr);
        double ratio = sums.gradient / (sums.curvature + now.l2);
        ratio = now.loss == SQUARED ? ratio : fmax(-5, fmin(5, ratio));
        for (int i = 0; i < node->count; i++) {
            scores[node->rows[i]][node->output] -= now.rate * ratio;
        }
        return;
    }
    for (int is_left = 0; is_left < 2; is_left++) {
        Node child = {.output = node->output};
        for (int i = 0; i < node->count; i++) {
            child.rows[child.count] = node->rows[i];
            child.count += goes_left(&best, node->rows[i]) == is_left;
        }
        grow(&child, depth + 1);
    }
}

static double get_target(int row, int output) {
    return now.loss == MANY_CLASSES ? now.y[row] == output : now.y[row];
}

static double get_prediction(int row, int output) {
    double score = scores[row][output], total = 0;
    for (int other = 0; other < now.outputs; other++) {
        total += exp(scores[row][other] - score);
    }
    return now.loss == SQUARED       ? score
           : now.loss == POISSON     ? exp(score)
           : now.loss == TWO_CLASSES ? 1 / (1 + exp(-score))
                                     : 1 / total;
}

static void start_at_best_constant(double total_weight) {
    for (int output = 0; output < now.outputs; output++) {
        double mean = 0;
        for (int i = 0; i < now.rows; i++) {
            mean += now.trains[i] * now.w[i] * get_target(i, output) / total_weight;
        }
        for (int i = 0; i < now.rows; i++) {
            scores[i][output] = now.loss == SQUARED       ? mean
                                : now.loss == TWO_CLASSES ? log(mean / (1 - mean))
                                                          : log(mean);
        }
    }
}

static void boost() {
    Node root = {.count = now.rows};
    double total_weight = 0, training_rows = 0;
    for (int i = 0; i < now.rows; i++) {
        root.rows[i] = i;
        total_weight += now.trains[i] * now.w[i];
        training_rows += now.trains[i];
    }
    start_at_best_constant(total_weight);
    for (int round = 0; round < now.trees; round++) {
        for (int i = 0; i < now.rows; i++) {
            for (int output = 0; output < now.outputs; output++) {
                double weight = now.w[i] * training_rows / total_weight;
                double p = get_prediction(i, output);
                gradients[i][output] = weight * (p - get_target(i, output));
                curvatures[i][output] = weight * (now.loss == SQUARED   ? 1
                                                  : now.loss == POISSON ? p
                                                                        : p * (1 - p));
            }
        }
        for (root.output = 0; root.output < now.outputs; root.output++) {
            grow(&root, 0);
        }
    }
}

/* The search of the case's one point, named s. */
static const char *format_search(const char *source, const char *folds, const char *fractions) {
    return format("cv_%s(%Q, 'y', %Q, '{\"trees\":%d,\"depth\":%d,\"min_rows\":%d,\"rate\":%g,"
                  "\"l2\":%g%s}', '{\"features\":[\"a\",\"b\",\"c\",\"level\"]%s%s}') s",
                  now.loss >= TWO_CLASSES ? "boost_classifier" : "boost", source, folds, now.trees,
                  now.depth, now.min_rows, now.rate, now.l2, fractions,
                  now.is_weighted ? ",\"weights\":\"w\"" : "",
                  now.loss == POISSON ? ",\"loss\":\"poisson\"" : "");
}

static const char NO_DRAWS[] = ",\"row_share\":1,\"column_share\":1";
static const char HOLDOUT[] = "{\"column\":\"is_test\",\"test_value\":1}";

/* Each row's prediction for each output, from a call of cv_predict or model_predict. */
static const char *predictions(const char *search, const char *call, const char *condition) {
    return format(now.outputs > 1 ? "SELECT value predicted FROM %s, %s, json_each(probabilities) "
                                    "WHERE %s ORDER BY row_id, key"
                                  : "SELECT predicted FROM %s, %s WHERE %s ORDER BY row_id",
                  search, call, condition);
}

static void assert_predicts(const char *sql, bool of_training_rows, uint64_t seed) {
    char *next = (char *)query("%s", sql);
    for (int i = 0; i < now.rows; i++) {
        for (int output = 0; now.trains[i] == of_training_rows && output < now.outputs; output++) {
            double actual = strtod(next, &next), expected = get_prediction(i, output);
            if (!(fabs(actual - expected) <= 1e-9 * fmax(1, fabs(expected)))) {
                fail_msg("seed %d, row %d: %.17g is not %.17g\n  in: %s", (int)seed, i + 1, actual,
                         expected, sql);
            }
        }
    }
    assert_string_equal(next, "");
}

static void check_against_exhaustive_search(Loss loss) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        draw_case(loss, seed);
        boost();
        assert_predicts(
            predictions(format_search("t", HOLDOUT, NO_DRAWS), "cv_predict(s.model, 't')", "1"),
            false, seed);
        memset(now.trains, true, sizeof now.trains);
        boost();
        assert_predicts(
            predictions(format_search("t", HOLDOUT, NO_DRAWS), "model_predict(s.model, 't')", "1"),
            true, seed);
    }
}

static void test_squared_loss_matches_reference(void **state) {
    check_against_exhaustive_search(SQUARED);
}

static void test_poisson_loss_matches_reference(void **state) {
    check_against_exhaustive_search(POISSON);
}

static void test_binary_loss_matches_reference(void **state) {
    check_against_exhaustive_search(TWO_CLASSES);
}

static void test_multiclass_loss_matches_reference(void **state) {
    check_against_exhaustive_search(MANY_CLASSES);
}

/* Every other case has more distinct values than bins, and two in three draw rows and columns. */
static const char *draw_varied_case(uint64_t seed) {
    draw_case((Loss)(seed / 2 % 4), seed);
    create_counter(3);
    if (seed % 2) {
        query("INSERT INTO t SELECT t.* FROM t, n; UPDATE t SET a = a + noise(), c = c * noise()");
    }
    return seed % 3 ? ",\"row_share\":0.6,\"column_share\":0.5" : NO_DRAWS;
}

/* Half the held-out rows are changed, and the others show what the trees are. */
static void test_trees_are_independent_of_held_out_rows(void **state) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const char *fractions = draw_varied_case(seed);
        const char *sql = predictions(format_search("t", HOLDOUT, fractions),
                                      "cv_predict(s.model, 't')", "row_id % 8 <> 0");
        const char *before = query("%s", sql);
        query(
            "UPDATE t SET y = %s, a = iif(rowid %% 3, 1e3 * noise(), NULL), b = b + 0.25, c = -c, "
            "level = 'v1', w = 50 * w WHERE is_test AND rowid %% 8 = 0",
            now.loss >= TWO_CLASSES ? "0" : "1e4 + y");
        assert_true(*before);
        assert_rows(before, "%s", sql);
    }
}

static void test_fold_fit_matches_fit_on_training_rows(void **state) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const char *fractions = draw_varied_case(seed);
        query("DROP TABLE IF EXISTS f; CREATE TABLE f AS SELECT row_id id FROM %s, "
              "cv_predict(s.model, 't') WHERE fold = 2",
              format_search("t", "3", fractions));
        assert_matches(
            predictions(format_search("t", "3", fractions), "cv_predict(s.model, 't')", "fold = 2"),
            predictions(format_search("SELECT * FROM t WHERE rowid NOT IN f", "3", fractions),
                        "model_predict(s.model, 't')", "row_id IN f"),
            1e-12);
    }
}

int main() {
    const struct CMUnitTest tests[] = {SQL_TEST(test_squared_loss_matches_reference),
                                       SQL_TEST(test_poisson_loss_matches_reference),
                                       SQL_TEST(test_binary_loss_matches_reference),
                                       SQL_TEST(test_multiclass_loss_matches_reference),
                                       SQL_TEST(test_trees_are_independent_of_held_out_rows),
                                       SQL_TEST(test_fold_fit_matches_fit_on_training_rows)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
