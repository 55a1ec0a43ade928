/* Random expressions from SQLite's grammar, as `where` and as a target. On a typed table each must
 * give what plain SQL gives, and on a table of text what plain SQL gives on the typed copy. The
 * generator leaves out only the forms in which the manual has a column read otherwise. */
#include "support/noise.h"
#include "support/test.h"

constexpr int ROW_COUNT = 24;
constexpr int EXPRESSION_COUNT = 1200; /* in each test */
constexpr int MAX_DEPTH = 3;

/* In a template, `#` and a letter stand for an operand of that class:
 *
 *   n  a number: the only class that a target may compute with
 *   w  words: the only class whose stored text equals its typed text on every table
 *   d  an ISO date
 *   b  a condition
 *   a  any of those
 *   o  a comparison operator
 *
 * A capital letter stands for a column of the class, and `@` for the table. */
static const char *const NUMBER_TEMPLATES[] = {
    "#n + #n",
    "#n - #n",
    "#n * #n",
    "#n / #n",
    "#n % 7",
    "- #n",
    "+ #n",
    "~ #N",
    "#N & 6",
    "#N | 1",
    "#N << 1",
    "#N >> 1",
    "(#n)",
    "abs(#n)",
    "round(#n, 1)",
    "max(#n, #n)",
    "min(#n, 9)",
    "coalesce(#n, #n)",
    "ifnull(#n, 0)",
    "nullif(#n, 3)",
    "iif(#b, #n, #n)",
    "length(#w)",
    "instr(#w, 'a')",
    "CAST(#n AS INTEGER)",
    "CAST(#n AS NUMERIC(10, 2))",
    "CAST(#w AS REAL)",
    "CASE WHEN #b THEN #n ELSE #n END",
    "CASE #N WHEN 3 THEN #n WHEN '5' THEN 1 END",
    "(SELECT #n)",
    "(SELECT max(#N) FROM @)",
    "(SELECT #N FROM @ ORDER BY #N DESC, rowid LIMIT 1)",
    "(SELECT count(*) FILTER (WHERE u.match > #n) FROM @ u)",
    "(SELECT sum(u.match) OVER (ORDER BY u.end, u.rowid) FROM @ u LIMIT 1 OFFSET 5)",
    "(SELECT max(match) FROM (SELECT match FROM @ WHERE end < 9))",
    "(SELECT max(end) FROM other WHERE key = 'b')",
    "(SELECT max(u.real - #n) FROM @ u)",
    "(SELECT count(*) FROM (SELECT key FROM other) WHERE key > 'a')",
    "('[4, 7, 1, 9]' ->> CAST(abs(#N % 4) AS INT))",
    "('{\"a\": 4}' ->> 'a')",
    "('[4, 7, 1, 9, 2, 6]' ->> \"index\")",
    "(julianday(#d) - 2459000)",
    "(#b)",
    "rowid"};

static const char *const WORD_TEMPLATES[] = {"(#w || #w)",
                                             "upper(#w)",
                                             "substr(#w, 1, 2)",
                                             "replace(#w, 'a', 'b')",
                                             "coalesce(#w, 'none')",
                                             "nullif(#w, 'a')",
                                             "iif(#b, #w, #w)",
                                             "max(#w, 'b')",
                                             "CASE WHEN #b THEN #w END",
                                             "(#w COLLATE NOCASE)",
                                             "typeof(#N)",
                                             "(5 || 'a')",
                                             "CAST(#n AS TEXT)",
                                             "printf('%s', #N)",
                                             "(SELECT min(#W) FROM @)",
                                             "(#w)"};

static const char *const DATE_TEMPLATES[] = {"coalesce(#d, '9999')",
                                             "max(#d, #d)",
                                             "date(#d, '+20 days')",
                                             "iif(#b, #d, #d)",
                                             "(#d)",
                                             "CASE WHEN #b THEN #d ELSE #d END",
                                             "(SELECT min(#D) FROM @)",
                                             "nullif(#d, '2020-08-09')"};

