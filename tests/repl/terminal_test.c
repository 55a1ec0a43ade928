/* The shell as a person uses it, through a pseudo-terminal. */
#include <locale.h>
#include <poll.h>
#include <pty.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

#include "support/repl.h"

constexpr int COLUMNS = 60;
constexpr int TIMEOUT_MS = 30000;

static int terminal;
static pid_t child;
static const char *unread;

/* What the program prints up to and including `text`. */
static const char *await(const char *text) {
    while (!strstr(unread, text)) {
        char block[4096];
        struct pollfd output = {.fd = terminal, .events = POLLIN};
        ssize_t count = poll(&output, 1, TIMEOUT_MS) > 0 ? read(terminal, block, sizeof block) : 0;
        if (count <= 0) {
            fail_msg("no \"%s\" in:\n%.900s", text, unread);
        }
        unread = format("%s%.*s", unread, (int)count, block);
    }
    const char *end = strstr(unread, text) + strlen(text),
               *seen = format("%.*s", (int)(end - unread), unread);
    unread = end;
    return seen;
}

static void type(const char *keys) {
    assert_int_equal(write(terminal, keys, strlen(keys)), strlen(keys));
}

/* What is printed after the line's echo, up to the next prompt. */
static const char *enter(const char *line) {
    type(format("%s\n", line));
    await("\r\n");
    return await("kfold> ");
}

/* The script is run by sh with job control, and has the program and its arguments as "$@". */
static void start_within(const char *script, const char *setting) {
    const char *arguments[] = {"sh",
                               "-mc",
                               script,
                               "sh",
                               "env",
                               "-u",
                               "NO_COLOR",
                               "TERM=xterm",
                               "LC_ALL=C.UTF-8",
                               "INPUTRC=/dev/null",
                               format("KFOLD_HISTORY=%s", get_scratch_path("history")),
                               setting,
                               REPL,
                               "data/seals.csv",
                               nullptr};
    child =
        forkpty(&terminal, nullptr, nullptr, &(struct winsize){.ws_row = 40, .ws_col = COLUMNS});
    if (child == 0) {
        execvp(arguments[0], (char **)arguments);
        _exit(EXIT_FAILURE);
    }
    unread = "";
    await("kfold> ");
}

static void start(const char *setting) {
    start_within("exec \"$@\"", setting);
}

static void finish() {
    int status;
    type("\x04");
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    close(terminal);
}

static void test_accepts_multiline_sql_and_continues_after_errors(void **state) {
    start("A=1");
    type("SELECT\n");
    await("...> ");
    assert_contains(enter("6 * 7;"), " 42 ");
    assert_contains(enter("SELECT nope;"), "no such column");
    assert_contains(enter("SELECT char(27) || '[2J';"), "\\x1b[2J");
    enter(".mode csv");
    assert_contains(enter("SELECT char(27) || '[2J';"), "\\x1b[2J");
    finish();
}

