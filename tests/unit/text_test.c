/* Numbers and dates as text, against the C library and SQLite. */
#include "parse/value_format.h"
#include "support/noise.h"
#include "support/test.h"
#include "util/number.h"

static void test_number_parser_matches_strtod(void **state) {
    Noise noise = {1};
    for (int i = 0; i < 200000; i++) {
        char text[400];
        double value = noise_normal(&noise) * pow(10, noise_between(&noise, -12, i % 9 ? 20 : 300)),
               parsed;
        (void)snprintf(text, sizeof text, i % 2 ? "%.*f" : "%.*g", noise_between(&noise, 0, 21),
                       value);
        assert_true(number_parse(text, strlen(text), &parsed));
        assert_true(parsed == strtod(text, nullptr));
        Value cell = value_from_text(text, strlen(text));
        assert_true(value_is_number(&cell) && cell.number == parsed);
        assert_true(strtod(DIGITS(value), nullptr) == value);
    }
}

static void test_rejects_partial_numerals(void **state) {
    const char *const texts[] = {"",    "-",     ".",    "+.",  "e5",  "1e",  "1e+", "1,5",
                                 "1 2", "1.2.3", "0x10", "--1", "nan", "inf", "1f",  "1_000"};
    for (size_t i = 0; i < LENGTH(texts); i++) {
        double parsed;
        assert_false(number_parse(texts[i], strlen(texts[i]), &parsed));
        Value cell = value_from_text(texts[i], strlen(texts[i]));
        assert_false(value_is_number(&cell));
    }
}

static void test_date_parser_matches_julianday(void **state) {
    const char *const times[] = {"",
                                 " 12:34",
                                 "T23:59:59",
                                 " 24:00:00",
                                 "T01:02:03.5Z",
                                 " 10:00-08:00",
                                 " 10:00 +14:00",
                                 " 1:00",
                                 " 10:60",
                                 "T10:00+0100",
                                 " noon",
                                 "Z"};
    Noise noise = {2};
    for (size_t i = 0; i < 3000; i++) {
        const char *text = format("%04d-%02d-%02d%s", noise_between(&noise, 400, 9998),
                                  noise_between(&noise, 0, 13), noise_between(&noise, 0, 32),
                                  times[i % LENGTH(times)]);
        double days;
        ParsedCell cell;
        read_cell(text, strlen(text), &cell);
        bool is_date =
            convert_cell_value(&(ValueFormat){.kind = COLUMN_DATES}, &cell, &days) == MATCH_FOUND &&
            !has_trait(&cell, TRAIT_FORMATTED);
        assert_close(is_date ? days : NAN, query_number("SELECT julianday(%Q) - 2440587.5", text),
                     0);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_number_parser_matches_strtod),
        cmocka_unit_test(test_rejects_partial_numerals),
        SQL_TEST(test_date_parser_matches_julianday),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