static const char *const CONDITION_TEMPLATES[] = {
    "#n #o #n",
    "#n #o #n",
    "#w #o #w",
    "#d #o #d",
    "#N #o '5'",
    "'3.0' #o #N",
    "#W #o 5",
    "#N #o #W",
    "'{\"a\": 4}' ->> 'a' #o #N",
    "#N #o '[4]' ->> 0",
    "#N #o '1' || '0'",
    "#N #o ('a' = #W)",
    "coalesce(#N, 'none') #o 3",
    "#W #o 5 || 'a'",
    "#D #o '2020-09'",
    "#a ISNULL",
    "#a NOTNULL",
    "#a NOT NULL",
    "#a IS NULL",
    "#a IS NOT NULL",
    "#n IS TRUE",
    "#N",
    "#b AND #b",
    "#b OR #b",
    "NOT #b",
    "(#b)",
    "(#b) #o (#b)",
    "#n BETWEEN #n AND #n",
    "#N NOT BETWEEN '2' AND 9",
    "#d BETWEEN #d AND #d",
    "#n IN (3, #n, 5)",
    "#N IN ('3', '5')",
    "#N NOT IN (1, 2)",
    "#w IN ('a', #w)",
    "#N IN (VALUES (1), (3))",
    "#N IN ()",
    "#N IN numbers",
    "#n IN (SELECT #N FROM @ WHERE #b)",
    "#N IN (SELECT end FROM other)",
    "(#N, #W) #o (3, 'b')",
    "(#N, #D) IN (SELECT match, \"order\" FROM @)",
    "#w LIKE 'a%'",
    "#w NOT GLOB '*b'",
    "#w LIKE #w ESCAPE '!'",
    "EXISTS (SELECT 1 FROM other o WHERE o.end > #n)",
    "EXISTS (SELECT 1 FROM @ u WHERE u.match = @.end)",
    "#W IN (SELECT key FROM @ GROUP BY key HAVING (count(*)) > 3 AND (max(match) > 9))",
    "#N /* #N */ #o -- #W\n #N"};

/* In a target, these compare the stored text. */
static const char *const WHERE_TEMPLATES[] = {"#N #o 'word'", "#N IN ('3', '5', 'x')",
                                              "#D #o 'word'", "(#D - 1) #o 2019", "#W + 1 #o 6"};

static const char *const OPERATORS[] = {"=",
                                        "==",
                                        "<>",
                                        "!=",
                                        "<",
                                        "<=",
                                        ">",
                                        ">=",
                                        "IS",
                                        "IS NOT",
                                        "IS DISTINCT FROM",
                                        "IS NOT DISTINCT FROM"};

/* Keywords and the names of functions and types, in each kind of quotes. */
static const char *const NUMBER_COLUMNS[] = {"match",       "end",  "@.end", "[index]",
                                             "filter",      "real", "`abs`", "\"@\".\"match\"",
                                             "main.@.real", "over", "like"};
static const char *const WORD_COLUMNS[] = {"key", "replace", "@.key", "\"group\""};
static const char *const DATE_COLUMNS[] = {"\"order\"", "date", "@.date"};

static const char *const NUMBER_LITERALS[] = {"0", "3", "5", "2.5", ".5", "1e1", "0x0A", "NULL"};
static const char *const WORD_LITERALS[] = {"'a'", "'B'", "'ab'", "'5a'", "'it''s'"};
static const char *const DATE_LITERALS[] = {"'2020-08-09'", "'2020-09-01'", "'2020-09-05 12:00'"};

/* Each column's name, declared type, value, and text in a file that spells it. */
static const char *const COLUMNS[][4] = {
    {"match", "INTEGER", "nullif(i * 7 % 13, 6)", "v || ' kg'"},
    {"end", "INTEGER", "nullif(i * 5 % 17 - 3, 2)", "' ' || v"},
    {"index", "INTEGER", "i % 6", "v"},
    {"filter", "INTEGER", "nullif(i * i * 997 % 2000003, 997)", "printf('%,d', v) || ' EUR'"},
    {"real", "REAL", "nullif(i % 9 * 1.25, 2.5)", "printf('%!g', v)"},
    {"abs", "REAL", "i % 7 * 0.5", "'$' || printf('%g', v)"},
    {"over", "INTEGER", "nullif(i % 4, 2)", "v"},
    {"like", "INTEGER", "i * 11 % 14", "v || '%'"},
    {"key", "TEXT", "'[\"a\", \"B\", \"ab\", \"b\", null]' ->> (i % 5)", "v"},
    {"replace", "TEXT", "'[\"5a\", \"5\", \"x\", \"6b\", \"A\", \"12\"]' ->> (i % 6)", "v"},
    {"group", "TEXT", "iif(i % 3, 'it''s', 'a')", "v"},
    {"order", "TEXT", "date('2020-07-28', nullif(i, 5) * 3 || ' days')", "strftime('%d/%m/%Y', v)"},
    {"date", "TEXT", "date('2020-08-01', nullif(i % 11, 3) * 4 || ' days')",
     "strftime('%Y/%m/%d', v)"}};

