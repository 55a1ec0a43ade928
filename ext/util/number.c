#include "util/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/platform.h"
#include "util/text.h"

static size_t skip_digits(const char **cursor) {
    const char *start = *cursor;
    while (is_digit(**cursor)) {
        ++*cursor;
    }
    return (size_t)(*cursor - start);
}

static void skip_sign(const char **cursor) {
    *cursor += **cursor == '-' || **cursor == '+';
}

bool number_parse(const char *text, size_t length, double *number) {
    const char *cursor = text;
    skip_sign(&cursor);
    size_t digits = skip_digits(&cursor);
    if (*cursor == '.') {
        cursor++;
        digits += skip_digits(&cursor);
    }
    if (digits > 0 && to_lower(*cursor) == 'e') {
        cursor++;
        skip_sign(&cursor);
        digits = skip_digits(&cursor);
    }
    if (digits == 0 || cursor != text + length) {
        return false;
    }
    *number = strtod_c_locale(text);
    return true;
}

NumberText number_text(double number) {
    NumberText result;
    void *previous = locale_use_c();
    for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        (void)snprintf(result.text, sizeof result.text, "%.*g", precision, number);
        if (strtod(result.text, nullptr) == number) {
            break;
        }
    }
    locale_restore(previous);
    return result;
}

NumberText format_real_literal(double number) {
    if (isinf(number)) {
        return number > 0 ? (NumberText){"9e999"} : (NumberText){"-9e999"};
    }
    NumberText literal = number_text(number);
    if (!strpbrk(literal.text, ".e")) {
        memcpy(literal.text + strlen(literal.text), ".0", sizeof ".0");
    }
    return literal;
}
