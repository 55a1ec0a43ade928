#include "parse/column_type.h"

constexpr int MIN_CODE_WIDTH = 5;
constexpr int MIN_CODES = 10;
constexpr int MAX_STRAY_PERCENT = 5;

static size_t count_cells(const ColumnCounts *counts, CellKind kind) {
    return counts->kinds[kind].count;
}

static size_t count_with_trait(const ColumnCounts *counts, Trait trait) {
    return counts->traits[trait].count;
}

/* Such as postal codes: five or more digits, all of one width, some with a leading zero. */
static bool is_padded(const ColumnCounts *counts) {
    return count_with_trait(counts, TRAIT_PADDED) > 0 && counts->min_width >= MIN_CODE_WIDTH &&
           counts->min_width == counts->max_width;
}

/* Whether what could be numbers or dates are more likely names of things. */
static bool is_identifier_column(const ColumnCounts *counts) {
    size_t numbers = count_cells(counts, CELL_NUMBER), dates = count_cells(counts, CELL_DATE);
    size_t name_like = count_with_trait(counts, TRAIT_NAME_LIKE);
    return is_padded(counts) || (counts->codes.count >= MIN_CODES && numbers > dates) ||
           (counts->codes.count > 0 && 2 * count_with_trait(counts, TRAIT_EXPONENT) > numbers) ||
           (name_like > 0 && name_like >= numbers + dates);
}

/* Such as "6 months" and "1 year", or "<30" and ">30": a few that each recur. */
static bool is_range_label_column(const ColumnCounts *counts) {
    size_t bands = count_with_trait(counts, TRAIT_BAND);
    return bands == count_cells(counts, CELL_NUMBER) + count_cells(counts, CELL_QUANTITY) &&
           bands > 0 && counts->bands.count <= MAX_LABELS && bands >= 2 * counts->bands.count;
}

/* Such as answers to a multiple-choice question: 4, 2,5 and 1,3,4. Pairs alone could be decimals,
 * but those would repeat a digit or descend, and their two sides would differ in range. */
static bool is_list_column(const ColumnCounts *counts, Decimal given) {
    constexpr int MIN_ASCENDING_PAIRS = 10;
    constexpr int MIN_PAIRS = 100;
    constexpr int MIN_ITEMS = 3;
    const PairCounts *pairs = &counts->pairs;
    size_t lists = count_with_trait(counts, TRAIT_LIST), commas = counts->marks[MARKS_COMMA].count;
    int seconds = __builtin_popcountll(pairs->seconds);
    bool are_pairs = given != DECIMAL_COMMA && pairs->count > 0 && pairs->count == commas;
    bool has_enough_pairs =
        commas >= MIN_PAIRS || (commas >= MIN_ASCENDING_PAIRS && pairs->ascending_count == commas);
    bool shares_items =
        seconds >= MIN_ITEMS && 2 * __builtin_popcountll(pairs->seconds & pairs->firsts) >= seconds;
    return (lists > 1 && 100 * lists > MAX_STRAY_PERCENT * counts_get_value_count(counts)) ||
           (are_pairs && (lists > 0 || (has_enough_pairs && shares_items)));
}

/* The kind of over half the values. Where there are no words, the commonest will do. */
static ColumnKind find_majority_kind(const ColumnCounts *counts) {
    size_t values = counts_get_value_count(counts), others = count_cells(counts, CELL_WORD);
    size_t votes[] = {
        [COLUMN_NUMBERS] =
            count_cells(counts, CELL_NUMBER) + count_cells(counts, CELL_QUANTITY) +
            (others && !count_cells(counts, CELL_NUMBER) ? 0 : count_cells(counts, CELL_INFINITE)),
        [COLUMN_DATES] = count_cells(counts, CELL_DATE) + count_cells(counts, CELL_BAD_DATE),
        [COLUMN_TIMES] = count_cells(counts, CELL_TIME)};
    ColumnKind max = COLUMN_NUMBERS;
    for (ColumnKind kind = COLUMN_DATES; kind <= COLUMN_TIMES; kind++) {
        max = votes[kind] >= votes[max] ? kind : max;
    }
    others += count_cells(counts, CELL_BLOB);
    return values == 0 ? COLUMN_EMPTY : others == 0 || 2 * votes[max] > values ? max : COLUMN_TEXT;
}