static void test_history_file_is_private(void **state) {
    start("A=1");
    enter("SELECT 6 * 7;");
    finish();
    struct stat status;
    assert_int_equal(stat(get_scratch_path("history"), &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    start("A=1");
    assert_contains(enter("\x1b[A"), " 42 ");
    finish();
}

static void test_tab_completes_input(void **state) {
    start("A=1");
    assert_contains(enter("SELECT max(kidn\t) FROM sea\t;"), "1410");
    assert_contains(enter(".summ\tcv_rid\t('seals', 'age')"), "Ridge: age in seals");
    assert_contains(enter(".plot spl\t"), "held out");
    assert_contains(enter(".import data/sea\t --repl\t"), "Imported 30 rows");
    assert_contains(enter(".help model_s\t"), "model_sql(model)");
    finish();
}

static void test_statement_is_single_history_entry(void **state) {
    for (int run = 0; run < 2; run++) {
        start("A=1");
        if (run == 0) {
            type("SELECT 6 -- times\n");
            await("...> ");
            enter("* 7;");
        }
        type("\x1b[A\n");
        await(" 42 ");
        await("kfold> ");
        finish();
    }
}

static void test_completion_quotes_names_and_paths(void **state) {
    write_file("Ann's \"pups\".csv", "body mass,it's\n41,1\n");
    start("A=1");
    assert_contains(enter(format(".import %s\t 'my pups'", get_scratch_path("Ann"))),
                    "Imported 1 row");
    assert_contains(enter(format(".import \"%s\t again", get_scratch_path("Ann's "))),
                    "Imported 1 row");
    assert_contains(enter("SELECT bod\t + \"it\t FROM \"my p\t;"), " 42 ");
    assert_contains(enter(".describe my\t"), "body mass");
    assert_contains(enter(".summary cv_ridge('SELECT age, kidn\t FROM seals', 'kidn\t)"),
                    "30 used");
    finish();
}

static void test_wide_result_repeats_first_column(void **state) {
    start("A=1");
    const char *boxes = enter("SELECT 'Z' || 'ed' who, hex(zeroblob(11)) a, hex(zeroblob(11)) b, "
                              "hex(zeroblob(11)) c;");
    assert_rows("2|2", "SELECT %d, %d",
                (int)(strlen(boxes) - strlen(replace_all(boxes, "│ Zed", "│ Ze"))),
                (int)(strlen(boxes) - strlen(replace_all(boxes, "┌", ""))) / (int)strlen("┌"));
    finish();
}

static void test_progress_bar_does_not_overwrite_rows(void **state) {
    start("A=1");
    type(".import - typed\n");
    await("\r\n");
    (void)sleep(1); /* long enough for a bar */
    type("a,b\n1,2\n\x04");
    assert_null(strstr(await("Imported 1 row"), "░"));
    await("kfold> ");
    finish();
}

static void test_ctrl_c_cancels_without_exiting(void **state) {
    start("A=1");
    type("SELECT 'unfinished\n");
    await("...> ");
    type("\x03");
    await("kfold> ");
    const char *const endless[][2] = {
        {"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n;",
         "░ "},
        {"SELECT * FROM cv_ridge('seals', 'age', '{\"repeats\":10000}', grid_log(1, 2, 9999));",
         "% "},
        {"SELECT * FROM cv_boost('seals', 'age', '{\"repeats\":10000}', 10000);", "% "},
        {"SELECT * FROM cv_compare('seals', 'age', '{\"repeats\":10000}', '[\"boost\"]');", "% "}};
    for (size_t i = 0; i < LENGTH(endless); i++) {
        type(format("%s\n", endless[i][0]));
        await(endless[i][1]); /* the progress bar */
        type("\x03");
        assert_contains(await("kfold> "), "interrupted");
    }
    assert_contains(enter("SELECT count(*) FROM seals;"), " 30 ");
    finish();
}

static bool is_editing() {
    struct termios settings;
    assert_int_equal(tcgetattr(terminal, &settings), 0);
    return !(settings.c_lflag & ICANON);
}

static void test_suspend_and_resume_preserve_line_editing(void **state) {
    start_within("\"$@\"; for i in 1 2; do echo paused; read -r line; fg; done", "A=1");
    type("6 * 7;");
    await("6 * 7;");
    for (int i = 0; i < 2; i++) {
        type("\x1a");
        await("paused");
        assert_false(is_editing());
        type("\n");
        await("kfold> 6 * 7;");
        assert_true(is_editing());
    }
    assert_contains(enter("\x01SELECT "), " 42 ");
    finish();
}

static void test_progress_timer_resets_per_statement(void **state) {
    start("A=1");
    enter("SELECT 1;");
    (void)sleep(1); /* long enough for a bar */
    assert_null(strstr(enter(".mode csv"), "░"));
    finish();
}

static void test_first_successful_result_replaces_file(void **state) {
    const char *file = write_file("out.csv", "old text\n");
    start("A=1");
    enter(".mode csv");
    enter(format(".output %s", file));
    enter("SELECT 1 a; SELECT nope;");
    enter(".output");
    enter(format(".output %s", file));
    enter("SELECT 1 a; SELECT nope;");
    assert_string_equal(read_file(file), "old text\n");
    enter("SELECT 2 b;");
    assert_string_equal(read_file(file), "b\n2\n");
    enter("SELECT 3 c;");
    finish();
    assert_string_equal(read_file(file), "b\n2\nc\n3\n");
}

static void test_history_does_not_overwrite_database(void **state) {
    const char *file = get_scratch_path("a.db");
    kfold(file, "CREATE TABLE t(a)");
    start(format("KFOLD_HISTORY=%s", file));
    enter("SELECT 6 * 7;");
    finish();
    struct stat status;
    assert_int_equal(stat(file, &status), 0);
    assert_int_equal(status.st_size, 2 * 65536);
}

static void test_ctrl_c_rolls_back_import(void **state) {
    const char *pipe = get_scratch_path("endless.csv");
    assert_int_equal(mkfifo(pipe, 0600), 0);
    run_repl((const char *[]){"sh", "-c",
                              format("timeout 60 sh -c 'yes 1,2 > %s' 2> /dev/null &", pipe),
                              nullptr},
             nullptr, true);
    start("A=1");
    enter("BEGIN; DELETE FROM seals WHERE rowid > 7;");
    type(format(".import %s seals --replace\n", pipe));
    await("░ ");
    type("\x03");
    assert_contains(await("kfold> "), "interrupted");
    assert_contains(enter("SELECT count(age) FROM seals;"), " 7 ");
    assert_contains(enter("ROLLBACK; SELECT count(*) FROM seals;"), " 30 ");
    finish();
}

static void test_output_fits_width_and_color_is_optional(void **state) {
    const char *const lines[] = {"SELECT * FROM cv_ridge('seals', 'age');",
                                 "SELECT printf('%.150c', '語'), 1;",
                                 ".summary",
                                 ".plot cv",
                                 ".plot path",
                                 ".plot pairs seals",
                                 ".describe seals",
                                 ".folds",
                                 ".help"};
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    start("NO_COLOR=1");
    for (size_t i = 0; i < LENGTH(lines); i++) {
        char *output = (char *)replace_all(replace_all(enter(lines[i]), "\x1b[?2004l", ""),
                                           "\x1b[?2004h", ""),
             *rest = nullptr;
        assert_null(strstr(output, "\x1b[0"));
        for (char *line = strtok_r(output, "\r\n", &rest); line;
             line = strtok_r(nullptr, "\r\n", &rest)) {
            wchar_t wide[512];
            assert_in_range(wcswidth(wide, mbstowcs(wide, line, LENGTH(wide))), 0, COLUMNS);
        }
    }
    finish();
    start("A=1");
    assert_contains(enter(".folds cv_ridge('seals', 'age')"), "\x1b[0;38;5;");
    finish();
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_accepts_multiline_sql_and_continues_after_errors),
        SQL_TEST(test_history_file_is_private),
        SQL_TEST(test_tab_completes_input),
        SQL_TEST(test_statement_is_single_history_entry),
        SQL_TEST(test_completion_quotes_names_and_paths),
        SQL_TEST(test_wide_result_repeats_first_column),
        SQL_TEST(test_progress_bar_does_not_overwrite_rows),
        SQL_TEST(test_ctrl_c_cancels_without_exiting),
        SQL_TEST(test_suspend_and_resume_preserve_line_editing),
        SQL_TEST(test_progress_timer_resets_per_statement),
        SQL_TEST(test_first_successful_result_replaces_file),
        SQL_TEST(test_history_does_not_overwrite_database),
        SQL_TEST(test_ctrl_c_rolls_back_import),
        SQL_TEST(test_output_fits_width_and_color_is_optional),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
