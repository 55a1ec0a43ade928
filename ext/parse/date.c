/* read_date_cell: a day, a month or a quarter, with any weekday before it and time after it; or a
 * time alone. julianday()'s formats are parsed identically, and not marked as formatted. */
#include "parse/calendar.h"
#include "parse/cursor.h"

constexpr int MAX_DATE_LENGTH = 80;
constexpr int MAX_HOUR_DIGITS = 6;
constexpr int MAX_ZONE_HOURS = 14;
constexpr int MINUTE_MS = 60000;

/* Four bare digits are parsed as a year only in this range. */
constexpr int FIRST_LIKELY_YEAR = 1800;
constexpr int LAST_LIKELY_YEAR = 2200;

typedef struct {
    int value;
    size_t digits; /* 0 for a month's name */
    bool is_foreign;
    char mark; /* the first byte between it and the part before; or 0 */
} Part;

/* The valid order varies by cell, so this avoids unpredictable branches. */
static inline bool day_exists(Day day) {
    static const int lengths[] = {0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if ((day.month == 2) & (day.day == 29)) {
        return day.year % 4 == 0 && (day.year % 100 != 0 || day.year % 400 == 0);
    }
    return (day.day >= 1) & (day.day <= lengths[day.month & -(day.month <= 12)]);
}

constexpr int EVERY_ORDER = 1 << ORDER_DMY | 1 << ORDER_MDY | 1 << ORDER_YMD;

/* Sets `day.orders` of `cell` to the orders that give a valid date, and the traits that follow.
 * Returns false if no order does. */
static bool find_valid_orders(ParsedCell *cell) {
    constexpr int FIRST_FULL_YEAR = 1000;
    DateFields *written = &cell->day;
    const int *parts = written->parts;
    set_trait(cell, TRAIT_SHORT_YEAR, !written->has_full_year);
    if (!has_trait(cell, TRAIT_FORMATTED)) { /* julianday() accepts day 31 in any month */
        bool is_day = parts[0] >= 1 && parts[0] <= 31 && parts[1] >= 1 && parts[1] <= 12;
        written->orders = is_day ? EVERY_ORDER : 0;
        return is_day;
    }
    if (written->has_full_year && parts[2] < FIRST_FULL_YEAR) {
        return false;
    }
    bool is_dmy = day_exists(apply_date_order(written, ORDER_DMY));
    if (written->form == PARTS_DAY_MONTH_YEAR) {
        written->orders = is_dmy ? EVERY_ORDER : 0;
        return is_dmy;
    }
    bool is_mdy = day_exists(apply_date_order(written, ORDER_MDY));
    bool is_ymd = !written->has_full_year && day_exists(apply_date_order(written, ORDER_YMD));
    written->orders = (unsigned)(is_dmy << ORDER_DMY | is_mdy << ORDER_MDY | is_ymd << ORDER_YMD);
    is_ymd &= !has_trait(cell, TRAIT_YEAR_LAST);
    bool day_could_be_month =
        is_dmy & is_mdy & (written->form == PARTS_IN_ANY_ORDER) & (parts[0] != parts[1]);
    bool day_could_be_year = is_ymd & (is_dmy | is_mdy) & (parts[0] != parts[2]);
    set_trait(cell, TRAIT_AMBIGUOUS_DATE, day_could_be_month | day_could_be_year);
    return written->orders != 0;
}

ALWAYS_INLINE bool read_pair(TextCursor *cursor, int max, int *value) {
    const char *text = cursor->next;
    if (!is_digit(text[0]) || !is_digit(text[1])) {
        return false;
    }
    cursor->next += 2;
    *value = 10 * (text[0] - '0') + text[1] - '0';
    return *value <= max;
}

/* Skips and returns a word of `kind`, or NULL. */
ALWAYS_INLINE const Word *skip_word(TextCursor *cursor, WordKind kind) {
    size_t length = get_word_length(cursor);
    const Word *word = length ? word_find(kind, cursor->next, length) : nullptr;
    cursor->next += word ? length : 0;
    return word;
}

/* Returns the milliseconds, rounded. */
ALWAYS_INLINE int read_fraction(TextCursor *cursor, TimeFields *time) {
    const char *text = cursor->next;
    if (text[0] != '.' || !is_digit(text[1])) {
        return 0;
    }
    int tenths_of_ms = 0;
    for (int scale = 1000; is_digit(*++cursor->next); scale /= 10) {
        tenths_of_ms += scale * (*cursor->next - '0');
    }
    time->fraction = text;
    time->fraction_length = (size_t)(cursor->next - text);
    return (tenths_of_ms + 5) / 10;
}

/* A name such as Z, GMT or EST; an offset such as +01, +0100 or +01:00; or both, as in GMT+8. A
 * description in brackets may follow both, as JavaScript writes it, and a name may follow an
 * offset, as Go does. */
ALWAYS_INLINE bool read_zone(TextCursor *cursor, ParsedCell *cell) {
    TimeFields *time = &cell->time;
    const char *start = cursor->next;
    const Word *name = is_letter(*start) ? skip_word(cursor, WORD_ZONE) : nullptr;
    time->has_zone = name;
    time->zone_minutes = name ? name->meaning : 0;
    bool is_behind = skip_byte(cursor, '-');
    if (!is_behind && !skip_byte(cursor, '+')) {
        set_trait(cell, TRAIT_FORMATTED, cursor->next - start > 1);
        return true;
    }
    int hours, minutes = 0;
    if (name && is_digit(cursor->next[0]) && !is_digit(cursor->next[1])) {
        hours = *cursor->next++ - '0';
    } else if (!read_pair(cursor, MAX_ZONE_HOURS, &hours)) {
        return false;
    }
    if ((skip_byte(cursor, ':') || is_digit(*cursor->next)) && !read_pair(cursor, 59, &minutes)) {
        return false;
    }
    if (name && cursor->end[-1] == ')' && skip_text(cursor, " (")) {
        cursor->next = cursor->end;
    } else if (!name && skip_byte(cursor, ' ')) {
        name = skip_word(cursor, WORD_ZONE);
    }
    set_trait(cell, TRAIT_FORMATTED, name || cursor->next - start != sizeof "+01:00" - 1);
    time->has_zone = true;
    time->zone_minutes = (is_behind ? -1 : 1) * (60 * hours + minutes);
    return true;
}

/* Skips AM or PM, with or without periods. Returns 0 for AM, 12 for PM, or -1. */
ALWAYS_INLINE int skip_am_pm(TextCursor *cursor) {
    const char *text = cursor->next;
    bool is_afternoon = to_lower(*text) == 'p';
    if (!is_afternoon & (to_lower(*text) != 'a')) {
        return -1;
    }
    bool has_points = text[1] == '.';
    if (to_lower(text[1 + has_points]) != 'm' || (has_points && text[3] != '.')) {
        return -1;
    }
    cursor->next += has_points ? 4 : 2;
    return 12 * is_afternoon;
}

/* Parses the text after the minutes or seconds. Sets *is_of_day if it implies a time of day. */
ALWAYS_INLINE bool finish_time(TextCursor cursor, ParsedCell *cell, bool *is_of_day) {
    TimeFields *time = &cell->time;
    int milliseconds = time->has_seconds ? read_fraction(&cursor, time) : 0;
    *is_of_day = !at_end(&cursor);
    if (*is_of_day) {
        const char *spaces = cursor.next;
        skip_spaces(&cursor);
        set_trait(cell, TRAIT_FORMATTED, *spaces != ' ' && cursor.next > spaces);
        int half = skip_am_pm(&cursor);
        if (half >= 0) {
            if (time->hour < 1 || time->hour > 12) {
                return false;
            }
            time->hour = time->hour % 12 + half;
            set_trait(cell, TRAIT_FORMATTED, true);
            skip_spaces(&cursor);
        }
        if (!read_zone(&cursor, cell) || !at_end(&cursor)) {
            return false;
        }
    }
    int64_t minutes = 60 * (int64_t)time->hour + time->minute - time->zone_minutes;
    time->milliseconds = minutes * MINUTE_MS + (int64_t)1000 * time->second + milliseconds;
    time->is_given = true;
    return true;
}

/* H:MM or H:MM:SS, with `mark` as the separator. */
ALWAYS_INLINE bool read_clock(TextCursor *cursor, char mark, TimeFields *time,
                              size_t *hour_digits) {
    uint64_t hour = 0;
    *hour_digits = read_digits(cursor, &hour);
    if (*hour_digits == 0 || *hour_digits > MAX_HOUR_DIGITS || !skip_byte(cursor, mark) ||
        !read_pair(cursor, 59, &time->minute)) {
        return false;
    }
    time->hour = (int)hour;
    time->has_seconds = skip_byte(cursor, mark);
    return !time->has_seconds || read_pair(cursor, 59, &time->second);
}

/* A time without a date counts as formatted only if it has more than hours, minutes and seconds,
 * since plain SQL can parse any H:MM:SS. */
static bool read_time_only(TextCursor cursor, ParsedCell *cell) {
    TimeFields *time = &cell->time;
    bool is_negative = skip_byte(&cursor, '-'), is_of_day;
    size_t hour_digits;
    if (!read_clock(&cursor, ':', time, &hour_digits)) {
        return false;
    }
    if (!time->has_seconds && *cursor.next == '.') { /* 25:30.5 can only be minutes and seconds */
        *time = (TimeFields){.minute = time->hour, .second = time->minute, .has_seconds = true};
        set_trait(cell, TRAIT_FORMATTED, true);
    }
    if (!finish_time(cursor, cell, &is_of_day)) {
        return false;
    }
    time->milliseconds *= is_negative ? -1 : 1;
    cell->kind = CELL_TIME;
    set_trait(cell, TRAIT_FORMATTED, is_negative);
    set_trait(cell, time->has_seconds ? TRAIT_THREE_PARTS : TRAIT_TWO_PARTS, !is_of_day);
    return true;
}

ALWAYS_INLINE void skip_separator(TextCursor *cursor) {
    do {
        while (!at_end(cursor) && (*cursor->next == '-' || *cursor->next == '/' ||
                                   *cursor->next == '.' || *cursor->next == ',')) {
            cursor->next++;
        }
        if (is_digit(*cursor->next)) {
            return;
        }
        skip_spaces(cursor);
    } while (*cursor->next == '-' && !at_end(cursor));
}

ALWAYS_INLINE bool read_part(TextCursor *cursor, Part *part) {
    uint64_t value = 0;
    part->digits = read_digits(cursor, &value);
    part->value = (int)(value & INT32_MAX);
    const Word *month = part->digits ? nullptr : skip_word(cursor, WORD_MONTH);
    part->is_foreign = month && month->is_foreign;
    part->value = month ? month->meaning : part->value;
    return part->digits ? part->digits <= 4 && part->digits != 3 : month != nullptr;
}

/* Leaves `cursor` unchanged if there is no further part. */
ALWAYS_INLINE bool read_next_part(TextCursor *cursor, Part *part) {
    TextCursor ahead = *cursor;
    part->mark = *ahead.next;
    skip_separator(&ahead);
    while (!read_part(&ahead, part)) {
        if (part->digits || !skip_word(&ahead, WORD_FILLER)) {
            return false;
        }
        skip_separator(&ahead);
    }
    *cursor = ahead;
    return true;
}

ALWAYS_INLINE bool is_likely_year(Part part) {
    return part.digits == 4 && part.value >= FIRST_LIKELY_YEAR && part.value <= LAST_LIKELY_YEAR;
}

ALWAYS_INLINE void set_day(ParsedCell *cell, int day, int month, Part year) {
    cell->day = (DateFields){.parts = {day, month, year.value},
                             .form = PARTS_DAY_MONTH_YEAR,
                             .has_full_year = year.digits == 4};
}

/* 2018Q1, 2018-Q1, Q1 2018 and 2018M01. A week, 2018-W05, is a CELL_BAD_DATE. */
static bool read_period(TextCursor cursor, ParsedCell *cell) {
    Part year, number;
    bool starts_with_year = is_digit(*cursor.next);
    if (starts_with_year && !read_part(&cursor, &year)) {
        return false;
    }
    skip_separator(&cursor);
    if (at_end(&cursor)) {
        return false;
    }
    char letter = to_lower(*cursor.next++);
    if ((letter != 'q' && !(starts_with_year && (letter == 'm' || letter == 'w'))) ||
        !is_digit(*cursor.next) || !read_part(&cursor, &number) ||
        (!starts_with_year && !read_next_part(&cursor, &year)) || !at_end(&cursor) ||
        !is_likely_year(year) || number.digits > 2) {
        return false;
    }
    set_day(cell, 1, letter == 'q' ? 3 * number.value - 2 : number.value, year);
    cell->day.is_whole_month = true;
    cell->kind = letter != 'w' && find_valid_orders(cell) ? CELL_DATE : CELL_BAD_DATE;
    set_trait(cell, TRAIT_FORMATTED, true);
    return cell->kind == CELL_DATE || letter == 'w';
}

/* 2020-12, 12/2020, Dec 2020 and Dec-20. A day and a month without a year are a bad date. */
static bool read_month(Part first, Part second, ParsedCell *cell) {
    const Part parts[] = {first, second};
    bool has_year_first = parts[0].digits == 4;
    Part year = parts[!has_year_first], month = parts[has_year_first];
    char mark = parts[1].mark;
    bool is_joined = mark == '-' || mark == '/';
    bool is_iso =
        has_year_first && mark == '-' && cell->length == sizeof "2020-12" - 1 && month.digits == 2;
    bool is_short = month.digits == 0 && year.digits == 2 && (is_joined || mark == '.');
    if (!is_iso && !is_short && !(is_likely_year(year) && (month.digits == 0 || is_joined))) {
        Part name = parts[parts[0].digits > 0], day = parts[parts[0].digits == 0];
        cell->kind = CELL_BAD_DATE;
        return name.digits == 0 && !name.is_foreign && day.digits > 0 && day.digits <= 2 &&
               (is_joined || mark == ' ');
    }
    set_day(cell, 1, month.value, year);
    cell->day.is_whole_month = true;
    set_trait(cell, TRAIT_FORMATTED, !is_iso);
    set_trait(cell, TRAIT_MONTH_YEAR, is_short);
    bool could_be_season =
        has_year_first && month.digits == 2 && month.value == (year.value + 1) % 100;
    bool could_be_code = is_short && month.is_foreign && (month.value == 9 || month.value == 10);
    set_trait(cell, TRAIT_NAME_LIKE, could_be_season || could_be_code); /* SET-01, OUT-13 */
    return month.digits <= 2 && find_valid_orders(cell);
}

/* Returns whether `parts` have the layout of a date. */
ALWAYS_INLINE bool arrange_parts(const Part parts[3], size_t length, ParsedCell *cell) {
    size_t first = parts[0].digits, second = parts[1].digits, third = parts[2].digits;
    char mark = parts[1].mark;
    bool has_name = first == 0 || second == 0;
    bool is_punctuated = (mark == parts[2].mark && (mark == '-' || mark == '/' || mark == '.')) ||
                         (first == 4 && (unsigned char)mark >= 0x80);
    if ((!has_name && !is_punctuated) || second > 2 || third == 0 || first + second == 0 ||
        (first == 4 ? third > 2 : third < 2)) {
        return false;
    }
    if (first == 4) {
        set_day(cell, parts[2].value, parts[1].value, parts[0]);
    } else if (first == 0) {
        set_day(cell, parts[1].value, parts[0].value, parts[2]);
    } else {
        set_day(cell, parts[0].value, parts[1].value, parts[2]);
        bool could_start_with_year = (first == 2) & (third == 2);
        cell->day.form = !has_name               ? PARTS_IN_ANY_ORDER
                         : could_start_with_year ? PARTS_AROUND_MONTH
                                                 : PARTS_DAY_MONTH_YEAR;
        set_trait(cell, TRAIT_YEAR_LAST,
                  (third == 2) & (has_name | (mark != '-') | !could_start_with_year));
    }
    set_trait(cell, TRAIT_FORMATTED,
              first != 4 || second != 2 || third != 2 || mark != '-' ||
                  length != sizeof "2020-12-31" - 1);
    set_trait(cell, TRAIT_NAME_LIKE, !has_name & (mark == '.') & (first + second + third < 6));
    return true;
}

/* Parses the optional time after a day. Other trailing digits make the date invalid. */
ALWAYS_INLINE bool read_rest(TextCursor cursor, ParsedCell *cell) {
    if (at_end(&cursor)) {
        return true;
    }
    bool is_joined = skip_byte(&cursor, '-') || skip_byte(&cursor, '_');
    while (skip_byte(&cursor, ' ') || skip_byte(&cursor, 'T') || skip_byte(&cursor, '\t')) {
    }
    if (!is_digit(*cursor.next) && !at_end(&cursor)) {
        set_trait(cell, TRAIT_FORMATTED, true);
        (void)(skip_byte(&cursor, ',') || skip_byte(&cursor, ':') || skip_byte(&cursor, '-'));
        skip_spaces(&cursor);
        (void)(skip_word(&cursor, WORD_FILLER) || skip_word(&cursor, WORD_ZONE));
        skip_spaces(&cursor);
    }
    if (!is_digit(*cursor.next)) {
        return at_end(&cursor) && !is_joined;
    }
    /* 09.15.00 and 09-15-00 are times too, as in file names; 09.15 could be a decimal. */
    const char *clock = cursor.next;
    bool has_other_mark =
        cursor.end - clock > 5 && (clock[2] == '.' || clock[2] == '-') && clock[5] == clock[2];
    size_t hour_digits;
    bool is_of_day;
    if (!read_clock(&cursor, (char)(has_other_mark ? clock[2] : ':'), &cell->time, &hour_digits) ||
        cell->time.hour > 24 || !finish_time(cursor, cell, &is_of_day)) {
        cell->kind = CELL_BAD_DATE;
        return !is_joined; /* 2020-12-31-001 is a code */
    }
    set_trait(cell, TRAIT_FORMATTED, hour_digits != 2 || is_joined || has_other_mark);
    return true;
}

/* 20141013T000000, or with a space and colons. */
static bool read_compact(TextCursor cursor, ParsedCell *cell) {
    uint64_t digits = 0;
    if (read_digits(&cursor, &digits) != 8 || (*cursor.next != 'T' && *cursor.next != ' ')) {
        return false;
    }
    Part year = {.value = (int)(digits / 10000), .digits = 4};
    set_day(cell, (int)(digits % 100), (int)(digits / 100 % 100), year);
    set_trait(cell, TRAIT_FORMATTED, true);
    TimeFields *time = &cell->time;
    bool is_of_day;
    cursor.next++;
    if (!is_likely_year(year) || !find_valid_orders(cell) || !read_pair(&cursor, 24, &time->hour)) {
        return false;
    }
    (void)skip_byte(&cursor, ':');
    if (!read_pair(&cursor, 59, &time->minute)) {
        return false;
    }
    time->has_seconds = skip_byte(&cursor, ':') || is_digit(*cursor.next);
    return (!time->has_seconds || read_pair(&cursor, 59, &time->second)) &&
           finish_time(cursor, cell, &is_of_day);
}

bool read_date_cell(const char *text, size_t length, ParsedCell *restrict cell) {
    if (length < sizeof "9:10" - 1 || length > MAX_DATE_LENGTH) {
        return false;
    }
    const TextCursor whole = {text, text + length};
    TextCursor cursor = whole;
    cell_init(cell, CELL_DATE, text, length);
    cell->time = (TimeFields){};
    Part parts[3];
    bool has_part = read_part(&cursor, &parts[0]);
    if (*cursor.next == ':' || *text == '-') {
        return read_time_only(whole, cell);
    }
    if (!has_part && parts[0].digits > 0) {
        return read_compact(whole, cell);
    }
    if (!has_part && !(skip_word(&cursor, WORD_WEEKDAY) && read_next_part(&cursor, &parts[0]))) {
        return to_lower(*text) == 'q' && read_period(whole, cell);
    }
    if (!read_next_part(&cursor, &parts[1])) {
        return parts[0].digits == 4 && read_period(whole, cell);
    }
    if (at_end(&cursor)) {
        return read_month(parts[0], parts[1], cell);
    }
    /* In "4 out of 10", out is not the Portuguese October. */
    if (!read_next_part(&cursor, &parts[2]) || (parts[1].is_foreign && strstr(text, " out of "))) {
        return false;
    }
    bool has_name = parts[0].digits == 0 || parts[1].digits == 0;
    if (*cursor.next == ':' && parts[2].digits <= 2) { /* the third part is an hour */
        /* The year may be last, as in Wed Oct 19 21:19:24 +0000 2018. */
        TextCursor year = {whole.end - strlen(" 2018"), whole.end};
        cursor = (TextCursor){cursor.next - parts[2].digits, year.next};
        if (!has_name || !skip_byte(&year, ' ') || !read_part(&year, &parts[2]) ||
            !is_likely_year(parts[2])) {
            cell->kind = CELL_BAD_DATE;
            return has_name || parts[1].mark == '/';
        }
    }
    if (!arrange_parts(parts, (size_t)(cursor.next - text), cell) || !read_rest(cursor, cell)) {
        return false;
    }
    if (!find_valid_orders(cell)) {
        cell->kind = CELL_BAD_DATE;
        return has_name || is_likely_year(parts[0]) || is_likely_year(parts[2]) ||
               cell->time.is_given;
    }
    return true;
}