static Decimal infer_decimal(const ColumnCounts *counts) {
    size_t point = counts->marks[MARKS_POINT].count, comma = counts->marks[MARKS_COMMA].count;
    return point + comma == 0 ? DECIMAL_UNKNOWN : point >= comma ? DECIMAL_POINT : DECIMAL_COMMA;
}

static OccurrenceCount count_invalid_dates(const ColumnCounts *counts, DateOrder order) {
    OccurrenceCount invalid = {};
    for (unsigned orders = 0; orders < COUNT_OF(counts->in_orders); orders++) {
        if (!(orders >> order & 1)) {
            invalid = occurrences_merge(invalid, counts->in_orders[orders]);
        }
    }
    return invalid;
}

/* A bit for each of the orders that read the most dates. */
static unsigned find_best_orders(const ColumnCounts *counts, DateOrder given) {
    bool allows_year_first = given == ORDER_YMD || count_with_trait(counts, TRAIT_YEAR_LAST) == 0;
    size_t min = SIZE_MAX;
    unsigned best = 0;
    for (DateOrder order = ORDER_DMY; order <= (allows_year_first ? ORDER_YMD : ORDER_MDY);
         order++) {
        size_t invalid = count_invalid_dates(counts, order).count;
        best = invalid < min ? 0 : best;
        min = size_min(min, invalid);
        best |= (unsigned)(invalid == min) << order;
    }
    return best;
}

/* The number of the one bit that is set; or 0, which stands for unknown. */
static unsigned get_single_bit_index(unsigned bits) {
    return __builtin_popcount(bits) == 1 ? (unsigned)__builtin_ctz(bits) : 0;
}

void context_add_column(ColumnContext *context, const ColumnCounts *counts) {
    bool is_text = is_identifier_column(counts) || is_list_column(counts, context->given.decimal);
    ColumnKind kind = is_text ? COLUMN_TEXT : find_majority_kind(counts);
    if (kind == COLUMN_NUMBERS && infer_decimal(counts)) {
        context->decimals |= 1U << infer_decimal(counts);
    } else if (kind == COLUMN_DATES &&
               get_single_bit_index(find_best_orders(counts, ORDER_UNKNOWN))) {
        context->orders |= find_best_orders(counts, ORDER_UNKNOWN);
    }
}

static void set_type_error(ColumnType *type, TypeError type_error, OccurrenceCount example) {
    if (!type->type_error && example.count > 0) {
        type->type_error = type_error;
        type->example = example;
    }
}

/* `mismatched` are those of the column's kind that its format does not parse. */
static void find_invalid_cells(const ColumnCounts *counts, CellKind column_kind,
                               OccurrenceCount mismatched, ColumnType *type) {
    OccurrenceCount strays = mismatched;
    for (CellKind kind = CELL_NUMBER; kind < CELL_KIND_COUNT; kind++) {
        bool is_valid = kind == column_kind || (kind == CELL_WORD && type->strays.count > 0);
        strays = is_valid ? strays : occurrences_merge(strays, counts->kinds[kind]);
    }
    bool are_majority = 2 * strays.count >= counts_get_value_count(counts);
    if (are_majority) {
        set_type_error(type, TYPE_ERROR_UNREADABLE,
                       counts->kinds[column_kind == CELL_NUMBER ? CELL_QUANTITY : CELL_BAD_DATE]);
    }
    bool are_infinite =
        column_kind == CELL_NUMBER && strays.count == count_cells(counts, CELL_INFINITE);
    set_type_error(type, are_infinite ? TYPE_ERROR_INFINITE : TYPE_ERROR_STRAY, strays);
}