typedef enum { TABLE_TYPED, TABLE_UNTYPED, TABLE_TEXT, TABLE_FORMATTED } TableKind;

static Noise noise;

#define CHOOSE(array) (array)[noise_between(&noise, 0, (int)LENGTH(array) - 1)]

static const char *choose_template(char class, int depth, bool is_target) {
    bool is_leaf = depth >= MAX_DEPTH || noise_uniform(&noise) < 0.45;
    bool is_literal = noise_uniform(&noise) < 0.3;
    switch (class) {
    case 'n':
        return !is_leaf ? CHOOSE(NUMBER_TEMPLATES) : is_literal ? CHOOSE(NUMBER_LITERALS) : "#N";
    case 'w':
        return !is_leaf ? CHOOSE(WORD_TEMPLATES) : is_literal ? CHOOSE(WORD_LITERALS) : "#W";
    case 'd':
        return !is_leaf ? CHOOSE(DATE_TEMPLATES) : is_literal ? CHOOSE(DATE_LITERALS) : "#D";
    case 'b':
        return depth >= MAX_DEPTH                           ? "#N #o #N"
               : !is_target && noise_uniform(&noise) < 0.08 ? CHOOSE(WHERE_TEMPLATES)
                                                            : CHOOSE(CONDITION_TEMPLATES);
    case 'a':
        return CHOOSE(((const char *[]){"#n", "#w", "#d"}));
    case 'N':
        return CHOOSE(NUMBER_COLUMNS);
    case 'W':
        return CHOOSE(WORD_COLUMNS);
    case 'D':
        return CHOOSE(DATE_COLUMNS);
    default:
        return CHOOSE(OPERATORS);
    }
}

static void append_operand(sqlite3_str *sql, char class, int depth, bool is_target) {
    for (const char *template = choose_template(class, depth, is_target); *template; template++) {
        if (*template == '#') {
            append_operand(sql, *++template, depth + 1, is_target);
        } else {
            sqlite3_str_appendchar(sql, 1, *template == '@' ? 't' : *template);
        }
    }
}

static const char *generate_expression(char class, bool is_target) {
    sqlite3_str *sql = sqlite3_str_new(db);
    append_operand(sql, class, 0, is_target);
    const char *text = format("%s", sqlite3_str_value(sql));
    sqlite3_free(sqlite3_str_finish(sql));
    return text;
}

/* Fills the table t of the current database. Text has '' for NULL, as the sqlite3 shell imports it;
 * but `key` keeps its NULLs in a target, which compares a column with a string as it is stored. */
static void create_tables(TableKind kind, bool is_target) {
    const char *definitions = "y", *values = "i";
    for (size_t i = 0; i < LENGTH(COLUMNS); i++) {
        const char *const *column = COLUMNS[i];
        const char *value = column[2];
        if (kind >= TABLE_TEXT && !(is_target && strcmp(column[0], "key") == 0)) {
            value = format("(SELECT iif(v IS NULL, '', '' || (%s)) FROM (SELECT %s v))",
                           kind == TABLE_FORMATTED ? column[3] : "v", value);
        }
        bool has_type = kind == TABLE_TYPED ||
                        (kind >= TABLE_TEXT && strcmp(column[1], "TEXT") == 0) ||
                        kind == TABLE_TEXT;
        definitions = format("%s, \"%w\" %s", definitions, column[0],
                             !has_type             ? ""
                             : kind == TABLE_TYPED ? column[1]
                                                   : "TEXT");
        values = format("%s, %s", values, value);
    }
    create_counter(ROW_COUNT);
    query("CREATE TABLE t(%s); INSERT INTO t SELECT %s FROM n;"
          "CREATE TABLE numbers AS SELECT 2 * i FROM n;"
          "CREATE TABLE other(end INTEGER, key); INSERT INTO other VALUES (3, 'a'), (5, 'b'), (10, "
          "'b')",
          definitions, values);
}

