/* Exact, locale-independent conversion between doubles and text. */
#pragma once

#include <stddef.h>

/* 2^53 - 1: every integer up to this magnitude is exactly representable as a double. */
constexpr long long MAX_EXACT_INTEGER = 9007199254740991;

/* Reads [sign] digits [. digits] [e [sign] digits], which must fill the `length` bytes. The byte
 * after them must be readable and unable to continue a number, as a NUL or a space is. A number
 * too large for a double becomes infinite. */
bool number_parse(const char *text, size_t length, double *number);

typedef struct {
    char text[32];
} NumberText;

/* Formats `number` with the fewest significant digits, from 15 to 17, that round-trip. */
NumberText number_text(double number);
#define DIGITS(number) (number_text(number).text)

/* Formats `number` as an SQL real literal: with a point or exponent, and infinity as 9e999. */
NumberText format_real_literal(double number);