static void choose_decimal(const ColumnCounts *counts, const ColumnContext *context,
                           ColumnType *type) {
    Decimal *decimal = &type->value_format.conventions.decimal;
    OccurrenceCount ambiguous = occurrences_merge(counts->marks[MARKS_AMBIGUOUS_POINT],
                                                  counts->marks[MARKS_AMBIGUOUS_COMMA]);
    *decimal = infer_decimal(counts) ? infer_decimal(counts) : context->given.decimal;
    if (*decimal) {
        return;
    }
    *decimal = (Decimal)get_single_bit_index(context->decimals);
    type->is_open = ambiguous.count > 0;
    type->follows_others = type->is_open && *decimal;
    type->example = ambiguous;
    if (!*decimal && type->value_format.is_formatted) {
        set_type_error(type, TYPE_ERROR_AMBIGUOUS, ambiguous);
    }
}

/* An amount of money may have lost its sign, but 0.45 among percentages could be 45%. */
static void infer_number_format(const ColumnCounts *counts, const ColumnContext *context,
                                ColumnType *type) {
    ValueFormat *value_format = &type->value_format;
    value_format->unit.known = counts->units[0];
    value_format->thousands = counts->thousands;
    if (counts->units[0]) {
        bool needs_unit = !is_currency(counts->units[0]) && !counts->units[1];
        type->other = needs_unit ? counts->bare : counts->in_unit[1];
        set_type_error(type, TYPE_ERROR_MIXED,
                       type->other.count ? counts->in_unit[0] : type->other);
    }
    if (!type->type_error) {
        choose_decimal(counts, context, type);
    }
    bool has_commas = value_format->conventions.decimal == DECIMAL_COMMA;
    value_format->is_formatted |= has_commas && counts->marks[MARKS_AMBIGUOUS_POINT].count > 0;
    find_invalid_cells(counts, CELL_NUMBER, counts->marks[has_commas ? MARKS_POINT : MARKS_COMMA],
                       type);
}

/* One way to read a numeric column, and the cells that it leaves unread. */
typedef struct {
    Unit unit;
    unsigned notations;
    size_t read_count, range_count;
    size_t unitless_count; /* of the numbers that lack a unit which the others have */
    bool is_valid;
} Interpretation;

static double get_slot_factor(const UnitCounts *slot, const Interpretation *interpretation) {
    return slot->cells.count ? get_unit_factor(&slot->unit, &interpretation->unit,
                                               interpretation->notations & NOTATION_MAGNITUDES)
                             : NAN;
}

static Interpretation interpret_column(const ColumnCounts *counts, Unit unit, unsigned notations) {
    /* A magnitude continues the plain numbers, as in 950 and 1.2k. Far above them it is a unit or a
     * code, as in 280 and 295 K, or 53 and 41M. */
    constexpr double MAX_MAGNITUDE_GAP = 300;
    /* Far above the numbers with a unit, a plain one has another, as in 5'11" and 180. */
    constexpr double MAX_UNITLESS_RATIO = 10;
    size_t bare =
        count_cells(counts, CELL_NUMBER) - counts->in_unit[0].count - counts->in_unit[1].count;
    Interpretation result = {unit, notations, .read_count = bare};
    double min_factor = INFINITY, max_factor = 0, min_scaled = INFINITY;
    double max_unscaled = counts->max_bare, max_with_unit = 0;
    size_t scaled_count = 0;
    for (const UnitCounts *slot = counts->by_unit; slot < counts->by_unit + MAX_COUNTED_UNITS;
         slot++) {
        double factor = get_slot_factor(slot, &result);
        if (isnan(factor)) {
            continue;
        }
        result.read_count += slot->cells.count;
        result.range_count += slot->range_count;
        result.notations |= slot->notations;
        max_with_unit = fmax(max_with_unit, slot->max * factor);
        if (factor > 1) {
            scaled_count += slot->cells.count;
            min_factor = fmin(min_factor, factor);
            max_factor = fmax(max_factor, factor);
            min_scaled = fmin(min_scaled, slot->min * factor);
        } else {
            max_unscaled = fmax(max_unscaled, slot->max);
        }
    }
    /* Plain numbers are in a two-part measure's major unit, unless they are the majority. */
    bool needs_unit = unit_is_required(&unit), has_unit = needs_unit || unit.known;
    bool allows_bare = !needs_unit || (unit.two_part && 2 * bare < result.read_count);
    result.unitless_count = allows_bare ? 0 : counts->bare.count;
    bool mixes_magnitudes = (min_factor < max_factor && scaled_count > counts->bare.count) ||
                            (scaled_count > 0 && max_unscaled > 0 &&
                             (has_unit || min_scaled <= MAX_MAGNITUDE_GAP * max_unscaled));
    result.is_valid = (!(notations & NOTATION_MAGNITUDES) || mixes_magnitudes) &&
                      (!needs_unit || counts->max_bare <= MAX_UNITLESS_RATIO * max_with_unit);
    return result;
}

