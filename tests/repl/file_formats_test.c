/* .import: compressed files, other formats, invalid bytes and a survey's extra header rows. */
#include "support/repl.h"

#define BYTES(text) text, sizeof(text) - 1

static const char *write_bytes(const char *name, const char *bytes, size_t count) {
    const char *path = get_scratch_path(name);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, count, file), count);
    assert_int_equal(fclose(file), 0);
    return path;
}

/* Runs `script` in the scratch directory, with the kfold program as $0. */
static const char *run_script(const char *script, bool succeeds) {
    const char *command = format("cd '%s' && %s", get_scratch_path(""), script);
    return run_repl((const char *[]){"sh", "-c", command, REPL, nullptr}, nullptr, succeeds);
}

static const char *import_and_count(const char *text) {
    return kfold(write_file("t.csv", text), ".mode csv", "SELECT count(*) AS row_count FROM t");
}

/* The file is longer than one chunk, and its last row changes a type, so it is read twice. */
static void test_imports_gzip_file(void **state) {
    create_counter(3000);
    write_file("t.csv", format("a,b\n%s\n0.5,x\n",
                               query("SELECT group_concat(printf('%%d,%%.*c', i, 400, 'x'), "
                                     "char(10)) FROM n")));
    const char *const scripts[] = {
        "gzip -k t.csv && $0 t.csv.gz",
        "(head -n 9 t.csv | gzip; tail -n +10 t.csv | gzip) >t.gz && $0 t.gz",
        "cat t.csv.gz | $0 :memory: '.import /dev/stdin t'",
        "iconv -t utf-16 t.csv | gzip >t.txt && $0 t.txt --encoding utf-16"};
    for (size_t i = 0; i < LENGTH(scripts); i++) {
        const char *script =
            format("%s '.mode csv' 'SELECT count(*), sum(a), sum(length(b)) FROM t'", scripts[i]);
        assert_contains(run_script(script, true), "\n3001,4501500.5,1200001\n");
    }
}

static void test_rejects_damaged_gzip_file(void **state) {
    write_file("t.csv", "a,b\n1,2\n3,4\n");
    assert_contains(run_script("gzip <t.csv | head -c -9 >t.gz && $0 t.gz", false), "is truncated");
    assert_contains(run_script("(gzip <t.csv | head -c -8; echo 12345678) >t.gz && $0 t.gz", false),
                    "is corrupt");
    assert_contains(run_script("gzip <t.csv | $0 -", false), "pipe it through gunzip");
}

static void test_imports_rest_of_script_from_standard_input(void **state) {
    assert_contains(run_script("printf '.import - t\\na,b\\n1,2\\n3,5\\n' | $0", true),
                    "Imported 2 rows");
}

