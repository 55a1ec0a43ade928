/* Arguments, scripts, output modes and the session commands. */
#include <unistd.h>

#include "support/repl.h"

static const char *run_script(const char *text, bool succeeds) {
    return run_repl((const char *[]){REPL, ":memory:", nullptr}, text, succeeds);
}

static void test_parses_command_line(void **state) {
    assert_contains(kfold("--help"), "Usage: kfold [DATABASE | FILE.csv] [COMMAND...]");
    assert_contains(kfold("--version"), query("SELECT kfold_version()"));
    assert_string_equal(
        skip_import_report(kfold("data/seals.csv", ".mode csv", "SELECT count(*) n FROM seals",
                                 ".quit", "nonsense")),
        "n\n30\n");
    assert_string_equal(kfold(".mode csv", "SELECT 1 a; SELECT 2 b"), "a\n1\nb\n2\n");
    assert_contains(kfold(write_file("My data.TSV", "a\tb\n1\t2\n"), ".tables"), "\nMy data\n");
}

static void test_script_stops_at_first_error(void **state) {
    assert_string_equal(run_script("-- first\n/* a\n.comment; */\n.mode csv\nSELECT\n';\n.x' a; -- "
                                   "one\n.headers off\nSELECT 2",
                                   true),
                        "a\n\";\n.x\"\n2\n");
    assert_string_equal(run_script(".mode csv\nSELECT 1 a;\n\nSELECT\nnope;\nSELECT 3;\n", false),
                        "a\n1\nError: standard input, near line 4: no such column: nope\n");
    assert_contains(run_script(".sumary\n", false), "did you mean \"summary\"?");
    assert_contains(run_script(".timer\n", false), "the usage is .timer on|off");
    const char *loop = write_file("loop.sql", format(".read %s\n", get_scratch_path("loop.sql")));
    assert_contains(kfold_fails(":memory:", format(".read %s", loop)), "reads itself");
}

static void test_does_not_create_mistyped_file(void **state) {
    assert_contains(kfold_fails("data/seals.csv", "data/seals.csv"), "pass \".import FILE\"");
    assert_string_equal(kfold(":memory:", ".load build/ext/kfold"), "");
    assert_contains(kfold_fails(":memory:", ".load other"), "no other extension");
    assert_contains(kfold_fails(get_scratch_path("typo.cvs"), "SELECT 1"), "No such file");
    assert_int_equal(access(get_scratch_path("typo.cvs"), F_OK), -1);
}

static void test_statements_end_only_outside_quotes_and_comments(void **state) {
    assert_string_equal(
        run_script(".mode csv\nSELECT 1 [it's], 2 \"--\" /* ' **/; /*/ ;\n*/\n"
                   "CREATE TABLE t(a); CREATE TRIGGER r INSERT ON t BEGIN\nSELECT 1;\n"
                   "END; -- it's\n.headers off\nSELECT 'a'';\n';\n.trace",
                   false),
        format("it's,'--\n1,2\n\"a';\n\"\nError: standard input, near line 10: %s",
               kfold_fails(":memory:", ".trace") + strlen("Error: ")));
    const char *lines =
        query("SELECT replace(printf('%%.*c', 300000, '#'), '#', 'a;' || char(10))");
    assert_contains(run_script(format("SELECT length('%s');\n", lines), true), "900000");
}

static void test_bare_table_name_prints_hint(void **state) {
    assert_contains(kfold_fails("data/seals.csv", "SELECT * FROM cv_ridge(seals, 'age')"),
                    "single quotes, as in 'seals'");
    assert_contains(kfold_fails("data/seals.csv", ".summary cv_ridge('seals', age)"),
                    "single quotes, as in 'age'");
    assert_null(strstr(kfold_fails("data/seals.csv", "SELECT nope FROM cv_ridge('seals', 'age')"),
                       "quotes"));
}

static void test_box_mode_aligns_numbers_and_wide_characters(void **state) {
    assert_string_equal(
        kfold(":memory:", "SELECT column1 x, column2 far, column3 name FROM (VALUES (1 / 3.0, "
                          "1e-9, '日本'), (-20, 12.5, NULL), (NULL, 300, 'e' || char(769, 27)))"),
        "┌────────────┬─────────┬───────┐\n"
        "│          x │     far │ name  │\n"
        "├────────────┼─────────┼───────┤\n"
        "│   0.333333 │   1e-09 │ 日本  │\n"
        "│ -20        │  12.5   │       │\n"
        "│            │ 300     │ e\xcc\x81\\x1b │\n"
        "└────────────┴─────────┴───────┘\n");
}

#define AWKWARD                                                                                    \
    "SELECT 0.1 + 0.2 \"=a\", 2.0 b, NULL c, '' d, '=1+1' e, '-5' f, '<b>|\"*' g, x'00ff' h"

static void test_every_mode_escapes_text(void **state) {
    assert_string_equal(
        kfold(".mode csv", AWKWARD),
        "'=a,b,c,d,e,f,g,h\n0.30000000000000004,2.0,,\"\",'=1+1,-5,\"<b>|\"\"*\",x'00ff'\n");
    assert_string_equal(kfold(".mode json", AWKWARD),
                        "[{\"=a\":0.30000000000000004,\"b\":2.0,\"c\":null,\"d\":\"\",\"e\":\"=1+"
                        "1\",\"f\":\"-5\",\"g\":\"<b>|\\\"*\",\"h\":\"x'00ff'\"}]\n");
    assert_contains(
        kfold(".mode markdown", AWKWARD),
        "|----:|--:|---|---|------|----|--------|---------|\n| 0.3 | 2 |   |   | =1+1 | "
        "-5 | &lt;b&gt;\\|\"\\* |");
}