/* Tries each unit that was counted, with and without magnitudes, for the one that reads most. */
static Interpretation choose_interpretation(const ColumnCounts *counts) {
    Interpretation best = interpret_column(counts, (Unit){}, 0);
    for (size_t i = 0; i < (size_t)2 * MAX_COUNTED_UNITS; i++) {
        Unit unit = counts->by_unit[i / 2].unit;
        if (i % 2) {
            (void)unit_remove_magnitude(&unit);
        }
        Interpretation other = interpret_column(counts, unit, i % 2 ? NOTATION_MAGNITUDES : 0);
        if (other.is_valid &&
            other.read_count - other.unitless_count > best.read_count - best.unitless_count) {
            best = other;
        }
    }
    return best;
}

/* Returns `count` if that many cells with `distinct_count` texts are a few recurring words. */
static size_t count_recurring(size_t count, size_t distinct_count) {
    return distinct_count <= MAX_STRAY_WORDS && count >= 2 * distinct_count ? count : 0;
}

/* Whether the strays and the numbers without their unit are within the limits. */
static bool has_few_strays(const ColumnCounts *counts, const Interpretation *best) {
    size_t values = counts_get_value_count(counts), words = counts->unparsed.count;
    size_t cells = values + count_cells(counts, CELL_EMPTY) + count_cells(counts, CELL_MARKER);
    size_t recurring = count_recurring(words, counts->words.count);
    /* Among plain numbers, a recurring quantity such as "Less than 1 year" is a word too. */
    if (!counts->units[0] && best->read_count == count_cells(counts, CELL_NUMBER)) {
        recurring =
            size_max(recurring, count_recurring(words + counts->quantity_count,
                                                counts->words.count + counts->quantities.count));
    }
    bool is_fraction = best->unit.known && best->unit.known->meaning == UNIT_FRACTION;
    return values - best->read_count - recurring + best->unitless_count <=
               cells * MAX_STRAY_PERCENT / 100 &&
           2 * best->read_count > values && 2 * best->unitless_count < best->read_count &&
           !(is_fraction && best->unitless_count > 0);
}

/* Whether a column that is mostly words has quantities, and not levels such as "2 BHK" and "18-24"
 * or codes such as "555-1234". */
static bool has_enough_quantities(const ColumnCounts *counts, const Interpretation *best) {
    size_t distinct = counts->quantities.count;
    if (2 * best->range_count > counts->quantity_count) {
        return distinct == MAX_DISTINCT_TEXTS && 2 * counts->code_like_count < best->range_count;
    }
    return (!units_equal(&best->unit, &(Unit){}) || (best->notations & NOTATION_MAGNITUDES)) &&
           (distinct > MAX_LABELS || (distinct > 2 && best->read_count < 2 * distinct));
}

