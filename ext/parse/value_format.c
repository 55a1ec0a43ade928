#include "parse/value_format.h"

#include <stdio.h>
#include <stdlib.h>

const char *const DECIMAL_NAMES[] = {"point", "comma"};
const char *const ORDER_NAMES[] = {"dmy", "mdy", "ymd"};

static inline Match match_numeral(const ValueFormat *format, const Numeral *numeral,
                                  bool is_formatted, double *value) {
    Decimal decimal = format->conventions.decimal;
    *value = is_decimal_separator(numeral->marks, decimal) ? numeral->value / 1000 : numeral->value;
    if (!is_formatted) {
        return MATCH_FOUND;
    }
    if ((numeral->marks == MARKS_POINT && decimal == DECIMAL_COMMA) ||
        (numeral->marks == MARKS_COMMA && decimal == DECIMAL_POINT)) {
        return MATCH_OTHER_FORMAT;
    }
    return numeral->marks >= MARKS_AMBIGUOUS_POINT && !decimal ? MATCH_AMBIGUOUS : MATCH_FOUND;
}

/* For any cell of a numeric column but an ordinary number in the column's unit. */
static Match match_quantity(const ValueFormat *format, const ParsedCell *cell, double *value) {
    Quantity quantity = {};
    double factor = NAN, second;
    if (is_extended_format(format) && read_quantity(cell, &quantity) &&
        !(quantity.notation & ~format->notations)) {
        factor =
            get_unit_factor(&quantity.unit, &format->unit, format->notations & NOTATION_MAGNITUDES);
    }
    if (isnan(factor)) {
        bool is_stray = (format->notations & NOTATION_STRAYS) && cell->kind != CELL_INFINITE &&
                        cell->kind != CELL_BLOB;
        return is_stray ? MATCH_STRAY : cell->kind == CELL_NUMBER ? MATCH_OTHER_FORMAT : MATCH_NONE;
    }
    Match match = match_numeral(format, &quantity.numerals[0], true, value);
    Match second_match = match_numeral(format, &quantity.numerals[1], true, &second);
    *value = quantity.unit.two_part
                 ? *value + copysign(second, *value) / quantity.unit.two_part->ratio
                 : (*value + second) / 2 * factor;
    if (quantity.numerals->marks == MARKS_COMMA && !format->conventions.decimal) {
        return MATCH_AMBIGUOUS;
    }
    return match == MATCH_FOUND ? second_match : match;
}

/* Returns the format's order, or else the first that gives a valid date. */
static DateOrder get_date_order(const ValueFormat *format, const ParsedCell *cell) {
    if (format->conventions.order) {
        return format->conventions.order;
    }
    unsigned orders = cell->day.orders;
    orders &= has_trait(cell, TRAIT_YEAR_LAST) ? ~(1U << ORDER_YMD) : orders;
    return orders ? (DateOrder)__builtin_ctz(orders) : ORDER_DMY;
}

static inline Day resolve_day(const ValueFormat *format, const DateFields *written,
                              DateOrder order) {
    Day day = apply_date_order(written, order);
    if (!written->has_full_year) {
        day.year =
            expand_year(day.year, format->first_year ? format->first_year : DEFAULT_FIRST_YEAR);
    }
    return day;
}

static Match match_date(const ValueFormat *format, const ParsedCell *cell, double *value) {
    DateOrder order = get_date_order(format, cell);
    if (!(cell->day.orders >> order & 1)) {
        return MATCH_OTHER_FORMAT;
    }
    *value = days_since_1970(resolve_day(format, &cell->day, order), cell->time.milliseconds);
    return has_trait(cell, TRAIT_AMBIGUOUS_DATE) && !format->conventions.order ? MATCH_AMBIGUOUS
                                                                               : MATCH_FOUND;
}

static double get_time_in_days(const ParsedCell *cell) {
    return (double)cell->time.milliseconds / DAY_MS;
}

Match convert_cell_value(const ValueFormat *format, const ParsedCell *cell, double *value) {
    if (format->kind == COLUMN_NUMBERS && !cell_is_absent(cell)) {
        const Numeral *numeral = &cell->numeral;
        return cell->kind == CELL_NUMBER && (!numeral->unit || numeral->unit == format->unit.known)
                   ? match_numeral(format, numeral, has_trait(cell, TRAIT_FORMATTED), value)
                   : match_quantity(format, cell, value);
    }
    if (cell->kind == CELL_DATE && format->kind == COLUMN_DATES) {
        return match_date(format, cell, value);
    }
    if (cell->kind == CELL_TIME && format->kind == COLUMN_TIMES) {
        *value = get_time_in_days(cell);
        Trait other = format->time_parts == 2 ? TRAIT_THREE_PARTS : TRAIT_TWO_PARTS;
        return format->time_parts && has_trait(cell, other) ? MATCH_OTHER_FORMAT : MATCH_FOUND;
    }
    return cell_is_absent(cell) ? MATCH_MISSING : MATCH_NONE;
}

