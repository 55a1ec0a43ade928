#include "sqlite/usage.h"

static const char TEXT_FUNCTIONS[] =
    "substr substring instr replace ltrim rtrim unicode json_extract json_array_length";
static const char NUMERIC_FUNCTIONS[] = "avg sum total abs round ceil ceiling floor trunc sign "
                                        "sqrt exp ln log log2 log10 pow power mod";
/* These return one of their arguments. */
static const char SELECTING_FUNCTIONS[] = "coalesce ifnull nullif iif if min max CAST";

static bool is_keyword(const Expression *expression, const Token *token, const char *words) {
    return token_is_word(token, words) && !expression_get_reference(expression, token)->is_name;
}

static bool is_operand_end(const Token *token) {
    return token->kind == TOKEN_SYMBOL
               ? token_is_symbol(token, ')')
               : token->kind != TOKEN_END &&
                     !token_is_word(token, "AND OR NOT IS BETWEEN CASE WHEN THEN ELSE SELECT "
                                           "DISTINCT FROM WHERE");
}

/* The bracket, CASE or END that encloses `token`, looking back (-1) or forward (1). */
static const Token *find_enclosing(const Expression *expression, const Token *token, int step) {
    for (int depth = 1; depth > 0 && token->kind != TOKEN_END;) {
        token += step;
        if (token_is_symbol(token, step > 0 ? '(' : ')')) {
            token = find_matching_bracket(token, step);
        } else if (token_is_any_symbol(token, "()")) {
            break;
        } else {
            depth += step * (token_is_word(token, "CASE") - is_keyword(expression, token, "END"));
        }
    }
    return token;
}

static unsigned classify_literal(const Token *token, Arena *arena) {
    if (token->kind != TOKEN_STRING) {
        return token->kind == TOKEN_LITERAL && is_digit(token->text[0]) ? LITERAL_NUMBER
               : token_is_word(token, "NULL NOTNULL ISNULL")            ? LITERAL_NULL
                                                                        : 0;
    }
    ParsedCell cell;
    const char *text = token_get_name(token, arena);
    read_cell(text ? text : "", text ? strlen(text) : 0, &cell);
    if (cell_is_absent(&cell) || has_trait(&cell, TRAIT_FORMATTED)) {
        return LITERAL_WORD | LITERAL_RAW_TEXT | (cell.kind == CELL_EMPTY ? LITERAL_BLANK : 0);
    }
    if (cell.kind == CELL_NUMBER) {
        return cell.numeral.width == cell.length && !has_trait(&cell, TRAIT_PADDED)
                   ? LITERAL_INTEGER_TEXT
                   : LITERAL_VALUE_TEXT;
    }
    if (cell.kind == CELL_DATE && !cell.day.is_whole_month) {
        return LITERAL_INSTANT | (cell.time.is_given ? 0 : LITERAL_DAY);
    }
    return cell.kind == CELL_DATE || cell.kind == CELL_TIME ? LITERAL_VALUE_TEXT : LITERAL_WORD;
}

static bool is_double_symbol(const Token *token, int step, const char *symbols) {
    return token_is_any_symbol(token, symbols) && token_is_symbol(token + step, token->text[0]);
}

/* Whether the token is the last character of -> or the second of ->>. */
static bool is_json_arrow(const Token *token) {
    return token_is_symbol(token, '>') && token_is_symbol(token - 1, '-');
}

/* Adds the literals that follow (1) or precede (-1) the comparison operator at `token`. A string
 * that is only part of an operand, as in `j ->> 'a'`, is not one of them. */
