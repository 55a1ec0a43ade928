/* .import: files as people save them. */
#include <glob.h>
#include <unistd.h>

#include "support/repl.h"

/* Imports the text as t in a new database, attached as `file`, and gives what was said. */
static const char *import(const char *text, const char *flags) {
    (void)sqlite3_exec(db, "DETACH file", nullptr, nullptr, nullptr);
    (void)remove(get_scratch_path("t.db"));
    const char *message = kfold(get_scratch_path("t.db"),
                                format(".import %s t %s", write_file("t.csv", text), flags));
    query("ATTACH %Q AS file", get_scratch_path("t.db"));
    return message;
}

static const char *table() {
    const char *cells = query(
        "SELECT group_concat(printf('quote(\"%%w\")', name)) FROM pragma_table_info('t', 'file')");
    return format(
        "%s\n%s",
        query("SELECT group_concat(name || ' ' || type, '|') FROM pragma_table_info('t', 'file')"),
        query("SELECT %s FROM t", cells));
}

static const char *append(const char *text) {
    return kfold(get_scratch_path("t.db"),
                 format(".import %s t --append", write_file("t.csv", text)));
}

static const char *get_import_error(const char *text, const char *flags) {
    return kfold_fails(":memory:", format(".import %s t %s", write_file("t.csv", text), flags));
}

#define HEADER "name,day,price,count\n"
#define ROWS "Zoë,2020-01-31,1234.5,3\n\"a, b\",2020-02-01,-0.25,12000\nc,2021-12-25,,7\n"

static void test_imports_exported_file_as_clean_table(void **state) {
    const char *clean =
        "name TEXT|day TEXT|price REAL|count INTEGER\n'Zoë'|'2020-01-31'|1234.5|3\n'a, "
        "b'|'2020-02-01'|-0.25|12000\n'c'|'2021-12-25'|NULL|7";
    const char *const files[] = {
        HEADER ROWS,
        "\xef\xbb\xbf" HEADER ROWS,
        replace_all(HEADER ROWS, "\n", "\r\n"),
        replace_all(HEADER ROWS, "\n", "\r"),
        replace_all(HEADER ROWS, "\n", ",,\n"),
        replace_all(HEADER ROWS, "\n", "\n\n,,,\n  \n"),
        replace_all(HEADER ROWS, "ë", "e\xcc\x88"),
        replace_all(HEADER ROWS, ",,7\n", ",NA,7"),
        HEADER "Zoë,2020-01-31,1234.5,3,\n\"a, b\",2020-02-01,-0.25,12000,\nc,2021-12-25,#N/A,7,\n",
        "Sales\n\n" HEADER ROWS,
        "Sales, by day\nExported,2020-01-01,,\n,,,\n" HEADER ROWS,
        ",Sales,,,\n,name,day,price,count\n,Zoë,2020-01-31,1234.5,3\n,\"a, "
        "b\",2020-02-01,-0.25,12000\n,c,2021-12-25,,7\n",
        "sep=|\nname|day|price|count\nZoë|2020-01-31|1234.5|3\na, "
        "b|2020-02-01|-0.25|12000\nc|2021-12-25||7\n",
        "name;day;price;count\nZoë;31.01.2020;1.234,5;3\na, "
        "b;01.02.2020;-0,25;12.000\nc;25.12.2021;;7\n",
        "name\tday\tprice\tcount\nZoë\t1/31/20\t1,234.50\t3\na, "
        "b\t2/1/20\t\u22120.25\t12,000\nc\t12/25/21\t?\t7\n",
        " name , day , price , count \n Zoë\u00a0, 2020/1/31 , 1 234.5 , 3\n \"a, b\" , 2020/02/01 "
        ", -2.5e-1 , 12'000\nc,2021/12/25, , +7\n",
        "\"name\",\"day\",\"price\",\"count\"\n\"Zoë\",\"Jan 31st, 2020\",\"1234,5\",\"3\"\n\"a, "
        "b\",\"1-feb-20\",\"-,25\",\"12000\"\n"
        "\"c\",\"Saturday, 25 December 2021\",\"\",\"7\"\n",
    };
    for (size_t i = 0; i < LENGTH(files); i++) {
        import(files[i], "");
        assert_string_equal(table(), clean);
    }
    import(replace_all(HEADER ROWS, "ë", "\xeb"), "--encoding windows-1252");
    assert_string_equal(table(), clean);
}