/* Replaces *type if an extended format reads the column. */
static void extend_number_format(const ColumnCounts *counts, const ColumnContext *context,
                                 ColumnType *type) {
    Interpretation best = choose_interpretation(counts);
    bool has_magnitudes = best.notations & NOTATION_MAGNITUDES;
    if (!has_few_strays(counts, &best) || counts->has_packed_instants ||
        get_unit_factor(&counts->packed_unit, &best.unit, has_magnitudes) != 1 ||
        (type->value_format.kind == COLUMN_TEXT && !has_enough_quantities(counts, &best))) {
        return;
    }
    ColumnCounts merged = *counts; /* with the marks of the quantities that are read */
    OccurrenceCount strays = counts->unparsed;
    for (CellKind kind = CELL_DATE; kind <= CELL_BAD_DATE; kind++) {
        strays = kind == CELL_QUANTITY ? strays : occurrences_merge(strays, counts->kinds[kind]);
    }
    for (const UnitCounts *slot = counts->by_unit; slot < counts->by_unit + MAX_COUNTED_UNITS;
         slot++) {
        bool is_read = !isnan(get_slot_factor(slot, &best));
        strays = is_read ? strays : occurrences_merge(strays, slot->cells);
        for (size_t i = 0; i < MARKS_COUNT && is_read; i++) {
            merged.marks[i] = occurrences_merge(merged.marks[i], slot->marks[i]);
        }
    }
    strays.count = counts_get_value_count(counts) - best.read_count; /* with evicted units */
    ColumnType extended = {
        .value_format = {.kind = COLUMN_NUMBERS,
                         .is_formatted = true,
                         .thousands = counts->thousands,
                         .unit = best.unit,
                         .notations = best.notations | (strays.count ? NOTATION_STRAYS : 0)}};
    choose_decimal(&merged, context, &extended);
    Decimal *decimal = &extended.value_format.conventions.decimal;
    if (extended.type_error && merged.marks[MARKS_AMBIGUOUS_COMMA].count == 0 && !best.unit.known) {
        extended.type_error = TYPE_ERROR_NONE; /* 1.234 has a decimal point, as without strays */
        *decimal = DECIMAL_POINT;
    }
    set_type_error(&extended, TYPE_ERROR_STRAY,
                   merged.marks[*decimal == DECIMAL_COMMA ? MARKS_POINT : MARKS_COMMA]);
    if (context->rejects_strays) {
        set_type_error(&extended, TYPE_ERROR_STRAY, strays);
    }
    extended.strays = extended.type_error ? (OccurrenceCount){} : strays;
    *type = extended;
}

/* The years take the shortest span whose latest year lies from 1950 to 2049, which is the one that
 * leaves out their widest gap. The hundred years have that span in their middle, so that a model
 * reads later and earlier years as the nearest. */
static int choose_first_year(const bool is_seen[100]) {
    int max_distance = 0, latest = 0;
    for (int year = DEFAULT_FIRST_YEAR; year < DEFAULT_FIRST_YEAR + 100; year++) {
        int distance = 1;
        while (is_seen[year % 100] && !is_seen[(year + distance) % 100]) {
            distance++;
        }
        if (is_seen[year % 100] && distance >= max_distance) {
            max_distance = distance;
            latest = year;
        }
    }
    return max_distance ? latest + max_distance / 2 - 99 : 0;
}

/* Whether Jan-01 to Dec-31 are days: what would be years fill the range of a month's days. */
static bool has_days_without_years(const ColumnCounts *counts) {
    constexpr int FIRST_WEEK = 7;
    constexpr int MIN_MONTH_DAYS = 28;
    constexpr int MAX_MONTH_DAYS = 31;
    int min = 100, max = 0;
    for (int year = 0; year < 100; year++) {
        min = counts->short_years[0][year] && year < min ? year : min;
        max = counts->short_years[0][year] ? year : max;
    }
    return count_with_trait(counts, TRAIT_MONTH_YEAR) > 0 && min >= 1 && min <= FIRST_WEEK &&
           max >= MIN_MONTH_DAYS && max <= MAX_MONTH_DAYS;
}

static void infer_date_format(const ColumnCounts *counts, const ColumnContext *context,
                              ColumnType *type) {
    if (has_days_without_years(counts)) {
        set_type_error(type, TYPE_ERROR_UNREADABLE, counts->traits[TRAIT_MONTH_YEAR]);
    }
    unsigned best = find_best_orders(counts, context->given.order);
    DateOrder order = (DateOrder)get_single_bit_index(best);
    order = order ? order : (DateOrder)get_single_bit_index(best & 1U << context->given.order);
    if (!order && !type->type_error) {
        order = (DateOrder)get_single_bit_index(best & context->orders);
        type->example = counts->traits[TRAIT_AMBIGUOUS_DATE];
        type->is_open = type->example.count > 0;
        type->follows_others = type->is_open && order;
        set_type_error(type, order ? TYPE_ERROR_NONE : TYPE_ERROR_AMBIGUOUS, type->example);
    }
    /* Any of the best will do if they read every value alike. */
    DateOrder in_effect = order ? order : (DateOrder)__builtin_ctz(best);
    OccurrenceCount invalid = count_invalid_dates(counts, in_effect);
    type->value_format.conventions.order = invalid.count ? in_effect : order;
    type->value_format.first_year = choose_first_year(counts->short_years[in_effect == ORDER_YMD]);
    find_invalid_cells(counts, CELL_DATE, invalid, type);
}