static void find_literals(const Expression *expression, const Token *token, int step,
                          Usage *usage) {
    const Token *start = token;
    while (token_is_any_symbol(token, "=<>!") ||
           token_is_word(token, "IS NOT IN BETWEEN DISTINCT FROM") ||
           (step > 0 && token_is_word(token, "WHEN") && token_is_word(usage->first - 1, "CASE"))) {
        token += step;
    }
    bool is_range = step > 0 && token_is_word(token - 1, "BETWEEN");
    bool has_operator = token != start || token_is_word(token, "NOTNULL ISNULL");
    for (; has_operator && token->kind != TOKEN_END; token += step) {
        unsigned literal = classify_literal(token, &expression->source->call->arena);
        const Token *next = token + step;
        bool is_partial = token_is_any_symbol(next, "+-*/%&|>") ||
                          (token->depth > start->depth && !token_is_any_symbol(next, ",)"));
        if (is_double_symbol(next, step, "|") ||
            (next->kind == TOKEN_SYMBOL && is_json_arrow(next + step))) {
            usage->literals = 0;
            break;
        }
        if (literal && !(token->kind == TOKEN_STRING && is_partial)) {
            usage->literals |= literal;
            usage->first_literal = usage->first_literal ? usage->first_literal : token;
            usage->last_literal = token;
        } else if (is_range && token_is_word(token, "AND")) {
            is_range = false;
        } else if (step < 0 || !(token_is_any_symbol(token, "(+-.") ||
                                 (token_is_symbol(token, ',') && token->depth > start->depth))) {
            break;
        }
    }
}

static bool is_ordering(const Token *token) {
    return token_is_word(token, "BETWEEN") ||
           (token_is_any_symbol(token, "<>") && !token_is_symbol(token + 1, '>'));
}

/* The usage that the operators beside the operand give it; USAGE_RESULT if it has none. */
static UsageKind classify_operators(const Expression *expression, Usage *usage) {
    const Token *before = usage->first - 1, *after = usage->last + 1;
    bool is_unary_plus = token_is_symbol(before, '+') && !is_operand_end(before - 1);
    if (is_unary_plus || is_json_arrow(before) ||
        (token_is_symbol(before, '>') && is_json_arrow(before - 1))) {
        return USAGE_OTHER;
    }
    if (is_double_symbol(before, -1, "|") || is_double_symbol(after, 1, "|") ||
        (after->kind != TOKEN_END && is_json_arrow(after + 1))) {
        bool is_negated = token_is_any_symbol(before, "-~") && !is_operand_end(before - 1);
        return is_negated ? USAGE_ARITHMETIC : USAGE_TEXT;
    }
    if (token_is_any_symbol(before, "+-*/%&|~") || token_is_any_symbol(after, "+-*/%&|") ||
        is_double_symbol(before, -1, "<>") || is_double_symbol(after, 1, "<>")) {
        return USAGE_ARITHMETIC;
    }
    if (is_keyword(expression, after + token_is_word(after, "NOT"), "LIKE GLOB REGEXP MATCH") &&
        !token_is_any_symbol(before, "<>=")) {
        return USAGE_PATTERN;
    }
    const Token *left =
        before - (token_is_any_symbol(before, "=>") && token_is_any_symbol(before - 1, "<>"));
    usage->is_ordered = is_ordering(left) || is_ordering(after + token_is_word(after, "NOT")) ||
                        token_is_word(before, "AND");
    find_literals(expression, after, 1, usage);
    if (!usage->literals && !token_is_word(before, "NOT")) {
        find_literals(expression, before, -1, usage);
    }
    bool is_compared = token_is_any_symbol(before, "<>=") || token_is_any_symbol(after, "<>=!") ||
                       token_is_word(before, "IS NOT BETWEEN FROM CASE WHEN AND OR LIKE GLOB") ||
                       token_is_word(after, "IS NOT BETWEEN IN ISNULL NOTNULL AND OR");
    return is_compared ? USAGE_COMPARISON : USAGE_RESULT;
}

/* The usage of a whole argument or branch. If it is USAGE_RESULT, the operand has been widened to
 * the enclosing expression. */
