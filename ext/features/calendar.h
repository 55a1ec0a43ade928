/* Features derived from a date or a time: its hour, weekday and month, which are categorical, and
 * its day of the month and of the year, which are numeric. */
#pragma once

#include "features/feature_kind.h"

typedef enum {
    PART_HOUR,
    PART_WEEKDAY,
    PART_MONTH,
    PART_DAY_OF_MONTH,
    PART_DAY_OF_YEAR,
    PART_COUNT
} CalendarPart;

extern const FeatureKind CALENDAR_FEATURES[PART_COUNT];

/* Returns PART_COUNT for any other kind. */
CalendarPart get_calendar_part(const FeatureKind *kind);

/* The statistics that select a column's calendar features. */
struct CalendarSummary {
    size_t count; /* of the rows that have a value */
    double span;  /* in days */
    bool has_missing;
    /* By part: the minimum and maximum, and for a categorical part a bit for each value. */
    int min[PART_COUNT], max[PART_COUNT];
    uint32_t values[PART_COUNT];
};

/* Returns false if `value` is out of range for `part`. */
bool calendar_summary_add(CalendarSummary *summary, CalendarPart part, double value);

/* Returns the level of a fitted categorical feature for a value of its part, or for -1 if the date
 * is missing. NO_TERM if it has none. */
uint32_t find_calendar_level(const Feature *feature, int value);

/* Returns the part as an SQL integer, given the SQL of the date in days since 1970. */
const char *format_calendar_sql(const Sql *sql, CalendarPart part, const char *days);