static void infer_time_format(const ColumnCounts *counts, ColumnType *type) {
    type->other = counts->traits[TRAIT_THREE_PARTS];
    if (type->other.count > 0) {
        set_type_error(type, TYPE_ERROR_MIXED, counts->traits[TRAIT_TWO_PARTS]);
    }
    type->value_format.time_parts = type->other.count                           ? 3
                                    : count_with_trait(counts, TRAIT_TWO_PARTS) ? 2
                                                                                : 0;
    find_invalid_cells(counts, CELL_TIME, (OccurrenceCount){}, type);
}

/* The type if only ordinary numbers are read. */
static ColumnType infer_basic_type(const ColumnCounts *counts, const ColumnContext *context) {
    ColumnKind kind = context->expected ? context->expected : find_majority_kind(counts);
    ColumnType type = {.value_format.kind = kind};
    type.value_format.is_formatted =
        kind != COLUMN_TEXT && count_with_trait(counts, TRAIT_FORMATTED) > 0;
    size_t words = count_cells(counts, CELL_WORD);
    if ((kind == COLUMN_DATES || kind == COLUMN_TIMES) && words > 0 &&
        context->allows_words_among_dates &&
        has_few_strays(counts,
                       &(Interpretation){.read_count = counts_get_value_count(counts) - words})) {
        type.strays = counts->kinds[CELL_WORD];
        type.value_format.notations = NOTATION_STRAYS;
    }
    if (kind == COLUMN_NUMBERS) {
        infer_number_format(counts, context, &type);
    } else if (kind == COLUMN_DATES) {
        infer_date_format(counts, context, &type);
    } else if (kind == COLUMN_TIMES) {
        infer_time_format(counts, &type);
    }
    type.strays = type.type_error ? (OccurrenceCount){} : type.strays;
    return type;
}

ColumnType column_type(const ColumnCounts *counts, const ColumnContext *context) {
    bool could_be_names = !context->expects_numbers && !context->expected;
    if (could_be_names && is_padded(counts)) {
        return (ColumnType){.value_format.width = counts->max_width};
    }
    bool is_identifier = could_be_names && is_identifier_column(counts);
    ColumnType type = is_identifier ? (ColumnType){} : infer_basic_type(counts, context);
    ColumnKind kind = type.value_format.kind;
    bool is_invalid = kind == COLUMN_NUMBERS && type.type_error;
    if (could_be_names && (is_list_column(counts, context->given.decimal) ||
                           (is_invalid && is_range_label_column(counts)))) {
        return (ColumnType){};
    }
    if ((is_invalid || (kind == COLUMN_TEXT && counts->quantity_count > 0)) &&
        !context->keeps_labels && counts->eviction_count <= MAX_UNIT_EVICTIONS &&
        count_cells(counts, CELL_INFINITE) + count_cells(counts, CELL_BLOB) == 0) {
        extend_number_format(counts, context, &type);
    }
    if (type.value_format.kind == COLUMN_NUMBERS && count_with_trait(counts, TRAIT_FULL_WIDTH)) {
        type.value_format.notations |= NOTATION_FULL_WIDTH;
    }
    return type;
}

OccurrenceCount count_missing_cells(const ColumnCounts *counts, ColumnKind kind) {
    return occurrences_merge(counts->kinds[CELL_EMPTY], kind == COLUMN_TEXT
                                                            ? counts->traits[TRAIT_NA]
                                                            : counts->kinds[CELL_MARKER]);
}
