#include "features/calendar.h"

#include <string.h>

#include "features/category.h"
#include "features/model_json.h"
#include "features/numeric.h"
#include "util/number.h"

constexpr int MAX_VALUES = 24;
constexpr int MIN_ROWS_PER_LEVEL = 10;
constexpr int MIN_ROWS_FOR_DAYS = 100;
constexpr int MIN_HOURS_OF_TIMES = 6; /* fewer suggest durations, or minutes and seconds */

/* Moves the origin to 1 March of the year -400, a Wednesday, so that every day number is positive.
 * The extra half millisecond exceeds the rounding error of a date. */
constexpr double DAY_OFFSET = 865565 + 0.5 / DAY_MS;

static const char *const WEEKDAYS[] = {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
static const char *const MONTHS[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

static const struct {
    double period, min_span;  /* in days; min_span is 2 periods minus 1 unit */
    int value_count;          /* 0 for a numeric part */
    const char *const *names; /* NULL if the levels are numbers */
} PARTS[] = {[PART_HOUR] = {1, 1.95, MAX_VALUES, nullptr},
             [PART_WEEKDAY] = {7, 13, COUNT_OF(WEEKDAYS), WEEKDAYS},
             [PART_MONTH] = {365, 699, COUNT_OF(MONTHS), MONTHS},
             [PART_DAY_OF_MONTH] = {30, 58, 0, nullptr},
             [PART_DAY_OF_YEAR] = {365, 729, 0, nullptr}};

CalendarPart get_calendar_part(const FeatureKind *kind) {
    CalendarPart part = 0;
    while (part < PART_COUNT && kind != &CALENDAR_FEATURES[part]) {
        part++;
    }
    return part;
}

/* Categorical parts count from 0. The day of the year is that of a leap year, so a holiday always
 * has the same one. The formulas are those of Neri and Schneider (2023). */
static inline int compute_part(CalendarPart part, double days) {
    int64_t day = (int64_t)(days + DAY_OFFSET);
    int since_march = (int)(((4 * day + 3) % 146097 | 3) % 1461 / 4);
    switch (part) {
    case PART_HOUR:
        return (int)((int64_t)((days + DAY_OFFSET) * 24) % 24);
    case PART_WEEKDAY:
        return (int)((day + 2) % 7);
    case PART_MONTH:
        return ((5 * since_march + 2) / 153 + 2) % 12;
    case PART_DAY_OF_MONTH:
        return (5 * since_march + 2) % 153 / 5 + 1;
    default:
        return (since_march + 60) % 366 + 1;
    }
}

static const char *format_floor(const Sql *sql, const char *template, const char *value,
                                double number) {
    return SQL_FORMAT(sql, "CAST(floor(%s) AS BIGINT)",
                      sql_fill(sql, template, value, sql_real(sql, number)));
}

const char *format_calendar_sql(const Sql *sql, CalendarPart part, const char *days) {
    const char *day = format_floor(sql, "@ + $", days, DAY_OFFSET);
    const char *since_march = format_floor(sql, "(((4 * @ + 3) % 146097) | 3) % 1461 / $", day, 4);
    switch (part) {
    case PART_HOUR:
        return sql_fill(sql, "(@ % 24)", format_floor(sql, "(@ + $) * 24", days, DAY_OFFSET), "");
    case PART_WEEKDAY:
        return sql_fill(sql, "((@ + 2) % 7)", day, "");
    case PART_MONTH:
        return sql_fill(sql, "((@ + 2) % 12)",
                        format_floor(sql, "(5 * @ + 2) / $", since_march, 153), "");
    case PART_DAY_OF_MONTH:
        return format_floor(sql, "(5 * @ + 2) % 153 / $ + 1", since_march, 5);
    default:
        return sql_fill(sql, "((@ + 60) % 366 + 1)", since_march, "");
    }
}

static inline void add_value(CalendarSummary *summary, CalendarPart part, int value) {
    bool is_first = summary->values[part] == 0;
    summary->min[part] = is_first || value < summary->min[part] ? value : summary->min[part];
    summary->max[part] = is_first || value > summary->max[part] ? value : summary->max[part];
    summary->values[part] |= 1U << (PARTS[part].value_count ? value : 0);
}

bool calendar_summary_add(CalendarSummary *summary, CalendarPart part, double value) {
    bool is_valid = value >= 0 && value < (PARTS[part].value_count ? PARTS[part].value_count : 367);
    if (is_valid) {
        add_value(summary, part, (int)value);
    }
    return is_valid;
}

static CalendarSummary summarize_rows(const Table *table, const Column *column, RowList rows) {
    CalendarSummary summary = {};
    double min = INFINITY, max = -INFINITY;
    for (size_t i = 0; i < rows.count && job_continues_at(table->job, i); i++) {
        double days = table_get_number(table, column, rows.rows[i]);
        summary.has_missing |= isnan(days) != 0;
        summary.count += isnan(days) ? 0 : 1;
        for (CalendarPart part = 0; part < PART_COUNT && !isnan(days); part++) {
            add_value(&summary, part, compute_part(part, days));
        }
        min = fmin(min, days);
        max = fmax(max, days);
    }
    summary.span = max - min;
    return summary;
}

static bool is_informative(const CalendarSummary *summary, CalendarPart part, ColumnKind kind) {
    int level_count = __builtin_popcount(summary->values[part]);
    int min_rows = PARTS[part].value_count ? MIN_ROWS_PER_LEVEL * level_count : MIN_ROWS_FOR_DAYS;
    if (summary->min[part] == summary->max[part] || summary->count < (size_t)min_rows) {
        return false;
    }
    if (kind == COLUMN_TIMES) {
        return summary->span < 1 && level_count >= MIN_HOURS_OF_TIMES;
    }
    /* Dates at the start or the end of each month denote months. */
    bool is_monthly =
        summary->span > 7 && summary->max[PART_DAY_OF_MONTH] - summary->min[PART_DAY_OF_MONTH] <= 3;
    return summary->span >= PARTS[part].min_span - 1e-6 &&
           (!is_monthly || part == PART_MONTH || part == PART_HOUR);
}

static Value get_label(CalendarPart part, int value) {
    const char *name = value >= 0 && PARTS[part].names ? PARTS[part].names[value] : nullptr;
    return name        ? text_value(name, strlen(name))
           : value < 0 ? (Value){.kind = VALUE_MISSING}
                       : number_value(value);
}

/* Sets `parameters` to the level of each value; index 0 is for a missing date. */
static bool index_levels(Feature *feature, const json_t *, Arena *arena) {
    CalendarPart part = get_calendar_part(feature->kind);
    uint32_t *levels = feature->parameters = NEW(arena, uint32_t, 1 + MAX_VALUES);
    for (int value = -1; levels && value < MAX_VALUES; value++) {
        levels[1 + value] = NO_TERM;
        for (uint32_t i = 0; value < PARTS[part].value_count && i < feature->level_count; i++) {
            Value label = get_label(part, value);
            if (value_compare(&label, &feature->levels[i].value) == 0) {
                levels[1 + value] = i;
            }
        }
    }
    ColumnKind kind = feature->value_format.kind;
    return levels &&
           (kind == COLUMN_DATES || kind == COLUMN_TIMES || model_reject_member(arena, "of"));
}

uint32_t find_calendar_level(const Feature *feature, int value) {
    return ((const uint32_t *)feature->parameters)[1 + value];
}

static bool add_part(Transformer *transformer, const Column *column, CalendarPart part,
                     const CalendarSummary *summary, Arena *arena) {
    size_t count = (size_t)__builtin_popcount(summary->values[part]) + summary->has_missing;
    Feature *feature = transformer_add_feature(transformer, &CALENDAR_FEATURES[part], column,
                                               PARTS[part].value_count ? count : 0, arena);
    if (feature && feature->value_format.kind == COLUMN_DATES) {
        feature->period = PARTS[part].period;
    }
    if (!feature || !feature->levels) {
        return feature != nullptr;
    }
    Level *level = feature->levels;
    for (int value = -1; value < PARTS[part].value_count; value++) {
        if (value < 0 ? summary->has_missing : summary->values[part] >> value & 1) {
            level++->value = get_label(part, value);
        }
    }
    return index_levels(feature, nullptr, arena);
}

/* Adds the features of every part, from one pass over the rows. */
static bool fit_parts(const FeatureKind *, Transformer *transformer, const Table *table,
                      const Column *column, RowList rows) {
    if (column->role != ROLE_DATE || column->calendar_parts == 0 ||
        !(table_has_rows(table) || column->calendar_summary)) {
        return true;
    }
    CalendarSummary summary =
        table_has_rows(table) ? summarize_rows(table, column, rows) : *column->calendar_summary;
    ColumnKind kind = column->type.value_format.kind;
    for (CalendarPart part = 0; part < (kind == COLUMN_DATES ? PART_COUNT : PART_HOUR + 1);
         part++) {
        if ((column->calendar_parts >> part & 1) && summary.values[part] &&
            (column->model_features || is_informative(&summary, part, kind)) &&
            !add_part(transformer, column, part, &summary, table->arena)) {
            return false;
        }
    }
    return true;
}

static void derive_part(const Feature *feature, double *values, size_t count) {
    CalendarPart part = get_calendar_part(feature->kind);
    for (size_t i = 0; i < count; i++) {
        int value = isnan(values[i]) ? -1 : compute_part(part, values[i]);
        uint32_t result = feature->levels ? find_calendar_level(feature, value) : (uint32_t)value;
        values[i] = result == NO_TERM ? NAN : (double)result;
    }
}

static const char *format_part_sql(const Sql *sql, const Feature *feature) {
    return format_calendar_sql(sql, get_calendar_part(feature->kind),
                               format_numeric_sql(sql, feature));
}

static void put_part_sql(Sql *sql, const Feature *feature, const double *values, double unseen) {
    double results[1 + MAX_VALUES] = {};
    Lookup lookup = lookup_begin(sql);
    for (int value = -1; value < PARTS[get_calendar_part(feature->kind)].value_count; value++) {
        uint32_t level = find_calendar_level(feature, value);
        bool is_seen = level != NO_TERM && level_was_seen(&feature->levels[level]);
        results[1 + value] = is_seen ? values[level] : unseen;
        if (value >= 0) {
            lookup_add(&lookup, DIGITS(value), sql_real(sql, results[1 + value]));
        }
    }
    put_imputed_sql(sql, feature, lookup_finish(&lookup, format_part_sql(sql, feature)),
                    results[0]);
}

#define CATEGORICAL_METHODS                                                                        \
    .derive = derive_part, .deserialize = index_levels, .put_level_sql = put_part_sql
#define NUMERIC_METHODS .derive = derive_part, .format_value_sql = format_part_sql

const FeatureKind CALENDAR_FEATURES[] = {
    [PART_HOUR] = {"hour", COLUMN_TEXT, .fit = fit_parts, CATEGORICAL_METHODS},
    [PART_WEEKDAY] = {"weekday", COLUMN_DATES, CATEGORICAL_METHODS},
    [PART_MONTH] = {"month", COLUMN_DATES, CATEGORICAL_METHODS},
    [PART_DAY_OF_MONTH] = {"day_of_month", COLUMN_DATES, NUMERIC_METHODS},
    [PART_DAY_OF_YEAR] = {"day_of_year", COLUMN_DATES, NUMERIC_METHODS}};