static UsageKind classify_enclosing(const Expression *expression, const Token *open, Usage *usage) {
    const Token *close = find_enclosing(expression, usage->last, 1), *name = open - 1;
    bool is_case = token_is_word(open, "CASE");
    bool is_call = !is_case && token_is_name(name) && is_operand_end(name);
    bool is_first = usage->first == open + 1;
    if (token_is_word(name, "IN") && !is_case) {
        return USAGE_COMPARISON;
    }
    if (is_call && is_first && token_is_word(name, "nullif") && usage->is_direct &&
        usage->last[2].kind == TOKEN_STRING) {
        usage->literals = LITERAL_NULL; /* the literal may match a word, so words are kept */
        usage->is_direct = false;
        return USAGE_COMPARISON;
    }
    if (is_call &&
        (!token_is_word(name, SELECTING_FUNCTIONS) || token_is_word(close - 1, "TEXT"))) {
        return token_is_word(name, NUMERIC_FUNCTIONS)    ? USAGE_ARITHMETIC
               : !is_first                               ? USAGE_OTHER
               : token_is_word(name, TEXT_FUNCTIONS)     ? USAGE_TEXT
               : token_is_word(name, "lower upper trim") ? USAGE_LABEL
               : token_is_word(name, "length")           ? USAGE_PATTERN
                                                         : USAGE_OTHER;
    }
    bool is_whole = is_first && usage->last + 1 == close;
    if (close->kind == TOKEN_END || is_case != token_is_word(close, "END") ||
        !(is_call || is_case || is_whole || token_is_word(open + 1, "SELECT"))) {
        return USAGE_COMPARISON; /* a row value */
    }
    usage->is_direct &= is_whole && !is_call;
    usage->first = is_call ? name : open;
    usage->last = close;
    return USAGE_RESULT;
}

static bool is_qualified_name(const Token *token, int step) {
    return token_is_name(token) && token_is_symbol(token + step, '.');
}

/* Whether AND joins the comparison to the rest of a condition, so that NULL acts as false. */
static bool is_required_equality(const Expression *expression, const Usage *usage) {
    const Token *operator = usage->last + 1, *before = usage->first - 1;
    if (expression->is_target || usage->first->depth > 0 || usage->last_literal <= operator ||
        !(token_is_symbol(operator, '=') || token_is_word(operator, "IN"))) {
        return false;
    }
    const Token *after = usage->last_literal + 1 + token_is_symbol(usage->last_literal + 1, ')');
    return usage->is_direct && (before->kind == TOKEN_END || token_is_word(before, "AND")) &&
           (after->kind == TOKEN_END || token_is_word(after, "AND")) &&
           tokens_find_keyword(expression->tokens, "OR CASE")->kind == TOKEN_END &&
           tokens_find_keyword(expression->tokens, "BETWEEN") > before;
}

Usage get_usage(const Expression *expression, const Token *first) {
    const Token *last = expression_get_reference(expression, first)->last;
    Usage usage = {.first = first, .last = last, .is_direct = true};
    for (const Token *open = first; open->depth > 0;) {
        open = find_matching_bracket(open, -1);
        usage.is_in_subquery |= is_keyword(expression, open + 1, "SELECT WITH");
    }
    usage.is_join = usage.is_in_subquery && last > first &&
                    ((token_is_symbol(last + 1, '=') && is_qualified_name(last + 2, 1)) ||
                     (token_is_symbol(first - 1, '=') && is_qualified_name(first - 2, -1) &&
                      !token_is_any_symbol(first - 2, "<>!")));
    for (;;) {
        while (token_is_word(usage.last + 1, "COLLATE")) {
            usage.last += 2;
        }
        usage.kind = classify_operators(expression, &usage);
        const Token *open = find_enclosing(expression, usage.first, -1);
        if (usage.kind == USAGE_RESULT && open->kind != TOKEN_END) {
            usage.kind = classify_enclosing(expression, open, &usage);
        }
        if (usage.kind != USAGE_RESULT || open->kind == TOKEN_END) {
            usage.is_required_equality = usage.literals && is_required_equality(expression, &usage);
            return usage;
        }
    }
}
