#include "sqlite/substitution.h"

#include "sqlite/catalog.h"
#include "sqlite/operand.h"
#include "sqlite/survey.h"
#include "sqlite/usage.h"

/* The rewriting of one reference. */
typedef struct {
    const Expression *expression;
    TokenEdit *edits;
    bool dates_are_days;
    const Token *first, *last;
    const Column *column;
    Usage usage;
} Substitution;

static void wrap_tokens(const Substitution *substitution, const Token *first, const Token *last,
                        const char *prefix, const char *suffix) {
    const Expression *expression = substitution->expression;
    TokenEdit *opening = &substitution->edits[first - expression->tokens];
    TokenEdit *closing = &substitution->edits[last - expression->tokens];
    opening->prefix = call_format(expression->source->call, "%s%s", prefix, opening->prefix);
    closing->suffix = call_format(expression->source->call, "%s%s", closing->suffix, suffix);
}

static void wrap_operand(const Substitution *substitution, const Token *first, const Token *last,
                         int flags) {
    const Source *source = substitution->expression->source;
    flags |= substitution->expression->is_legacy ? OPERAND_KEEPS_INTEGERS : 0;
    wrap_tokens(substitution, first, last,
                call_format(source->call, OPERAND_FUNCTION "(?1, %d, %d, ",
                            (int)(substitution->column - source->table.columns), flags),
                ")");
}

static bool is_numeric(const Usage *usage) {
    return usage->kind == USAGE_ARITHMETIC || usage->literals == LITERAL_NUMBER;
}

/* Whether the reference is compared only with quoted dates. */
static bool is_beside_instant(const Usage *usage) {
    return usage->is_direct && (usage->literals & ~LITERAL_DAY) == LITERAL_INSTANT;
}

/* Returns the operand function's flags for a usage that has no words. */
static int choose_flags(const Substitution *substitution) {
    const Usage *usage = &substitution->usage;
    bool is_target = substitution->expression->is_target;
    int flags = is_target ? OPERAND_WORD_IS_ERROR : OPERAND_WORD_IS_NULL;
    if (usage->is_direct && is_numeric(usage)) {
        return flags | (substitution->dates_are_days ? OPERAND_DAYS
                        : usage->literals            ? OPERAND_BESIDE_NUMBER
                                                     : 0);
    }
    if (usage->is_direct && (usage->literals & LITERAL_DAY)) {
        return flags | OPERAND_FIRST_DAY | (is_target ? OPERAND_NO_MIDNIGHT : 0);
    }
    bool may_reach_date_function = is_target && !substitution->dates_are_days && !usage->literals;
    return flags | (may_reach_date_function ? OPERAND_FIRST_DAY : 0);
}

/* Returns the flags for a usage in which a cell's value does not depend on its column's kind, or 0.
 * Release 0.2.0 had more such usages. */
static int choose_cell_flags(const Substitution *substitution) {
    const Usage *usage = &substitution->usage;
    bool is_target = substitution->expression->is_target;
    int flags = choose_flags(substitution) | OPERAND_ANY_KIND;
    if (is_target && usage->is_direct && usage->kind >= USAGE_LABEL) {
        return OPERAND_STORED_TEXT | (usage->kind == USAGE_LABEL ? OPERAND_KEEPS_CLASS : 0);
    }
    if (!substitution->expression->is_legacy) {
        return is_target && usage->is_direct && usage->kind == USAGE_ARITHMETIC &&
                       !usage->is_in_subquery
                   ? flags
                   : 0;
    }
    if (is_beside_instant(usage)) {
        return OPERAND_ANY_KIND | OPERAND_DAYS | OPERAND_WORD_IS_NULL;
    }
    if (is_target && usage->kind < USAGE_PATTERN && !(usage->literals & ~LITERAL_NUMBER)) {
        return flags | (substitution->dates_are_days ? OPERAND_DAYS : 0);
    }
    return usage->is_direct && usage->literals == LITERAL_NUMBER ? flags : 0;
}

/* Whether release 0.2.0 passed the cell to a text function as it is stored, even if missing. */
static bool is_legacy_stored_text(const Usage *usage, bool is_target) {
    bool is_compared_label = usage->kind == USAGE_LABEL && token_is_symbol(usage->last + 1, ')') &&
                             (token_is_any_symbol(usage->last + 2, "=<>!") ||
                              token_is_word(usage->last + 2, "IS NOT IN LIKE GLOB"));
    return usage->is_direct && usage->kind >= USAGE_PATTERN &&
           (!is_target || usage->kind == USAGE_PATTERN || is_compared_label);
}

