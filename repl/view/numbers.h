/* Number formatting for display. */
#pragma once

#include <stddef.h>

typedef struct {
    char text[48];
} FormattedNumber;

constexpr int TABLE_DIGITS = 6;
constexpr int PROSE_DIGITS = 4;
constexpr int HEADLINE_DIGITS = 3;

/* Formats `number` with about `digits` significant digits. Only extreme magnitudes get an
 * exponent. */
FormattedNumber format_significant(double number, int digits);
#define FORMAT_NUMBER(number) (format_significant(number, PROSE_DIGITS).text)

/* Rounds `number` at the decimal place that gives `size` `digits` significant digits, and adds
 * thousands separators. Numbers shown together should use the same `size`. */
FormattedNumber format_rounded(double number, double size, int digits);
#define FORMAT_ROUNDED(number) (format_rounded(number, number, HEADLINE_DIGITS).text)

/* Formats a non-negative integer with thousands separators. */
FormattedNumber format_grouped(double count);
#define FORMAT_COUNT(count) (format_grouped((double)(count)).text)
