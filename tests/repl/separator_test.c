/* Seeded random tables, saved with each separator, style of quoting and line end, must all import
 * as the table that they are. */
#include "support/noise.h"
#include "support/repl.h"

constexpr int TABLES = 600;
constexpr int MAX_COLUMNS = 5;
constexpr int MAX_ROW_COUNT = 12;

typedef enum { QUOTE_IF_NEEDED, QUOTE_TEXT, QUOTE_ALL, QUOTING_COUNT } Quoting;

typedef struct {
    char separator;
    Quoting quoting;
    const char *line_end;
    bool has_decimal_commas, has_row_names, has_final_line_end;
} Style;

static void put_field(sqlite3_str *file, const Style *style, const char *text, bool is_text,
                      bool is_first) {
    const char special[] = {style->separator, '"', '\n', '\0'};
    bool is_quoted = style->quoting == QUOTE_ALL || (style->quoting == QUOTE_TEXT && is_text) ||
                     strpbrk(text, special);
    sqlite3_str_appendchar(file, !is_first, style->separator);
    sqlite3_str_appendf(file, is_quoted ? "\"%w\"" : "%s", text);
}

/* Gives the cell as SQL's quote() would. The first column is never empty, so that no row is. */
static const char *put_cell(sqlite3_str *file, const Style *style, Noise *noise, bool is_text,
                            bool is_first) {
    static const char *const texts[] = {"oak",        "red oak",    "oak; red", "oak, red",
                                        "oak|ash",    "oak\tash",   "5\" disk", "\"oak\" tree",
                                        "two\nlines", "a, b; c, d", "ash",      "elm"};
    if (!is_first && noise_between(noise, 1, 5) == 1) {
        put_field(file, style, "", is_text, false);
        return "NULL";
    }
    if (is_text) {
        const char *text = texts[noise_between(noise, 0, LENGTH(texts) - 1)];
        put_field(file, style, text, true, is_first);
        return format("%Q", text);
    }
    int whole = noise_between(noise, -99, 99), tenths = noise_between(noise, 1, 9);
    put_field(file, style, format("%d%c%d", whole, style->has_decimal_commas ? ',' : '.', tenths),
              false, is_first);
    return format("%d.%d", whole, tenths);
}

static Style draw_style(Noise *noise) {
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    Style style = {.separator = ",;\t|"[noise_between(noise, 0, 3)]};
    style.quoting = (Quoting)noise_between(noise, 0, QUOTING_COUNT - 1);
    style.line_end = line_ends[noise_between(noise, 0, LENGTH(line_ends) - 1)];
    style.has_decimal_commas = noise_between(noise, 0, 1);
    style.has_row_names = noise_between(noise, 0, 2) == 0;
    style.has_final_line_end = noise_between(noise, 0, 3) > 0;
    return style;
}

/* Gives the file's text, and sets *expected to a row of quoted cells for each of its rows. */
static const char *draw_file(Noise *noise, const char **expected) {
    Style style = draw_style(noise);
    int columns = noise_between(noise, 2, MAX_COLUMNS),
        rows = noise_between(noise, 3, MAX_ROW_COUNT);
    bool is_text[MAX_COLUMNS] = {};
    sqlite3_str *file = sqlite3_str_new(nullptr);
    for (int column = 0; column < columns; column++) {
        is_text[column] = noise_between(noise, 0, 1);
        bool is_unnamed = column == 0 && style.has_row_names;
        put_field(file, &style, is_unnamed ? "" : format("c%d", column), true, column == 0);
    }
    *expected = "";
    for (int row = 1; row <= rows; row++) {
        sqlite3_str_appendall(file, style.line_end);
        if (style.has_row_names) {
            put_field(file, &style, format("%d", row), true, true);
        }
        *expected = format("%s%s%s", *expected, row > 1 ? "\n" : "",
                           style.has_row_names ? format("%d", row)
                                               : put_cell(file, &style, noise, is_text[0], true));
        for (int column = 1; column < columns; column++) {
            *expected =
                format("%s|%s", *expected, put_cell(file, &style, noise, is_text[column], false));
        }
    }
    sqlite3_str_appendall(file, style.has_final_line_end ? style.line_end : "");
    return format("%z", sqlite3_str_finish(file));
}

static void test_every_dialect_gives_same_table(void **state) {
    Noise noise = {11};
    const char *files[TABLES], *expected[TABLES], *script = "BEGIN;\n";
    for (int i = 0; i < TABLES; i++) {
        files[i] = draw_file(&noise, &expected[i]);
        script = format("%s.import %s --no-footer\n", script,
                        write_file(format("t%d.csv", i), files[i]));
    }
    run_repl((const char *[]){REPL, get_scratch_path("all.db"), nullptr},
             format("%sCOMMIT;\n", script), true);
    query("ATTACH %Q AS imported", get_scratch_path("all.db"));
    for (int i = 0; i < TABLES; i++) {
        const char *cells = query(
            "SELECT group_concat(printf('quote(\"%%w\")', name)) FROM pragma_table_info('t%d')", i);
        const char *actual = query("SELECT %s FROM t%d", cells, i);
        if (strcmp(actual, expected[i]) != 0) {
            fail_msg("table %d:\n%s\nwas read as:\n%s", i, files[i], actual);
        }
    }
}

int main() {
    const struct CMUnitTest tests[] = {SQL_TEST(test_every_dialect_gives_same_table)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
