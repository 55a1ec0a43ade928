/* The manual names all that the product offers. The lists come from the product: from SQLite's
 * catalogue, and from the advice that an unknown name gets. */
#include <ctype.h>

#include "learn/learner.h"
#include "support/repl.h"

/* So far from every name that the advice lists them all, and suggests none. */
#define UNKNOWN "zzzzzzzzzzzzzzzzzzzzzzzz"

static int undocumented;

static bool is_in_name(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '-';
}

/* Whether the name stands whole in a span or block of code, so that prose cannot pass for it. */
static bool has_as_code(const char *text, const char *name) {
    bool is_code = false;
    size_t length = strlen(name);
    for (const char *at = text; *at; at++) {
        is_code ^= *at == '`';
        if (is_code && strncmp(at, name, length) == 0 && !is_in_name(at[-1]) &&
            !is_in_name(at[length])) {
            return true;
        }
    }
    return false;
}

static void expect_name(const char *page, const char *name) {
    if (!has_as_code(read_file(page), name)) {
        print_error("%s does not mention `%s`\n", page, name);
        undocumented++;
    }
}

/* Reports all that are missing before it fails. */
static void assert_none_undocumented() {
    int count = undocumented;
    undocumented = 0;
    assert_int_equal(count, 0);
}

static void expect_lines(const char *page, const char *names) {
    assert_true(*names);
    while (*names) {
        size_t length = strcspn(names, "\n");
        expect_name(page, format("%.*s", (int)length, names));
        names += length + (names[length] == '\n');
    }
}

/* `message` has advice such as: the options are "a", "b". */
static void expect_advised(const char *page, const char *message) {
    assert_contains(message, " are \"");
    assert_null(strstr(message, "...")); /* a list that was cut short */
    const char *rest = strstr(message, " are \"") + strlen(" are ");
    while (*rest == '"') {
        size_t length = strcspn(++rest, "\"");
        expect_name(page, format("%.*s", (int)length, rest));
        rest += length + 1;
        rest += strspn(rest, ", ");
    }
}

static void expect_advised_by_call(const char *call) {
    assert_int_equal(sqlite3_exec(db, format("SELECT * FROM %s", call), nullptr, nullptr, nullptr),
                     SQLITE_ERROR);
    expect_advised("docs/sql.md", sqlite3_errmsg(db));
}

/* The names in the query's result that loading the extension adds, one to a line. */
static const char *list_registered_names(const char *names) {
    return run_in_shell(format("CREATE TABLE before AS %s;\n.load build/ext/kfold\n"
                               "%s EXCEPT SELECT * FROM before;",
                               names, names));
}

static void test_every_sql_function_is_documented(void **state) {
    expect_lines("docs/sql.md", list_registered_names("SELECT name FROM pragma_function_list"));
    expect_lines("docs/sql.md", list_registered_names("SELECT name FROM pragma_module_list "
                                                      "WHERE name NOT LIKE 'pragma%'"));
    assert_none_undocumented();
}

static void test_every_option_and_choice_is_documented(void **state) {
    static const char *const calls[] = {
        "cv_nested('ridge', 'seals', 'age', 5, 1, '{\"" UNKNOWN "\":1}')",
        "cv_predict((SELECT model FROM cv_ridge('seals', 'age', 5, 1)), 'seals', 5, "
        "'{\"" UNKNOWN "\":1}')",
        "cv_ridge('seals', 'age', '{\"" UNKNOWN "\":1}')",
        "cv_ridge('seals', 'age', 5, 1, '{\"missing\":\"" UNKNOWN "\"}')",
    };
    for (size_t i = 0; i < LENGTH(calls); i++) {
        expect_advised_by_call(calls[i]);
    }
    for (size_t i = 0; i < LEARNER_COUNT; i++) {
        const Learner *learner = LEARNERS[i];
        const char *call = "cv_%s('seals', 'age > 50', 5, 1, '{\"%s\":\"" UNKNOWN "\"}')";
        expect_advised_by_call(format(call, learner->name, "metric"));
        for (size_t j = 0; j < learner->option_count; j++) {
            expect_advised_by_call(format(call, learner->name, learner->options[j].key));
        }
    }
    assert_none_undocumented();
}

/* The columns named arg_ are how SQLite passes the arguments. */
static void test_every_parameter_and_result_of_a_search_is_documented(void **state) {
    for (size_t i = 0; i < LEARNER_COUNT; i++) {
        expect_lines(
            "docs/sql.md",
            query("SELECT name FROM pragma_table_xinfo('cv_%q') WHERE name NOT GLOB 'arg_*'",
                  LEARNERS[i]->name));
    }
    assert_none_undocumented();
}

static void test_every_command_and_flag_is_documented(void **state) {
    const char *index = kfold(".help"), *man_page = read_file("repl/kfold.1.in");
    assert_contains(index, "\n  .");
    for (index = strstr(index, "\n  ."); index; index = strstr(index, "\n  .")) {
        index += strlen("\n  ");
        const char *command = format("%.*s", (int)strcspn(index, " "), index);
        const char *page = strcmp(command, ".import") == 0 ? "docs/import.md" : "docs/repl.md";
        expect_name("docs/repl.md", command);
        assert_contains(man_page, format(" %s", command));
        if (strcmp(command, ".print") == 0) { /* to which a flag is only text */
            continue;
        }
        const char *advice = kfold_fails(format("%s --" UNKNOWN, command));
        if (!strstr(advice, "there are no options")) {
            expect_advised(page, advice);
        }
    }
    expect_advised("docs/repl.md", kfold_fails(".plot " UNKNOWN));
    expect_advised("docs/repl.md", kfold_fails(".mode " UNKNOWN));
    assert_none_undocumented();
}

static void test_every_program_flag_is_documented(void **state) {
    const char *usage = kfold("--help"), *man_page = read_file("repl/kfold.1.in");
    assert_contains(usage, " --");
    for (usage = strstr(usage, " --"); usage; usage = strstr(usage, " --")) {
        usage++;
        const char *flag = format("%.*s", (int)strcspn(usage, " \n"), usage);
        expect_name("docs/repl.md", flag);
        assert_contains(man_page, replace_all(flag, "-", "\\-"));
    }
    assert_none_undocumented();
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_every_sql_function_is_documented),
        SQL_TEST(test_every_option_and_choice_is_documented),
        SQL_TEST(test_every_parameter_and_result_of_a_search_is_documented),
        SQL_TEST(test_every_command_and_flag_is_documented),
        SQL_TEST(test_every_program_flag_is_documented),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
