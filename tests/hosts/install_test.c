/* What `cmake --install` puts under a prefix works away from the source and build trees. */
#include "support/test.h"

static const char *run_in_scratch(const char *command) {
    const char *arguments[] = {"env", "-C", get_scratch_path(""), "sh", "-ec", command, nullptr};
    int status;
    const char *output = run_program(arguments, nullptr, &status);
    if (status != 0) {
        fail_msg("status %d from %s:\n%.900s", status, command, output);
    }
    return output;
}

/* Naming the one component spares install_manifest.txt, which may record a real installation. */
static void install() {
    run_in_scratch(format("DESTDIR= cmake --install '%s' --component Unspecified --prefix prefix\n"
                          "cp prefix/share/doc/kfold/data/seals.csv .",
                          replace_all(EXTENSION, "/ext/kfold.so", "")));
}

static void test_installed_tree_runs_seals_search(void **state) {
    install();
    const char *search = "\"SELECT round(mse, 2) FROM cv_ridge('seals', 'age', 10, "
                         "grid_log(1e10, 1e-2, 100)) WHERE best\"";
    assert_contains(run_in_scratch(format("prefix/bin/kfold seals.csv %s", search)), "286.19");
    assert_string_equal(
        run_in_scratch(format("LD_LIBRARY_PATH=$(find prefix -name kfold.so -printf %%h) "
                              "sqlite3 -init /dev/null :memory: '.load kfold' "
                              "'.import --csv seals.csv seals' %s",
                              search)),
        "286.19\n");
}

static void test_installs_manual(void **state) {
    install();
    assert_contains(read_file(get_scratch_path("prefix/share/man/man1/kfold.1")),
                    query("SELECT 'kfold ' || kfold_version()"));
    assert_string_equal(
        read_file(get_scratch_path("prefix/share/doc/kfold/docs/sql.md")),
        replace_all(read_file("docs/sql.md"), ".load build/ext/kfold", ".load kfold"));
}

static void test_runs_installed_recipes(void **state) {
    install();
    assert_contains(
        run_in_scratch("export LD_LIBRARY_PATH=$(find $PWD -name kfold.so -printf %h)\n"
                       "cp -r prefix/share/doc/kfold/sql prefix/share/doc/kfold/data .\n"
                       "for recipe in sql/*; do sqlite3 -init /dev/null -bail <$recipe; done"),
        "286.188918178");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_installed_tree_runs_seals_search),
        SQL_TEST(test_installs_manual),
        SQL_TEST(test_runs_installed_recipes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
