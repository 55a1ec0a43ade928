/* The recipes in sql/, in the stock shell and in kfold's. */
#include <glob.h>

#include "support/repl.h"

typedef struct {
    const char *name;
    const char *shows; /* from the reference values, or from counting */
    const char *check; /* a condition on what the recipe leaves behind */
} Recipe;

static const Recipe RECIPES[] = {
    {"seals", "24.7707635599171 │ 286.188918178", "1"},
    {"study", "24.771 │ 14.834", "(SELECT count(*) = 100 FROM search)"},
    {"coefficient_path", "│ 0.01 ", "1"},
    {"log_target", "│ 30 │",
     "(SELECT max(abs(exp(observed) - age)) < 1e-9 FROM fit, cv_predict(model, 'seals') JOIN seals "
     "ON seals.rowid = row_id)"},
    {"model_per_group", "large │ 15",
     "(SELECT count(DISTINCT model) = 2 AND sum(n) = 30 FROM fits)"},
    {"compare_features", "│ 10 ", "(SELECT count(DISTINCT rmse) = 20 FROM by_fold)"},
    {"train_and_test", "│ 6 │", "1"},
    /* The irregular part, 5 sin(i * i), has an SD of 5 / sqrt(2). */
    {"forecast", "2024-09-01 │ 2024-12-30", "(SELECT abs(rmse - 3.54) < 0.2 FROM search)"},
    {"scoring_view", "│ 31 ",
     "(SELECT max(abs(predicted - predicted_age)) < 1e-9 FROM cv_ridge('seals', 'age', 10, "
     "24.7707635599171) s, "
     "model_predict(s.model, 'seals') JOIN scored ON seal = row_id)"},
};

static const char *build_checked_script(const Recipe *recipe) {
    const char *script = replace_all(read_file(format("sql/%s.sql", recipe->name)),
                                     "build/scoring_view.sql", get_scratch_path("view.sql"));
    return format("%s\nSELECT 'check ' || (%s);", script, recipe->check);
}

static void test_runs_recipes_in_sqlite3_shell(void **state) {
    glob_t files;
    assert_int_equal(glob("sql/*.sql", 0, nullptr, &files), 0);
    assert_int_equal(files.gl_pathc, LENGTH(RECIPES));
    globfree(&files);
    for (const Recipe *recipe = RECIPES; recipe < RECIPES + LENGTH(RECIPES); recipe++) {
        const char *output = run_in_shell(build_checked_script(recipe));
        assert_contains(output, recipe->shows);
        assert_contains(output, "check 1");
    }
}

/* kfold's shell rounds what it shows, so only the checks apply. */
static void test_runs_recipes_in_kfold_shell(void **state) {
    for (const Recipe *recipe = RECIPES; recipe < RECIPES + LENGTH(RECIPES); recipe++) {
        assert_contains(
            run_repl((const char *[]){REPL, nullptr}, build_checked_script(recipe), true),
            "check 1");
    }
}

int main() {
    const struct CMUnitTest tests[] = {SQL_TEST(test_runs_recipes_in_sqlite3_shell),
                                       SQL_TEST(test_runs_recipes_in_kfold_shell)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
