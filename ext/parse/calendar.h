/* Conversion of parsed date fields to Gregorian dates. */
#pragma once

#include "parse/parsed_cell.h"

constexpr double JULIAN_DAY_OF_1970 = 2440587.5;
constexpr int DAY_MS = 86400000;

/* Start of the 100-year window for two-digit years, unless the column determines another. */
constexpr int DEFAULT_FIRST_YEAR = 1950;

typedef struct {
    int year, month, day;
} Day;

/* Assigns the fields of `written` by `order`. Does not expand the year or validate the date. */
static inline Day apply_date_order(const DateFields *written, DateOrder order) {
    const int *parts = written->parts;
    if (order == ORDER_YMD && written->form != PARTS_DAY_MONTH_YEAR) {
        return (Day){parts[0], parts[1], parts[2]};
    }
    if (order == ORDER_MDY && written->form == PARTS_IN_ANY_ORDER) {
        return (Day){parts[2], parts[0], parts[1]};
    }
    return (Day){parts[2], parts[1], parts[0]};
}

/* Returns the year in [`first_year`, `first_year` + 99] whose last two digits are `short_year`. */
static inline int expand_year(int short_year, int first_year) {
    int year = first_year - first_year % 100 + short_year;
    return year + 100 * (year < first_year);
}

/* julianday() less JULIAN_DAY_OF_1970, rounded as SQL rounds it so that an exported model agrees.
 * Years are counted from March, so that a leap day comes last, and from one 400-year cycle early,
 * so that every division is of a positive number. */
static inline double days_since_1970(Day day, int64_t milliseconds) {
    static const int since_march[] = {0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};
    unsigned years = (unsigned)(day.year + 400 - (day.month <= 2)), centuries = years / 100;
    int64_t days = 365 * years + years / 4 - centuries + centuries / 4;
    int64_t since_1970 =
        (days + (since_march[day.month] + day.day - 865566)) * DAY_MS + milliseconds;
    return ((double)since_1970 + JULIAN_DAY_OF_1970 * DAY_MS) / DAY_MS - JULIAN_DAY_OF_1970;
}