static void test_long_result_is_single_document(void **state) {
    const char *rows = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 2000) "
                       "SELECT * FROM n";
    assert_rows("2000|2001000", "SELECT count(*), sum(value ->> 'i') FROM json_each(%Q)",
                kfold(".mode json", rows));
    assert_null(strchr(kfold(".mode csv", rows) + 1, 'i'));
    assert_string_equal(kfold(".mode json", "SELECT 1 WHERE 0"), "[]\n");
}

static void test_handles_file_and_database_commands(void **state) {
    const char *file = get_scratch_path("a b.db"), *results = get_scratch_path("out.csv");
    kfold("data/seals.csv", format(".save '%s'", file));
    assert_string_equal(kfold(":memory:", format(".open \"%s\" --readonly", file), ".tables",
                              ".mode csv", format(".output %s", results), "PRAGMA page_size",
                              ".output", ".schema se%"),
                        "seals\nCREATE TABLE \"seals\"(\"age\" INTEGER, \"weight\" REAL, \"heart\" "
                        "REAL, \"liver\" REAL, \"stomach\" REAL, \"kidney\" INTEGER);\n");
    assert_string_equal(read_file(results), "page_size\n65536\n");
    assert_contains(kfold_fails(":memory:", format(".output '%s'", file)), "is a database");
    assert_contains(kfold_fails("data/seals.csv", format(".save %s", results)), "not a database");
    assert_string_equal(read_file(results), "page_size\n65536\n");
    assert_contains(kfold_fails(":memory:", ".open data/seals.csv"), ".import");
    assert_contains(kfold_fails(":memory:", ".output /dev/full", "SELECT 1"), "No space left");
    assert_contains(kfold(".timer on", "SELECT 1"), "Run Time: real 0.");
}

/* .help lists every function that kfold adds, and each topic's example runs. */
/* The functions that only the shell itself calls have no help. */
static void test_runs_every_help_example(void **state) {
    char *index = (char *)kfold(".help"), *rest = nullptr;
    char *functions =
        (char *)query("SELECT name FROM pragma_module_list WHERE name GLOB 'cv_*' OR name GLOB "
                      "'model_*' UNION SELECT name FROM "
                      "pragma_function_list WHERE NOT builtin AND flags & %d AND flags & %d "
                      "AND name NOT GLOB 'fts5*' AND name NOT GLOB 'geopoly*' "
                      "AND (name NOT GLOB 'kfold_*' OR name = 'kfold_version')",
                      SQLITE_INNOCUOUS, SQLITE_DETERMINISTIC);
    for (char *name = strtok_r(functions, "\n", &rest); name;
         name = strtok_r(nullptr, "\n", &rest)) {
        assert_contains(index, format("\n  %s ", name));
    }
    link_data_into_scratch();
    write_file("script.sql", "SELECT 1;");
    for (char *line = strtok_r(index, "\n", &rest); line; line = strtok_r(nullptr, "\n", &rest)) {
        if (*line == ' ') {
            const char *topic = kfold(format(".help %.*s", (int)strcspn(line + 2, " "), line + 2));
            run_repl((const char *[]){"env", "-C", get_scratch_path(""), REPL, "data/seals.csv",
                                      strstr(topic, "Example:\n") + 9, nullptr},
                     nullptr, true);
        }
    }
}

static void test_generate_series_matches_sqlite3_shell(void **state) {
    const char *queries =
        ".mode list\n.headers off\n"
        "SELECT value FROM generate_series(1, 4);"
        "SELECT value, start, stop, step FROM generate_series(-5, 6, 4);"
        "SELECT value FROM generate_series(7) LIMIT 2;"
        "SELECT value FROM generate_series('2', 4.9, 0);"
        "SELECT count(*) FROM generate_series(3, 2);"
        "SELECT count(*) FROM generate_series(1, NULL);"
        "SELECT value FROM generate_series WHERE start = 2 AND stop = 5 ORDER BY 1 DESC;"
        "SELECT a.value, b.value FROM generate_series(1, a.value) b, generate_series(1, 3) a "
        "ORDER BY 1, 2;"
        "CREATE VIEW v AS SELECT sum(value) FROM generate_series(1, 100); SELECT * FROM v;";
    assert_string_equal(run_script(queries, true), run_in_shell(queries));
}

/* Versions of the stock shell differ in these. */
static void test_generate_series_descends_and_stops_at_max_integer(void **state) {
    assert_string_equal(
        run_script(
            ".mode list\n.headers off\nSELECT value FROM generate_series(10, 2, -3);"
            "SELECT count(*) FROM generate_series(9223372036854775806, 9223372036854775807);",
            true),
        "10\n7\n4\n2\n");
    assert_contains(kfold_fails("SELECT * FROM generate_series"), "needs a start");
}

static void test_print_writes_line_as_text(void **state) {
    assert_string_equal(run_script(".print it's --all (here\n.print\n.print \x1b[2J\n", true),
                        "it's --all (here\n\n\\x1b[2J\n");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_generate_series_matches_sqlite3_shell),
        SQL_TEST(test_generate_series_descends_and_stops_at_max_integer),
        SQL_TEST(test_print_writes_line_as_text),
        SQL_TEST(test_parses_command_line),
        SQL_TEST(test_script_stops_at_first_error),
        SQL_TEST(test_does_not_create_mistyped_file),
        SQL_TEST(test_statements_end_only_outside_quotes_and_comments),
        SQL_TEST(test_bare_table_name_prints_hint),
        SQL_TEST(test_box_mode_aligns_numbers_and_wide_characters),
        SQL_TEST(test_every_mode_escapes_text),
        SQL_TEST(test_long_result_is_single_document),
        SQL_TEST(test_handles_file_and_database_commands),
        SQL_TEST(test_runs_every_help_example),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
