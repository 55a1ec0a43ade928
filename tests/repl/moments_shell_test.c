/* A moments table in the kfold shell: through a file and back, and in summaries and plots. */
#include "support/repl.h"

#define MOMENTS "tests/fixtures/moments1/moments.csv"
#define ROWS "tests/fixtures/moments1/rows.csv"
#define AGGREGATED "cv_lasso('moments', 'y')"
#define LOCAL "cv_lasso('rows', 'y', 'fold', NULL, '{\"weights\":\"w\"}')"

/* What a command shows after its title, which names the source. */
static const char *get_output(const char *file, const char *command) {
    const char *database = get_scratch_path(strrchr(file, '/') + 1), *output;
    database = format("%s.db", database);
    (void)kfold(database, format(".import %s --replace", file));
    output = kfold(database, command);
    return strchr(output, '\n');
}

static void test_summaries_and_plots_match_row_source(void **state) {
    static const char *const commands[] = {".summary", ".plot cv", ".plot path"};
    for (size_t i = 0; i < LENGTH(commands); i++) {
        const char *expected = get_output(ROWS, format("%s " LOCAL, commands[i]));
        assert_true(strlen(expected) > 200);
        assert_string_equal(get_output(MOMENTS, format("%s " AGGREGATED, commands[i])), expected);
    }
    const char *comparison = kfold(MOMENTS, ".summary cv_compare('moments', 'y')");
    assert_contains(comparison, "17 used");
    assert_contains(comparison, "2 folds, from the column fold");
    assert_contains(kfold_fails(MOMENTS, ".plot fit " AGGREGATED), "is a moments table");
}

/* The same shard twice doubles every weight, which changes no fit. */
static void test_imports_appended_or_concatenated_shards(void **state) {
    const char *text = read_file(MOMENTS);
    const char *joined = write_file("moments.csv", format("%s%s", text, text));
    const char *sql = "SELECT 'found ' || round(mse, 8) || ' in ' || (n * %d) "
                      "FROM cv_ridge('moments', 'y', NULL, 1)";
    const char *expected = strstr(kfold(MOMENTS, ".mode list", format(sql, 2)), "\nfound ");
    assert_non_null(expected);
    assert_contains(kfold(joined, ".mode list", format(sql, 1)), expected);
    assert_contains(kfold(MOMENTS, ".import " MOMENTS " --append", ".mode list", format(sql, 1)),
                    expected);
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_summaries_and_plots_match_row_source),
        SQL_TEST(test_imports_appended_or_concatenated_shards),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