/* The rows of one query as text, or NULL if SQLite rejects it. */
static const char *try_query(sqlite3 *connection, const char *sql) {
    sqlite3_stmt *statement;
    const char *rows = nullptr;
    if (sqlite3_prepare_v2(connection, sql, -1, &statement, nullptr) == SQLITE_OK &&
        sqlite3_step(statement) == SQLITE_ROW) {
        rows = format("%s", sqlite3_column_text(statement, 0));
    }
    sqlite3_finalize(statement);
    return rows;
}

/* A target is made a number of its own for each row, so that it is never missing or constant. */
static void compare_expressions(TableKind kind, bool is_target, uint64_t seed) {
    static const char observed[] =
        "SELECT group_concat(printf('%%.12g', observed)) FROM cv_predict(%Q, 't', NULL, "
        "json_object('target', %Q))";
    sqlite3 *actual = db, *reference;
    assert_int_equal(sqlite3_open(":memory:", &reference), SQLITE_OK);
    db = reference;
    create_tables(kind == TABLE_UNTYPED ? TABLE_UNTYPED : TABLE_TYPED, is_target);
    db = actual;
    create_tables(kind, is_target);
    const char *model =
        query("SELECT model FROM cv_ridge('t', 'match', 2, 1, '{\"features\":\"y\"}')");
    int compared_count = 0, difference_count = 0;
    noise = (Noise){seed};
    for (int i = 0; i < EXPRESSION_COUNT; i++) {
        const char *expression = generate_expression(is_target && i % 2 ? 'n' : 'b', is_target);
        const char *target = format("coalesce(%s, -7) + rowid / 1024.0", expression);
        const char *expected = try_query(
            reference,
            is_target ? format("SELECT group_concat(printf('%%.12g', %s)) FROM t WHERE (%s) OR 1",
                               target, target)
                      : format("SELECT group_concat(rowid) FROM t WHERE %s", expression));
        const char *result =
            try_query(db, is_target ? format(observed, model, target)
                                    : format("SELECT group_concat(row_id) FROM model_predict(%Q, "
                                             "'t', json_object('where', %Q))",
                                             model, expression));
        compared_count += expected != nullptr;
        if (expected && (!result || strcmp(result, expected) != 0) && ++difference_count < 6) {
            print_error("%s\n  gives %.200s\n  not   %.200s\n", expression,
                        result ? result : sqlite3_errmsg(db), expected);
        }
    }
    assert_int_equal(sqlite3_close(reference), SQLITE_OK);
    assert_int_equal(difference_count, 0);
    assert_in_range(compared_count, EXPRESSION_COUNT * 9 / 10, EXPRESSION_COUNT);
}

static void test_where_on_typed_table(void **state) {
    compare_expressions(TABLE_TYPED, false, 1);
}

static void test_where_on_table_without_declared_types(void **state) {
    compare_expressions(TABLE_UNTYPED, false, 2);
}

static void test_where_on_text_table(void **state) {
    compare_expressions(TABLE_TEXT, false, 3);
}

static void test_where_on_spelled_table(void **state) {
    compare_expressions(TABLE_FORMATTED, false, 4);
}

static void test_target_on_typed_table(void **state) {
    compare_expressions(TABLE_TYPED, true, 5);
}

static void test_target_on_text_table(void **state) {
    compare_expressions(TABLE_TEXT, true, 6);
}

static void test_target_on_spelled_table(void **state) {
    compare_expressions(TABLE_FORMATTED, true, 7);
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_where_on_typed_table),
        SQL_TEST(test_where_on_table_without_declared_types),
        SQL_TEST(test_where_on_text_table),
        SQL_TEST(test_where_on_spelled_table),
        SQL_TEST(test_target_on_typed_table),
        SQL_TEST(test_target_on_text_table),
        SQL_TEST(test_target_on_spelled_table),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