static void test_parses_column_names_and_headers(void **state) {
    const char *const cases[][3] = {
        {",a,A,,b\n1,2,3,4,5\n", "",
         "?_1 INTEGER|a_2 INTEGER|A_3 INTEGER|?_4 INTEGER|b INTEGER\n1|2|3|4|5"},
        {"a,a,a_2\n1,2,3\n", "", "a_1 INTEGER|a_2_2 INTEGER|a_2 INTEGER\n1|2|3"},
        {"\"a\",\"b\"\n\"r1\",1,x\n\"r2\",2,y\n", "",
         "? TEXT|a INTEGER|b TEXT\n'r1'|1|'x'\n'r2'|2|'y'"},
        {"a,b,\nx,y,z\nu,v,w\n", "", "a TEXT|b TEXT|? TEXT\n'x'|'y'|'z'\n'u'|'v'|'w'"},
        {"Title\na,b\nx,y\nu,v\n", "", "a TEXT|b TEXT\n'x'|'y'\n'u'|'v'"},
        {"x\n1,5\n2\n", "", "x REAL\n1.5\n2.0"},
        {"a,\"b\"\"); DROP TABLE x; --\"\n", "", "a |b\"); DROP TABLE x; -- \n"},
        {"1,x\n2,y\n", "--no-header", "c1 INTEGER|c2 TEXT\n1|'x'\n2|'y'"},
        {"a,b\n\"\nc,d\n1,2\n", "--skip 2", "c INTEGER|d INTEGER\n1|2"},
        {"1.0   2\t\"a b\"\n3.    ?\t\"c\"\n", "--no-header --sep space",
         "c1 REAL|c2 INTEGER|c3 TEXT\n1.0|2|'a b'\n3.0|NULL|'c'"},
        {"a:b\n1:5\" disk\n", "--sep :", "a INTEGER|b TEXT\n1|'5\" disk'"},
        {"t\n1/2/2020 9:05 PM\n13/2/2020 12:00:01 am\n", "",
         "t TEXT\n'2020-02-01 21:05'\n'2020-02-13 00:00:01'"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        import(cases[i][0], cases[i][1]);
        assert_string_equal(table(), cases[i][2]);
    }
}

static void test_titles_do_not_change_table(void **state) {
    const char *const cases[][2] = {
        {"Spectra,,,\n", "sample,900,902,904\ns1,0.5,0.6,0.7\ns2,0.4,0.3,0.2\n"},
        {"Sales,,\nIn euros,,\n", "region,Jan 2020,Feb 2020\nN,1,2\nS,4,5\n"},
        {",Sales,\n,,\n", ",2020-01-01,2020-02-01\nN,1,2\nS,4,5\n"},
        {"Staff list,\n", "name,city\nAnn,Rome\nBob,Oslo\n"},
        {"Report, May\nBy x, y\n", "Name;Wert\nA;1,5\nB;2,7\nC;3,2\n"},
        {"Umsatz, 2024\n", "Name;Preis, EUR\nA;1,5\nB;2,7\nC;3,2\n"},
        {"Staff, May\nBy x, y\n", "name\tage\nDoe, J\t1\nRoe, K\t5\nPoe, E\t3\n"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        import(cases[i][1], "");
        const char *clean = table();
        assert_contains(import(format("%s%s", cases[i][0], cases[i][1]), ""), "below the title");
        assert_string_equal(table(), clean);
    }
}

static void test_footers_do_not_change_table(void **state) {
    const char *const cases[][3] = {
        {HEADER ROWS, "Source: survey 2020,,,\n", "1 line, from \"Source: survey 2020\" on line 5"},
        {HEADER ROWS, ",,,\nNOTES:,,,\nPrices in euros,,,\na,Provisional,,\n", "3 lines"},
        {HEADER ROWS, "Source :,ONS,,", "1 line"},
        {HEADER ROWS, ",* provisional,,\r\n\r\n", "1 line"},
        {HEADER ROWS, "\nAll prices are in euros,,,\n", "1 line"},
        {HEADER ROWS, "Source: ONS, 2020, tables 3, 4, and 5\n", "1 line"},
        {"a,b\n1,2\n3,5\n", "Figures are provisional,\n", "1 line"},
        {"a|b\n2020-01-01|2\n2020-01-02|5\n", "(2 rows)\n", "1 line"},
        {"name,remarks\nAnn,\nBob,\n", "© ONS,\n", "1 line"},
        {"Name;Preis, EUR\nA;1,5\nB;2,7\nC;3,2\n", "Stand: Mai, 2024\n", "1 line"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        import(cases[i][0], "");
        const char *clean = table();
        assert_contains(import(format("%s%s", cases[i][0], cases[i][1]), ""),
                        format("left out a footer of %s", cases[i][2]));
        assert_string_equal(table(), clean);
    }
    assert_string_equal(skip_import_report(import(HEADER ROWS "Note: sold,,,\n", "--no-footer")),
                        "");
    assert_contains(table(), "\n'Note: sold'|NULL|NULL|NULL");
}

/* Runs of them cross the chunks that the file is read in, and are longer than any footer. */
static void test_preserves_order_of_sparse_rows(void **state) {
    create_counter(200000);
    const char *rows =
        "SELECT 'row ' || i AS a, iif(i % 200 BETWEEN 1 AND 70, NULL, i) AS b FROM n";
    import(format("a,b\n%s\nSource: ONS,\n",
                  query("SELECT group_concat(printf('%%s,%%s', a, b), char(10)) FROM (%s)", rows)),
           "");
    assert_rows("200000|200000",
                "SELECT (SELECT count(*) FROM t), count(*) FROM (%s) r JOIN t ON t.rowid = "
                "substr(r.a, 5) + 0 AND t.a = r.a AND t.b IS r.b",
                rows);
}

static void test_imports_space_separated_r_tables(void **state) {
    import("\"a\" \"b c\"\n\"1\" 1,5 \"x, y\"\n\"2\" NA \"z\"\n", "");
    assert_string_equal(table(), "? INTEGER|a REAL|b c TEXT\n1|1.5|'x, y'\n2|NULL|'z'");
    import("\"x\"\n\"1\" 5\n\"2\" 7\n", "");
    assert_string_equal(table(), "? INTEGER|x INTEGER\n1|5\n2|7");
}

static void test_regular_files_produce_no_notes(void **state) {
    const char *const files[] = {
        ",name\n0,a\n1,b\n",
        "quality,price\nAverage,5\nGood,9\nAverage,6\nPoor,2\n",
        "id,address\n1,\"1 Main St,\nRome, Italy\"\n2,\"a\nb\"\n",
        "id,list\n1,2;3\n2,4;5\n4,6;7\n",
        "name,remarks\nAnn Lee,\nBob Ray,late\nCy Poe,\nDi Roe,\n",
        "name,age\nAnn Lee,\nBob Ray,5\n",
        "text,score\nNote: a,\nNote: b,\nNote: c,\n",
        "full name\nAnn Lee\nBob Ray\n",
        "title,x\nHeat,1\nUp,5\nJaws,9\nTotal Recall,3\n",
    };
    for (size_t i = 0; i < LENGTH(files); i++) {
        assert_string_equal(skip_import_report(import(files[i], "")), "");
    }
}

static void test_import_is_lossless(void **state) {
    import("zip,id,country,big,mixed\n007,12345678901234567890,NA,9007199254740993,"
           "9007199254740993\n10,1,FR,1,0.5\n",
           "");
    assert_string_equal(table(), "zip TEXT|id TEXT|country TEXT|big INTEGER|mixed TEXT\n"
                                 "'007'|'12345678901234567890'|'NA'|9007199254740993|'"
                                 "9007199254740993'\n'10'|'1'|'FR'|1|'0.5'");
}

static void test_out_of_range_numbers_remain_text(void **state) {
    import("a,b,c\n1e999,1e-999,0e5\n1,2,0.0\n3,4,1\n", "");
    assert_contains(table(), "a TEXT|b TEXT|c REAL\n'1e999'|'1e-999'|0.0\n");
}

/* Far beyond the sample from which types are first decided, and through a pipe too. */
static void test_imports_last_line(void **state) {
    create_counter(150000);
    const char *text =
        format("a,b,c,d,e,\n%s\nword,0.5,007,13/01/2020,\"0,5\",late\n",
               query("SELECT group_concat(printf('%%d,%%d,%%d,01/02/2020,\"1,234\",', i, i, i), "
                     "char(10)) FROM n"));
    assert_contains(import(text, ""), "line 150002: \"word\" is among the numbers of \"a\"");
    const char *ends =
        "SELECT quote(a), quote(b), quote(c), d, quote(e), \"?\" FROM t WHERE rowid IN (1, 150001)";
    const char *expected = "1|1.0|'1'|2020-02-01|1.234|NULL\n'word'|0.5|'007'|2020-01-13|0.5|late";
    assert_rows(expected, "%s", ends);
    run_repl((const char *[]){"sh", "-c",
                              format("cat | %s %s '.import - t --replace'", REPL,
                                     get_scratch_path("t.db")),
                              nullptr},
             text, true);
    assert_rows(expected, "%s", ends);
    assert_rows("150001", "SELECT count(*) FROM t");
}

static void test_loads_ambiguous_input_with_note(void **state) {
    const char *const cases[][3] = {
        {"a,b\n1,01/02/2020\n2,03/04/2020\n",
         "line 2: it is not clear whether \"01/02/2020\"%--dates", "'01/02/2020'"},
        {"a,b\n1,\"1,234\"\n2,\"5,678\"\n",
         "line 2: it is not clear whether the mark in \"1,234\"%--decimal", "'1,234'"},
        {"a;b\n1;1.234\n2;5.678\n", "line 2%--decimal comma", "1.234"},
        {"a,b\nx,1\ny,2\nTotal,3\n", "line 4 looks like a totals row", "'Total'|3"},
        {"a,b\n1,5\n2,7\n4,9\n7,21\n", "line 5 looks like a totals row", "7|21"},
        {"a,b\nkg,cm\n1,2\n3,5\n4,9\n", "line 2 looks like a row of units", "'kg'|'cm'"},
        {"a,b,c\n1,2,3\n\"x\ny\",5,6\n7,8\n1,1,1\n", "line 5 has fewer fields", "7|8|NULL"},
        {"a,b\n1,$5\n2,$6\n", "without their units, in \"b\" (as \"$5\" on line 2)", "1|5\n"},
        {"a,b\n1,$5\n2,€6\n", "line 2: \"$5\" and, on line 3, \"€6\" differ in their units",
         "'$5'"},
        {"a,b\n1,950K\n2,1.2M\n", "kept text that a search reads as numbers", "'950K'"},
        {"1,2\n3,4\n", "line 1 was taken as the header%--no-header", "3|4"},
        {"Sales,,\n1,2,3\n4,5,6\n", "line 1 was taken as the header%--skip 1", "1|2|3"},
        {"Staff,Secret,\nname,city,job\nAnn,Rome,cook\n", "line 1%title, pass --skip 1", "'name'"},
        {"a,b\nx,2\ny,4\nTotal,6\n,\nSource: ONS,\n", "line 4 looks like a totals row", "'Total'"},
        {"a,b\nw,1\nx,2\ny,4\nall,7\nSource: ONS,\n", "line 5 looks like a totals row", "'all'"},
        {"a,b\nTotal,6\nx,2\ny,4\n", "line 2 looks like a totals row", "'Total'"},
        {"a,b\nWorld,7\nx,2\ny,4\nz,1\n", "line 2 looks like a totals row", "'World'"},
        {"a,b\nx,2\nSubtotal,2\ny,5\nSubtotal,5\nz,1\n",
         "line 3 looks like a totals row (with 1 more", "'z'"},
        {"a,b,c\nx,Rome,1\ny,\",2\nz,\",3\n", "line 3 opens a quote%look like rows", "',2\nz,'"},
        {"a,b\r\nx,Rome\r\ny,\"\r\nz,\"\r\n", "line 3 opens a quote%look like rows", "'z,'"},
        {"a\tb\tc\n1\t\"Hi\t1\n2\tx\t2\n3\ty\"\t3\n", "line 2 opens a quote%look like rows", "'Hi"},
        {"a;lat\n1,5;52.123\n2,5;48.456\n", "line 2: \"52.123\" in \"lat\" was read as 52123 only",
         "52123"},
        {"a,b\n1.5,\"1,234\"\n", "line 2: \"1,234\" in \"b\" was read as 1234 only", "1234"},
        {HEADER ROWS "Ann Lee,,,\n", "line 5: \"Ann Lee\" could be a note", "'Ann Lee'|NULL"},
        {HEADER ROWS "Alien: Covenant,,,\nExported,2020-01-01,,\n", "line 5%a note (with 1 more",
         "'Exported'"},
        {HEADER ROWS "\nBob,,,\nSource: ONS,,,\n", "line 6%could be a note%footer of 1", "'Bob'"},
        {"a,b\nx,1\n\ny,2\n\nAnn Lee,\n", "line 6%could be a note", "'Ann Lee'"},
        {HEADER "Note: in euros,,,\n" ROWS, "line 2%could be a note", "'Note: in euros'"},
        {"a,b\nx,1\ny,2\nSource: ONS, 2020\n", "line 4%could be a note", "'Source: ONS'|2020"},
        {"a b c\n1 2 x\n4 5 y\n", "line 2%--sep space", "'1 2 x'"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_rows("1", "SELECT %Q LIKE '%%%q%%'", import(cases[i][0], ""), cases[i][1]);
        assert_contains(table(), cases[i][2]);
    }
    import(cases[0][0], "--dates mdy");
    assert_contains(table(), "'2020-01-02'");
    import(cases[1][0], "--decimal point");
    assert_contains(table(), "1|1234\n");
    import(cases[1][0], "--decimal=comma");
    assert_contains(table(), "1|1.234\n");
}

static void test_rejects_lossy_input(void **state) {
    const char *const cases[][3] = {
        {"a,b\r\n1,2\r\n3,4,5\r\n6,7\r\n", "", "line 3 has 3 fields, but the header has 2"},
        {"a,b\n1,2\n3,\"x\n4,y\n", "", "line 3 opens a quote"},
        {"a,b\n1,\"x\n2,y\n3,\"z\"\n", "", "line 2 opens a quote"},
        {"a,b\n1,x\n2,caf\xe9\n", "",
         "line 3 is not UTF-8 text at the byte 0xe9 (\"caf\\xe9\"); name the file's encoding"},
        {"a,b\n1,\xe9\n", "--encoding ascii", "line 2 is not valid ascii"},
        {"a\n", "--encoding klingon", "no encoding"},
        {"\n\n", "", "is empty"},
        {"a\n", "--seperator ;", "did you mean \"--sep\"?"},
        {"a\n", "--dates soon", "dmy"},
        {"a\n", "--skip -1", "--skip takes"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_contains(get_import_error(cases[i][0], cases[i][1]), cases[i][2]);
    }
    const char *with_nul = format("printf 'a,b\\n1,x\\0\\n' | %s :memory: '.import - t'", REPL);
    assert_contains(run_repl((const char *[]){"sh", "-c", with_nul, nullptr}, nullptr, false),
                    "line 2 has a NUL byte");
    assert_contains(kfold_fails("nowhere.csv"), "cannot open nowhere.csv");
}

/* Rows are inserted a chunk behind their reading, so a later fault is often met sooner. */
static void test_reports_first_error(void **state) {
    const char *const later_faults[] = {"3,4,5\n", "3,\"x\n4,y\n"};
    const int rows_between[] = {1, 400, 900};
    const char *file = get_scratch_path("t.db");
    kfold(file, "CREATE TABLE t(a CHECK (a > 0), b)");
    for (size_t i = 0; i < LENGTH(later_faults) * LENGTH(rows_between); i++) {
        const char *row = format("1,%.*c\n", 3000, 'x');
        const char *before = replace_all(format("%.*c", 500, '#'), "#", row);
        const char *between = replace_all(format("%.*c", rows_between[i / 2], '#'), "#", row);
        const char *text = format("a,b\n%s0,x\n%s%s", before, between, later_faults[i % 2]);
        assert_contains(
            kfold_fails(file, format(".import %s t --append", write_file("t.csv", text))),
            "line 502 cannot be stored");
    }
}

static void test_reports_unsupported_encodings(void **state) {
    const char *path = get_scratch_path("wide.csv");
    run_repl((const char *[]){"iconv", "-f", "UTF-8", "-t", "UTF-16", "-o", path,
                              write_file("t.csv", HEADER ROWS), nullptr},
             nullptr, true);
    assert_contains(kfold_fails(path), "--encoding utf-16");
    assert_contains(
        kfold(":memory:", format(".import %s --encoding utf-16", path), "SELECT name FROM wide"),
        "Zoë");
}

static void test_rejects_input_over_limits(void **state) {
    const int max = 16 << 20;
    import(format("a,b\n1,%.*c\n", max, 'x'), "");
    assert_rows(format("%d", max), "SELECT length(b) FROM t");
    assert_contains(get_import_error(format("a,b\n1,%.*c\n", max + 1, 'x'), ""),
                    "line 2 has a field over the limit of 16 MB");
    const char *endless = format("(echo a,b; echo '1,\"'; yes) | %s :memory: '.import - t'", REPL);
    assert_contains(run_repl((const char *[]){"sh", "-c", endless, nullptr}, nullptr, false),
                    "16 MB");
    create_counter(2001);
    const char *names = query("SELECT group_concat('c' || i) FROM n WHERE i > 1");
    assert_contains(import(names, ""), "2000 columns");
    assert_contains(get_import_error(format("c1,%s", names), ""), "limit of 2000 columns");
}

static void test_existing_table_requires_flag(void **state) {
    import("a,b,c\n1,x,007\n", "");
    const char *before = table(), *file = get_scratch_path("t.db");
    const char *const failures[][3] = {
        {"a\n2\n", "", "--append or --replace"},
        {"a,bb\n2,y\n", "--append", "no column \"bb\" to append to; did you mean \"b\"?"},
        {"a\n007\n", "--append", "would lose digits"},
        {format("a,b\n%s3,4,5\n",
                replace_all(format("%.*c", 1000, '#'), "#", format("1,%.*c\n", 3000, 'x'))),
         "--replace", "line 1002"},
    };
    for (size_t i = 0; i < LENGTH(failures); i++) {
        assert_contains(
            kfold_fails(file, format(".import %s t %s", write_file("t.csv", failures[i][0]),
                                     failures[i][1])),
            failures[i][2]);
        assert_string_equal(table(), before);
    }
    assert_contains(append("C;A\n1,50;2\n"), "no column \"b\"");
    assert_string_equal(table(), format("%s\n2|NULL|'1,50'", before));
    kfold(file, format(".import %s t --replace", write_file("t.csv", "z\n1\n")));
    assert_rows("1", "SELECT * FROM t");
}

static void test_append_uses_existing_column_formats(void **state) {
    import("empty;day;whole;name\n;2020-01-01;1;x\n", "");
    append("empty;day;whole\n1,5;NA;9007199254740993\nNA;NA;0,5\n");
    assert_contains(table(), "\n1.5|NULL|9007199254740993|NULL\nNULL|NULL|0.5|NULL");
    assert_contains(append("name;whole\n2,5;1\n"), "kept numbers as they are spelled");

    import("real,whole\n1.5,1\n", "");
    const char *const losses[] = {"real\n9007199254740993\n", "real\n1e999\n", "whole\n-1e999\n"};
    for (size_t i = 0; i < LENGTH(losses); i++) {
        assert_contains(
            kfold_fails(get_scratch_path("t.db"),
                        format(".import %s t --append", write_file("t.csv", losses[i]))),
            "would lose digits");
    }
}

static void test_append_sets_type_of_all_missing_column(void **state) {
    const char *const cases[][2] = {
        {"4;9,5\n5;NA\n", "NULL|NULL|NULL|NULL|9.5|NULL"},
        {"4;31.01.2020\n5;?\n", "NULL|NULL|NULL|NULL|'2020-01-31'|NULL"},
        {"4;FR\n5;NA\n", "'NA'|NULL|'#N/A'|'-'|'FR'|'NA'"},
        {"4;007\n5;12\n", "'NA'|NULL|'#N/A'|'-'|'007'|'12'"}};
    const char *cells = "SELECT group_concat(quote(a), '|') FROM t";
    for (size_t i = 0; i < LENGTH(cases); i++) {
        import(format("n;a\n0;NA\n1;\n2;#N/A\n3;-\n%s", cases[i][0]), "");
        assert_rows(cases[i][1], "%s", cells);
        import("n;a\n0;NA\n1;\n2;#N/A\n", "");
        append("n;a\n3;-\n");
        const char *message = append(format("n;a\n%s", cases[i][0]));
        assert_rows(cases[i][1], "%s", cells);
        assert_int_equal(strstr(message, "had in 3 earlier rows") != nullptr, *cases[i][1] == 'N');
    }
    import("n,a\n0,NA\n", "");
    kfold_fails(get_scratch_path("t.db"),
                format(".import %s t --append", write_file("t.csv", "n,a\n1,5\n007,6\n")));
    assert_rows("'NA'", "%s", cells);
}

static void test_accepts_options_after_file_name(void **state) {
    const char *file = write_file("t.csv", "1:2\n3:4\n");
    assert_string_equal(skip_import_report(kfold(file, "--sep", ":", ".mode csv", "--no-header",
                                                 "--all\nSELECT * FROM t")),
                        "c1,c2\n1,2\n3,4\n");
    assert_contains(kfold_fails(file, "--sepp=:"), "did you mean \"--sep\"?");
    assert_contains(kfold_fails(file, "--sep"), "--sep needs a value");
    assert_contains(kfold_fails(":memory:", "--no-header"), "only a file to be imported");
}

static void test_public_files_have_expected_dimensions(void **state) {
    const char *const files[][2] = {{"cfseal.csv", "30|12"},
                                    {"cfseal_blank.csv", "30|12"},
                                    {"prostate.data", "97|11"},
                                    {"Hitters.csv", "322|21"},
                                    {"winequality-red.csv", "1599|12"},
                                    {"AirQualityUCI.csv", "9357|15"},
                                    {"penguins.csv", "344|8"},
                                    {"penguins_raw.csv", "344|17"},
                                    {"Auto.csv", "397|9"},
                                    {"auto-mpg.data", "398|9"},
                                    {"ames.csv", "2930|83"},
                                    {"gasoline.csv", "60|403"},
                                    {"day.csv", "731|16"},
                                    {"Telco-Customer-Churn.csv", "7043|21"},
                                    {"SAheart.data", "462|11"},
                                    {"API_NY.GDP.MKTP.CD_DS2_en_csv_v2.csv", "248|60"}};
    for (size_t i = 0; i < LENGTH(files); i++) {
        const char *message =
            import(read_file(get_public_file(files[i][0])),
                   strcmp(files[i][0], "auto-mpg.data") ? "" : "--sep space --no-header");
        assert_rows(
            files[i][1],
            "SELECT count(*), (SELECT count(*) FROM pragma_table_info('t', 'file')) FROM t");
        assert_null(strstr(message, "looks like"));
        assert_null(strstr(message, "is among"));
        assert_null(strstr(message, "unnamed;"));
    }
}

/* Its expected values are all text. */
static void test_matches_csv_spectrum(void **state) {
    glob_t files;
    assert_int_equal(
        glob(format("%s/*.csv", get_public_file("csv-spectrum/csvs")), 0, nullptr, &files), 0);
    assert_int_equal(files.gl_pathc, 11);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        import(read_file(files.gl_pathv[i]), "");
        const char *json = read_file(
            replace_all(replace_all(files.gl_pathv[i], "csvs/", "json/"), ".csv", ".json"));
        const char *members = query("SELECT group_concat(printf('%%Q, coalesce('''' || \"%%w\", "
                                    "'''')', name, name)) FROM pragma_table_info('t', 'file')");
        assert_same_rows(format("SELECT key, atom FROM json_tree((SELECT "
                                "json_group_array(json_object(%s)) FROM t))",
                                members),
                         format("SELECT key, atom FROM json_tree(%Q)", json));
    }
    globfree(&files);
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_imports_exported_file_as_clean_table),
        SQL_TEST(test_parses_column_names_and_headers),
        SQL_TEST(test_titles_do_not_change_table),
        SQL_TEST(test_footers_do_not_change_table),
        SQL_TEST(test_preserves_order_of_sparse_rows),
        SQL_TEST(test_imports_space_separated_r_tables),
        SQL_TEST(test_regular_files_produce_no_notes),
        SQL_TEST(test_import_is_lossless),
        SQL_TEST(test_out_of_range_numbers_remain_text),
        SQL_TEST(test_imports_last_line),
        SQL_TEST(test_loads_ambiguous_input_with_note),
        SQL_TEST(test_rejects_lossy_input),
        SQL_TEST(test_reports_first_error),
        SQL_TEST(test_reports_unsupported_encodings),
        SQL_TEST(test_rejects_input_over_limits),
        SQL_TEST(test_existing_table_requires_flag),
        SQL_TEST(test_append_uses_existing_column_formats),
        SQL_TEST(test_append_sets_type_of_all_missing_column),
        SQL_TEST(test_accepts_options_after_file_name),
        SQL_TEST(test_public_files_have_expected_dimensions),
        SQL_TEST(test_matches_csv_spectrum),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