static void test_error_names_other_format(void **state) {
    const struct {
        const char *bytes;
        size_t count;
        const char *expected;
    } cases[] = {
        {BYTES("{\"a\":1,\"y\":2}\n{\"a\":3,\"y\":4}\n"), "is JSON lines"},
        {BYTES("\xef\xbb\xbf{\r\n  \"rows\": [1, 2]\r\n}"), "a JSON object, not CSV; export it"},
        {BYTES("[{\"a\":1,\"y\":2},{\"a\":3,\"y\":4}]"), "is a JSON array"},
        {BYTES("\n[\n  {\n    \"a\": 1\n  }\n]\n"), "is a JSON array"},
        {BYTES("[[\"a\",\"y\"],[1,2]]"), "is a JSON array"},
        {BYTES("[[1, 2.5], [3, -4]]"), "is a JSON array"},
        {BYTES("[1,2]\n[3,4]\n"), "is a JSON array"},
        {BYTES("PAR1\x15\x04\x15\n\0"), "is a Parquet file, not CSV; export it as CSV"},
        {BYTES("PK\3\4\x14\0\6\0"), "(.xlsx) or another ZIP archive, not CSV; open it"},
        {BYTES("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0"), "(.xls)"},
        {BYTES("BZh91AY&SY\n"), "bzip2"},
        {BYTES("\xfd\x37zXZ\0"), "xz"},
        {BYTES("\x28\xb5\x2f\xfd\0"), "Zstandard"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *path = write_bytes("t.csv", cases[i].bytes, cases[i].count);
        assert_contains(kfold_fails(path), cases[i].expected);
        if (i > 1) {
            assert_contains(kfold_fails(path, "--encoding", "latin1"), cases[i].expected);
        }
    }
}

static void test_imports_csv_that_resembles_other_format(void **state) {
    const char *const headers[] = {"PAR1,PAR2", "PK,BZh",  "[id],[name]",
                                   "{a},{b}",   "[0],[1]", "[2024]\na,b"};
    for (size_t i = 0; i < LENGTH(headers); i++) {
        assert_contains(import_and_count(format("%s\n1,2\n3,5\n", headers[i])), "row_count\n2\n");
    }
    assert_contains(kfold(write_file("t.csv", "{\"a\":1}\t5\n{\"a\":2}\t6\n"), "--sep", "tab",
                          "--no-header", ".mode csv", "SELECT sum((c1 ->> 'a') * c2) FROM t"),
                    "\n17\n");
}

static void test_advice_for_invalid_byte_preserves_other_text(void **state) {
    const char *message = kfold_fails(write_file("in.csv", read_file("tests/cases/bad_byte.csv")));
    assert_contains(message, "line 22 is not UTF-8 text at the byte 0xe5");
    assert_null(strstr(message, "--encoding"));
    assert_contains(message, "iconv -c");
    const char *output =
        run_script(format("%s$0 out.csv 'SELECT * FROM out'", strstr(message, "iconv -c")), true);
    assert_contains(output, "Imported 40 rows");
    assert_contains(output, "Mañana");
    assert_contains(output, "漫? Comics");

    assert_contains(kfold_fails(write_file("t.csv", "a\xc3,b\nZoë,1\nCafé,2\n")),
                    "line 1 is not UTF-8 text at the byte 0xc3 (\"a\\xc3\"); other text");
    assert_contains(kfold_fails(write_file("t.csv", "a\nx\x81\n"), "--encoding", "windows-1252"),
                    "line 2 is not valid windows-1252 at the byte 0x81");
}

static void test_rejects_nul_in_column_name(void **state) {
    assert_contains(kfold_fails(write_bytes("t.csv", BYTES("a\0b,y\n1,2\n"))),
                    "line 1 has a NUL byte");
    assert_contains(kfold_fails(write_bytes("t.csv", BYTES("\na\0b,y\n1,x\n"))),
                    "line 2 has a NUL byte (\"a\\x00b\")");
}

static void test_omits_extra_header_rows(void **state) {
    const char *path = "tests/cases/header_rows.csv";
    const char *output = kfold(path);
    assert_contains(output, "Imported 40 rows and 3 columns into header_rows: 3 integer");
    assert_contains(output, "left out 2 more header rows, from \"How satisfied are you?\" on line "
                            "2; if that is a data row, pass --skip 0");
    assert_contains(kfold(path, "--skip", "0"), "Imported 42 rows");

    const char *const headers[] = {
        "Q1,Q2,Q3\nWhat is your name?,When did you start?,\"How old are you?\nIn years\"\n",
        "Name,Start,Age\nName,Start,Your age\n",
        "Survey\n\nQ1,Q2,Q3\nName,Start date,Age\n\"{\"\"id\"\":1}\",\"{\"\"id\"\":2}\",x\n"};
    for (size_t i = 0; i < LENGTH(headers); i++) {
        output = import_and_count(
            format("%sAnn,2024-01-05,31\nBob,2024-02-06,45\nCy,2024-03-07,\n", headers[i]));
        assert_contains(output, "1 integer, 0 real, 1 text, 1 date");
        assert_contains(output, "row_count\n3\n");
    }
}

static void test_retains_first_data_row(void **state) {
    const char *const rows[] = {"Ann,Why?,absent,absent",
                                "Ann,no remark,did not attend,was not weighed",
                                "Ann,,,",
                                "Ann,?,?,?",
                                "Ann,fine,not sure?,tbd?",
                                "Who is this?,Why was it late?,tbd,unknown",
                                "name,remark,is it 3 or 4?,70",
                                "\"{\"\"a\"\":1}\",\"{\"\"b\"\":2}\",3,70"};
    for (size_t i = 0; i < LENGTH(rows); i++) {
        const char *text =
            format("name,remark,score,weight\n%s\nBob,a,4,81\nCy,b,2,77\nDi,c,5,64\n", rows[i]);
        assert_contains(import_and_count(text), "row_count\n4\n");
    }
    assert_contains(import_and_count("a,b\nWho is it?,What is it?\nx,y\nu,v\n"), "row_count\n3\n");
}

/* The stock shell loads the extra header rows as data. */
static void test_search_after_stock_import_omits_or_names_header_rows(void **state) {
    import_csv("tests/cases/header_rows.csv", "t");
    const char *search = "SELECT n, mse FROM cv_ridge(%Q, 'y', 3, 1)";
    if (sqlite3_exec(db, format(search, "t"), nullptr, nullptr, nullptr) == SQLITE_OK) {
        assert_same_rows(format(search, "t"), format(search, "SELECT * FROM t WHERE rowid > 2"));
    } else {
        assert_contains(sqlite3_errmsg(db), "row 1 has \"Would you return?\"");
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_imports_gzip_file),
        SQL_TEST(test_rejects_damaged_gzip_file),
        SQL_TEST(test_imports_rest_of_script_from_standard_input),
        SQL_TEST(test_error_names_other_format),
        SQL_TEST(test_imports_csv_that_resembles_other_format),
        SQL_TEST(test_advice_for_invalid_byte_preserves_other_text),
        SQL_TEST(test_rejects_nul_in_column_name),
        SQL_TEST(test_omits_extra_header_rows),
        SQL_TEST(test_retains_first_data_row),
        SQL_TEST(test_search_after_stock_import_omits_or_names_header_rows),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
