#include "view/numbers.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

FormattedNumber format_significant(double number, int digits) {
    FormattedNumber result;
    bool is_long_whole = fabs(number) >= pow(10, digits) - 0.5 && fabs(number) < 1e12;
    (void)snprintf(result.text, sizeof result.text, is_long_whole ? "%.*f" : "%.*g",
                   is_long_whole ? 0 : digits, number);
    return result;
}

FormattedNumber format_grouped(double count) {
    char digits[24];
    FormattedNumber result = {{0}};
    (void)snprintf(digits, sizeof digits, "%.0f", count);
    for (size_t i = 0, length = strlen(digits), end = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) {
            result.text[end++] = ',';
        }
        result.text[end++] = digits[i];
    }
    return result;
}

FormattedNumber format_rounded(double number, double size, int digits) {
    size = fabs(size);
    if (!(size >= 1e-6 && size < 1e15)) {
        return format_significant(number, digits);
    }
    int decimals = digits - 1 - (int)floor(log10(size));
    double scale = pow(10, decimals), value = round(number * scale) / scale;
    char plain[32];
    FormattedNumber result;
    (void)snprintf(plain, sizeof plain, "%.*f", decimals > 0 ? decimals : 0, fabs(value));
    (void)snprintf(result.text, sizeof result.text, "%s%.24s%.20s", value < 0 ? "-" : "",
                   format_grouped(floor(fabs(value))).text, plain + strcspn(plain, "."));
    return result;
}