IsoText format_iso_date(const ValueFormat *format, const ParsedCell *cell) {
    constexpr int MAX_FRACTION = sizeof ".123456789" - 1;
    const TimeFields *time = &cell->time;
    Day day = resolve_day(format, &cell->day, get_date_order(format, cell));
    char clock[20] = "", zone[16] = "";
    if (time->is_given) {
        (void)snprintf(clock, sizeof clock,
                       time->has_seconds ? " %02d:%02d:%02d%.*s" : " %02d:%02d", time->hour,
                       time->minute, time->second,
                       (int)size_min(time->fraction_length, MAX_FRACTION),
                       time->fraction ? time->fraction : "");
    }
    if (time->has_zone) {
        int minutes = abs(time->zone_minutes);
        (void)snprintf(zone, sizeof zone, "%c%02d:%02d", time->zone_minutes < 0 ? '-' : '+',
                       minutes / 60, minutes % 60);
    }
    IsoText iso;
    (void)snprintf(iso.text, sizeof iso.text,
                   cell->day.is_whole_month ? "%04d-%02d" : "%04d-%02d-%02d%s%s", day.year,
                   day.month, day.day, clock, zone);
    return iso;
}

Value convert_cell_label(const ValueFormat *format, const ParsedCell *cell, IsoText *storage) {
    Value label = cell_get_label(cell);
    double number;
    Match match = convert_cell_value(format, cell, &number);
    if (match == MATCH_STRAY || (match == MATCH_MISSING && format->kind != COLUMN_TEXT)) {
        label.kind = VALUE_MISSING;
    }
    if (match != MATCH_FOUND) {
        return label;
    }
    if (format->kind == COLUMN_NUMBERS && label.kind != VALUE_LONG_INTEGER) {
        return number_value(number);
    }
    if (cell->kind == CELL_DATE && has_trait(cell, TRAIT_FORMATTED)) {
        *storage = format_iso_date(format, cell);
        label = text_value(storage->text, strlen(storage->text));
    }
    label.number = number;
    return label;
}

/* The lowest bit of a packed value indicates whether it is a date. Above that, a number has its
 * marks, its sign and its digits; a date has its form, its parts, and its time counted from the day
 * before, since a zone can move it there. */
constexpr int MARKS_BITS = 3;
constexpr int FORM_BITS = 2;
constexpr int SHORT_PART_BITS = 7;
constexpr int YEAR_BITS = 14;

static uint64_t push_bits(uint64_t bits, int width, int field) {
    return bits << width | (uint64_t)field;
}

static int pop_bits(uint64_t *bits, int width) {
    int field = (int)(*bits & ((1U << width) - 1));
    *bits >>= width;
    return field;
}

static double tag_packed_value(uint64_t fields, bool is_date) {
    uint64_t bits = PACKED_TAG | push_bits(fields, 1, is_date);
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

double pack_numeral(const Numeral *numeral) {
    if (numeral->marks < MARKS_AMBIGUOUS_POINT) {
        return numeral->value;
    }
    uint64_t fields = push_bits((uint64_t)fabs(numeral->value), 1, numeral->value < 0);
    return tag_packed_value(push_bits(fields, MARKS_BITS, (int)numeral->marks), false);
}

double pack_value(const ParsedCell *cell) {
    const DateFields *day = &cell->day;
    if (cell->kind == CELL_NUMBER) {
        return pack_numeral(&cell->numeral);
    }
    if (cell->kind == CELL_TIME) {
        return get_time_in_days(cell);
    }
    if (day->form == PARTS_DAY_MONTH_YEAR && day->has_full_year) {
        return days_since_1970(apply_date_order(day, ORDER_DMY), cell->time.milliseconds);
    }
    uint64_t fields = (uint64_t)(cell->time.milliseconds + DAY_MS);
    fields = push_bits(fields, SHORT_PART_BITS, day->parts[0]);
    fields = push_bits(fields, SHORT_PART_BITS, day->parts[1]);
    fields = push_bits(fields, YEAR_BITS, day->parts[2]);
    return tag_packed_value(push_bits(fields, FORM_BITS, (int)day->form), true);
}

double unpack_value(const ValueFormat *format, uint64_t bits) {
    bits &= ~PACKED_TAG;
    if (!pop_bits(&bits, 1)) {
        DecimalSeparator marks = (DecimalSeparator)pop_bits(&bits, MARKS_BITS);
        double sign = pop_bits(&bits, 1) ? -1 : 1, value = sign * (double)bits;
        return is_decimal_separator(marks, format->conventions.decimal) ? value / 1000 : value;
    }
    DateFields day = {.form = (PartsForm)pop_bits(&bits, FORM_BITS)};
    day.parts[2] = pop_bits(&bits, YEAR_BITS);
    day.parts[1] = pop_bits(&bits, SHORT_PART_BITS);
    day.parts[0] = pop_bits(&bits, SHORT_PART_BITS);
    day.has_full_year = day.parts[2] >= 100;
    return days_since_1970(resolve_day(format, &day, format->conventions.order),
                           (int64_t)bits - DAY_MS);
}
