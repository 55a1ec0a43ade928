/* The folders include each other only as docs/architecture.md allows. */
#include "support/test.h"

/* The headers that the files in `directory` include and that match a regular expression. */
static const char *list_includes(const char *directory, const char *pattern) {
    int status;
    const char *script =
        format("grep -rhoE '^#include \"(%s)\"' %s | cut -d'\"' -f2 | LC_ALL=C sort -u", pattern,
               directory);
    return run_program((const char *[]){"sh", "-c", script, nullptr}, nullptr, &status);
}

/* `layers` are all the folders of C in `top`, from the highest down. */
static void assert_layered(const char *top, const char *const *layers, size_t count) {
    int status;
    const char *script = format("dirname %s/*/*.h | uniq | wc -l", top);
    const char *directories =
        run_program((const char *[]){"sh", "-c", script, nullptr}, nullptr, &status);
    assert_int_equal(strtol(directories, nullptr, 10), count);
    for (size_t i = 0; i < count; i++) {
        const char *directory = format("%s/%s", top, layers[i]);
        assert_contains(list_includes(directory, format("%s/.*", layers[i])), layers[i]);
        for (size_t above = 0; above < i; above++) {
            assert_string_equal(list_includes(directory, format("%s/.*", layers[above])), "");
        }
    }
}

static void test_no_directory_includes_higher_layer(void **state) {
    const char *const ext[] = {"sqlite",    "inference", "remote",   "search",  "learn",
                               "objective", "model",     "features", "dialect", "split",
                               "data",      "parse",     "util"};
    const char *const repl[] = {"prompt", "commands", "shell", "plots", "results",
                                "csv",    "view",     "sql",   "system"};
    assert_layered("ext", ext, LENGTH(ext));
    assert_layered("repl", repl, LENGTH(repl));
}

static void test_shell_includes_only_allowed_layers(void **state) {
    assert_string_equal(
        list_includes("repl", "(sqlite|search|learn|objective|model|features|split|data)/.*"),
        "sqlite/datum.h\nsqlite/kfold.h\n");
}

/* The files of the product, outside the platform modules, that match a regular expression. */
static const char *list_matching_files(const char *pattern) {
    int status;
    const char *script = format("grep -rlE --include='*.[ch]' '%s' ext repl | "
                                "grep -vE '^(ext/util/(platform_|posix)|repl/system/)'",
                                pattern);
    return run_program((const char *[]){"sh", "-c", script, nullptr}, nullptr, &status);
}

static void test_only_platform_files_are_system_specific(void **state) {
    const char *headers =
        "^#include "
        "<(sys/.*|linux/"
        ".*|unistd|fcntl|poll|sched|signal|termios|time|dirent|dlfcn|windows|io)\\.h>";
    /* These are declared in the standard headers. */
    const char *functions =
        "\\b(qsort_r|[a-z]+_np|[a-z]+_unlocked|strto[a-z]+_l|(new|use)locale|mk[a-z]*stemp|"
        "realpath|"
        "fileno|fdopen|getline|strcasestr|strchrnul|strsep|stpcpy|memmem|mempcpy|memrchr)\\(";
    const char *others = "\"/(dev|proc|sys)/|long double [a-z_]+ =";
    assert_string_equal(list_matching_files(format("%s|%s|%s", headers, functions, others)), "");
    assert_contains(list_matching_files("^#include <string\\.h>"), "ext/util/arena.c");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_no_directory_includes_higher_layer),
        SQL_TEST(test_shell_includes_only_allowed_layers),
        SQL_TEST(test_only_platform_files_are_system_specific),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
