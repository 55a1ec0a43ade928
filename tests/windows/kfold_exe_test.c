/* What the shell asks of Windows itself: paths, line ends, encodings and locked files. */
#include <windows.h>

#include "support/repl.h"

/* As Explorer's "Copy as path" would give it, but for the quotes. */
static const char *get_windows_path(const char *name) {
    (void)CreateDirectoryA(get_scratch_path("Mes données Ж"), nullptr);
    return replace_all(get_scratch_path(format("Mes données Ж/%s", name)), "/", "\\");
}

static const char *write_bytes_to(const char *name, const char *bytes, size_t count) {
    const char *path = get_windows_path(name);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, count, file), count);
    assert_int_equal(fclose(file), 0);
    return path;
}

static const char *write_text_to(const char *name, const char *text) {
    return write_bytes_to(name, text, strlen(text));
}

static void test_imports_summarizes_plots_reports_and_saves(void **state) {
    const char *seals =
        replace_all(replace_all(read_file("data/seals.csv"), "\n", "\r\n"), "age", "âge");
    const char *report = get_windows_path("rapport é.html"), *plot = get_windows_path("tracé.svg"),
               *saved = get_windows_path("étude.db");
    const char *output =
        kfold(write_text_to("phoques_été.csv", seals), ".summary cv_ridge('phoques_été', 'âge')",
              ".plot cv", format(".plot path --out \"%s\"", plot), format(".report \"%s\"", report),
              format(".save \"%s\"", saved));
    assert_contains(output, "Imported 30 rows and 6 columns into phoques_été");
    assert_contains(output, "How the settings were chosen (Ridge: âge in phoques_été)");
    assert_contains(read_file(plot), "</svg>");
    assert_contains(read_file(report), "âge in phoques_été");
    assert_string_equal(kfold(saved, ".mode list", "SELECT count(*) n FROM phoques_été"),
                        "n\n30\n");
}

static void test_accepts_lf_and_crlf_scripts(void **state) {
    const char *script =
        ".mode list\r\n.headers off\r\nSELECT 'é',\r\n length('\x1a');\r\nSELECT 2";
    assert_string_equal(run_repl((const char *[]){REPL, nullptr}, script, true), "é|1\n2\n");
    assert_string_equal(kfold(format(".read '%s'", write_text_to("à lire.sql", script))),
                        "é|1\n2\n");
    const char *from_input[] = {REPL, "-", ".mode list", "SELECT sum(a) FROM stdin", nullptr};
    assert_contains(run_repl(from_input, "a,b\r\n1,2\r\n3,4\r\n", true), "sum(a)\n4\n");
}

#define BYTES(text) text, sizeof(text) - 1

static const char *import_as(const char *encoding, const char *bytes, size_t count, bool succeeds) {
    const char *path = write_bytes_to("t.csv", bytes, count);
    return run_repl((const char *[]){REPL, path, "--encoding", encoding, ".mode list",
                                     "SELECT max(a) FROM t", nullptr},
                    nullptr, succeeds);
}

static void test_decodes_encodings(void **state) {
    const struct {
        const char *encoding, *bytes;
        size_t count;
        const char *text;
    } cases[] = {
        {"windows-1252", BYTES("a\nZo\xeb \x80x\n"), "Zoë €x"},
        {"Latin1", BYTES("a\nZo\xeb\n"), "Zoë"},
        {"ISO-8859-2", BYTES("a\n\xa3\xf3\x64\xbc\n"), "Łódź"},
        {"cp1251", BYTES("a\n\xc6\n"), "Ж"},
        {"shift_jis", BYTES("a\n\x95\x5c\n"), "表"},
        {"utf-8", BYTES("a\nZoë😀\n"), "Zoë😀"},
        {"utf-16", BYTES("\xff\xfe\x61\0\n\0\x16\x04\x3d\xd8\0\xde\n\0"), "Ж😀"},
        {"utf-16", BYTES("\xfe\xff\0a\0\n\x04\x16\0\n"), "Ж"},
        {"UTF-16LE", BYTES("a\0\n\0\x16\x04"), "Ж"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_contains(import_as(cases[i].encoding, cases[i].bytes, cases[i].count, true),
                        format("max(a)\n%s\n", cases[i].text));
    }
    assert_contains(import_as("utf-16le", BYTES("a\0\n\0\0\xde\n\0"), false),
                    "line 2 is not valid");
    assert_contains(import_as("shift_jis", BYTES("a\nx\n\x95"), false), "line 3 is not valid");
    assert_contains(import_as("cp", BYTES("a\nx\n"), false), "there is no encoding \"cp\"");
}

/* The line is so long, and starts at so odd a place, that reads end within its letters. */
static void test_decodes_character_spanning_two_reads(void **state) {
    constexpr int LETTERS = 600000;
    char *text = (char *)format("a\nx%.*c\n", 2 * LETTERS, '-');
    memset(strchr(text, '-'), 0x95, 2 * (size_t)LETTERS);
    const char *path = write_text_to("t.csv", text);
    assert_contains(kfold(path, "--encoding", "cp932", ".mode list", "SELECT length(a) n FROM t"),
                    format("n\n%d\n", LETTERS + 1));
}

static void test_path_aliases_cannot_overwrite_input(void **state) {
    const char *input = write_text_to("Entrée.csv", "a,b\n1,2\n");
    const char *const spellings[] = {input, get_windows_path("ENTRÉE.CSV"),
                                     replace_all(input, "\\", "/"),
                                     get_windows_path(".\\Entrée.csv")};
    for (size_t i = 0; i < LENGTH(spellings); i++) {
        assert_contains(kfold_fails(input, format(".output '%s'", spellings[i])), "is an input");
    }
    assert_contains(kfold_fails(get_windows_path("b.db"), "CREATE TABLE t(x)",
                                format(".output '%s'", get_windows_path("B.DB-WAL"))),
                    "part of a database that is open");
    assert_contains(kfold_fails(format(".output '%s'", get_windows_path("b.db"))), "is a database");
}

static void test_replaces_file_only_on_success(void **state) {
    const char *path = write_text_to("résultats.txt", "what was there before");
    const char *output = format(".output '%s'", path);
    kfold_fails(output, "SELECT nothing");
    HANDLE locked =
        CreateFileA(path, GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_EXISTING, 0, nullptr);
    assert_contains(kfold_fails(output, "SELECT 1"), "cannot write");
    assert_true(CloseHandle(locked));
    assert_string_equal(read_file(path), "what was there before");
    kfold(".mode list", output, "SELECT 1 a");
    assert_string_equal(read_file(path), "a\n1\n");
    kfold(".mode list", output, "SELECT 'longer' a", "SELECT 2 b");
    assert_string_equal(read_file(path), "a\nlonger\nb\n2\n");
    assert_int_equal(remove(path), 0);
    assert_true(RemoveDirectoryA(get_windows_path(""))); /* so no draft is left */
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_imports_summarizes_plots_reports_and_saves),
        SQL_TEST(test_accepts_lf_and_crlf_scripts),
        SQL_TEST(test_decodes_encodings),
        SQL_TEST(test_decodes_character_spanning_two_reads),
        SQL_TEST(test_path_aliases_cannot_overwrite_input),
        SQL_TEST(test_replaces_file_only_on_success),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
