/* The manual's examples run, and show what they claim to. */
#include <glob.h>

#include "support/repl.h"

typedef struct {
    const char *remaining, *language;
    const char *text; /* of the current block */
} BlockIterator;

/* Advances to the next block fenced as `blocks->language`. Returns false if there is none. */
static bool find_next_block(BlockIterator *blocks) {
    const char *fence = format("```%s\n", blocks->language);
    const char *start = strstr(blocks->remaining, fence);
    if (!start) {
        return false;
    }
    start += strlen(fence);
    blocks->remaining = strstr(start, "```");
    assert_non_null(blocks->remaining);
    blocks->text = format("%.*s", (int)(blocks->remaining - start), start);
    return true;
}

/* Beside the Python package with the extension in it, as pip leaves it. */
static const char *run_in_python(const char *script) {
    const char *command = "cp -r ext/python/kfold \"$1\" && cp \"$2\" \"$1/kfold\" && cd \"$1\" && "
                          "exec /usr/bin/python3";
    const char *arguments[] = {"sh", "-c", command, "sh", get_scratch_path(""), EXTENSION, nullptr};
    int status;
    const char *output = run_program(arguments, script, &status);
    if (status != 0) {
        fail_msg("Python failed:\n%.900s", output);
    }
    return output;
}

/* A page's sql blocks make one script for the stock shell. Then each kfold block is one for ours,
 * and each python block one for Python. Its output blocks must appear in what those print. */
static void test_runs_every_example(void **state) {
    glob_t pages;
    assert_int_equal(glob("{README,docs/*}.md", GLOB_BRACE, nullptr, &pages), 0);
    int outputs = 0;
    link_data_into_scratch();
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        const char *page = read_file(pages.gl_pathv[i]), *script = "";
        for (BlockIterator blocks = {.remaining = page, .language = "sql"};
             find_next_block(&blocks);) {
            script = format("%s%s", script, blocks.text);
        }
        const char *printed = run_in_shell(script);
        for (BlockIterator blocks = {.remaining = page, .language = "kfold"};
             find_next_block(&blocks);) {
            const char *arguments[] = {"env", "-C", get_scratch_path(""), REPL, nullptr};
            printed = format("%s%s", printed, run_repl(arguments, blocks.text, true));
        }
        for (BlockIterator blocks = {.remaining = page, .language = "python"};
             find_next_block(&blocks);) {
            printed = format("%s%s", printed, run_in_python(blocks.text));
        }
        for (BlockIterator blocks = {.remaining = page, .language = "output"};
             find_next_block(&blocks); outputs++) {
            assert_contains(printed, blocks.text);
        }
    }
    globfree(&pages);
    assert_true(outputs > 0);
}

int main() {
    const struct CMUnitTest tests[] = {SQL_TEST(test_runs_every_example)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