/* Whether two stored texts of a column of numbers or dates are equal only if their values are. */
static bool has_canonical_text(const ColumnProfile *profile) {
    const ValueFormat *format = &profile->type.value_format;
    return !format->is_formatted && !profile->has_variants && !profile->has_fractions &&
           format->kind != COLUMN_TIMES;
}

/* Converts a reference to a column of numbers, dates or times that has text. Returns the type to
 * CAST it to, so that it compares as a typed column does; or NULL. */
static const char *convert_values(const Substitution *substitution, const ColumnProfile *profile) {
    const Expression *expression = substitution->expression;
    const Usage *usage = &substitution->usage;
    ColumnKind kind = profile->type.value_format.kind;
    const OccurrenceCount *kinds = profile->counts.kinds;
    bool has_words =
        counts_get_value_count(&profile->counts) > kinds[kind == COLUMN_DATES   ? CELL_DATE
                                                         : kind == COLUMN_TIMES ? CELL_TIME
                                                                                : CELL_NUMBER]
                                                       .count;
    unsigned stored_text_literals =
        expression->is_legacy && expression->is_target && kind == COLUMN_NUMBERS ? LITERAL_STRING
        : expression->is_target || (has_words && (usage->literals & LITERAL_QUOTED_VALUE))
            ? LITERAL_WORD
            : LITERAL_RAW_TEXT;
    if (usage->is_direct && (usage->literals & stored_text_literals)) {
        return nullptr;
    }
    if ((usage->is_direct && usage->kind >= USAGE_PATTERN) ||
        (usage->is_join && has_canonical_text(profile))) {
        wrap_operand(substitution, substitution->first, substitution->last, OPERAND_STORED_TEXT);
        return nullptr;
    }
    bool keeps_words = has_words && !is_numeric(usage) &&
                       (usage->kind != USAGE_COMPARISON ? !expression->is_target
                        : usage->literals ? usage->literals & (LITERAL_WORD | LITERAL_NULL)
                                          : !usage->is_ordered);
    int flags = keeps_words ? 0 : choose_flags(substitution);
    if (kind == COLUMN_DATES && has_canonical_text(profile) &&
        profile->text_count == kinds[CELL_DATE].count &&
        !(flags & (OPERAND_DAYS | OPERAND_NO_MIDNIGHT))) {
        return nullptr;
    }
    wrap_operand(substitution, substitution->first, substitution->last, flags);
    return kind == COLUMN_DATES || kind == COLUMN_TIMES ? (flags & OPERAND_DAYS ? nullptr : "TEXT")
           : keeps_words                                ? nullptr
                                                        : "NUMERIC";
}

/* Converts a reference by its column's type. The stored text stays in a term or on a side of a join
 * that an index could serve, if that gives the same rows. */
static void convert_by_type(const Substitution *substitution, const ColumnProfile *profile) {
    const Expression *expression = substitution->expression;
    const Usage *usage = &substitution->usage;
    const SourceColumn *column = source_get_column(expression->source, substitution->column);
    const Token *first = substitution->first, *last = substitution->last;
    ColumnKind kind = profile->type.value_format.kind;
    bool is_text = kind == COLUMN_TEXT ||
                   (profile->counts.traits[TRAIT_LOSSY].count > 0 && !is_numeric(usage));
    bool is_indexable =
        (usage->is_join && !token_matches_name(last - 2, expression->source->alias)) ||
        (usage->is_required_equality && !(usage->literals & (LITERAL_NUMBER | LITERAL_VALUE_TEXT)));
    if (profile->text_count == 0 || (is_indexable && (is_text || has_canonical_text(profile)))) {
        return;
    }
    const char *type = nullptr;
    if (!is_text) {
        type = convert_values(substitution, profile);
    } else if (!expression->is_legacy && is_blank_null(column) &&
               profile->counts.kinds[CELL_EMPTY].count > 0 &&
               !(usage->is_direct &&
                 (usage->literals & (expression->is_target ? LITERAL_STRING : LITERAL_BLANK)))) {
        wrap_tokens(substitution, first, last, "nullif(", ", '')");
        type = "TEXT";
    }
    Call *call = expression->source->call;
    if (type && (*type == 'N' || profile->type.value_format.is_formatted ||
                 get_affinity(column->declared_type) == AFFINITY_TEXT)) {
        wrap_tokens(substitution, first, last, "CAST(", call_format(call, " AS %s)", type));
    }
    /* A date that reaches arithmetic through coalesce(), CASE or a subquery is chosen as ISO text,
     * and becomes days afterwards. */
    if ((kind == COLUMN_DATES || kind == COLUMN_TIMES) && substitution->dates_are_days &&
        !usage->is_direct && (is_numeric(usage) || usage->kind == USAGE_RESULT)) {
        wrap_operand(substitution, usage->first, usage->last, OPERAND_ANY_KIND | OPERAND_DAYS);
    }
}

/* A failure is recorded in the call's error. */
static void convert_reference(const Substitution *substitution) {
    const Expression *expression = substitution->expression;
    const Usage *usage = &substitution->usage;
    Source *source = expression->source;
    const Column *column = substitution->column;
    if ((usage->is_required_equality &&
         !(usage->literals & (LITERAL_NUMBER | LITERAL_QUOTED_VALUE))) ||
        (expression->is_legacy && is_legacy_stored_text(usage, expression->is_target))) {
        return;
    }
    /* These usages need no affinity, so the type is inferred only if a cell turns out to need it.
     */
    bool is_deferred =
        !usage->is_in_subquery && !usage->is_required_equality &&
        (is_beside_instant(usage) ||
         (usage->is_direct && is_numeric(usage) && !token_is_word(usage->first - 1, "CASE") &&
          !token_is_word(usage->last + 1, "NOT IN BETWEEN") &&
          get_affinity(source_get_column(source, column)->declared_type) != AFFINITY_TEXT));
    int flags = choose_cell_flags(substitution);
    const ColumnProfile *profile = nullptr;
    if (flags || is_deferred) {
        wrap_operand(substitution, substitution->first, substitution->last,
                     flags ? flags : choose_flags(substitution));
    } else {
        profile = get_column_profile(source, column);
    }
    /* An index can still list the equal numbers, and the texts, which sort after them. */
    if (profile && profile->text_count > 0 && usage->is_required_equality &&
        usage->literals == LITERAL_NUMBER &&
        get_affinity(source_get_column(source, column)->declared_type) != AFFINITY_TEXT) {
        const Token *last = usage->last_literal + token_is_symbol(usage->last_literal + 1, ')');
        int length = (int)(last->text + last->length - usage->first->text);
        wrap_tokens(substitution, last, last, "",
                    call_format(source->call, " AND (%.*s OR %s >= '')", length, usage->first->text,
                                source_column_sql(source, column)));
    }
    if (profile) {
        convert_by_type(substitution, profile);
    }
    /* A literal date or time takes the form of the column's values. */
    for (const Token *token = usage->first_literal; token && token <= usage->last_literal;
         token++) {
        if (token->kind == TOKEN_STRING && (flags & OPERAND_DAYS)) {
            wrap_operand(substitution, token, token, flags);
        } else if (token->kind == TOKEN_STRING && profile &&
                   profile->type.value_format.kind == COLUMN_TIMES && is_digit(token->text[1]) &&
                   token->text[2] == ':') {
            wrap_tokens(substitution, token, token, "('0' || ", ")");
        }
    }
}

const char *substitute_columns(const Expression *expression) {
    const Token *tokens = expression->tokens, *end = expression->end;
    Call *call = expression->source->call;
    Substitution substitution = {.expression = expression,
                                 .edits = NEW(&call->arena, TokenEdit, (size_t)(end - tokens)),
                                 .dates_are_days = expression->is_target};
    for (const Token *token = tokens; token < end; token++) {
        substitution.dates_are_days &=
            !token_is_word(token, "current_date current_timestamp") &&
            !(token_is_word(token, "julianday unixepoch strftime date time datetime timediff") &&
              token_is_symbol(token + 1, '('));
    }
    for (const Token *token = tokens; token < end && call->error.kind == ERROR_NONE; token++) {
        const Reference *reference = expression_get_reference(expression, token);
        if (reference->column && !reference->column->is_hidden) {
            substitution.first = token;
            substitution.last = reference->last;
            substitution.column = reference->column;
            substitution.usage = get_usage(expression, token);
            convert_reference(&substitution);
        }
        if (reference->column && reference->is_result_column) {
            wrap_tokens(
                &substitution, token, reference->last, "",
                call_format(call, " AS \"%w\"", token_get_name(reference->last, &call->arena)));
        }
    }
    return call->error.kind == ERROR_NONE ? expression_format(expression, substitution.edits)
                                          : nullptr;
}
