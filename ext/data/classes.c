#include "data/classes.h"

#include <string.h>

#include "data/column_errors.h"
#include "data/column_types.h"
#include "data/order.h"
#include "util/numeric.h"

/* Such as `"a", "b" and "c"`, truncated at MAX_SHOWN. */
static const char *format_classes(const Classes *classes, Arena *arena) {
    constexpr int MAX_SHOWN = 6;
    const char *text = "";
    for (size_t i = 0; text && i < classes->count && i <= MAX_SHOWN; i++) {
        const char *separator = i + 1 == classes->count || i == MAX_SHOWN ? " and " : ", ";
        text =
            arena_format(arena, "%s%s%s", text, i == 0 ? "" : separator,
                         i < MAX_SHOWN ? format_value_excerpt(&classes->labels[i]).text : "more");
    }
    return text ? text : "";
}

const char *format_class_counts(const Classes *classes, const size_t *counts, size_t shown,
                                Arena *arena) {
    bool has_two = classes->count == 2;
    size_t named = has_two ? classes->positive : shown, others = 0;
    for (size_t i = 0; i < classes->count; i++) {
        others += i == named ? 0 : counts[i];
    }
    const char *text = arena_format(
        arena, "%zu row%s of %s and %zu of %s", counts[named], counts[named] == 1 ? "" : "s",
        format_value_excerpt(&classes->labels[named]).text, others,
        has_two ? format_value_excerpt(&classes->labels[1 - named]).text : "other classes");
    return text ? text : "";
}

bool reject_positive(const Classes *classes, const Value *requested, const char *target,
                     Arena *arena) {
    return FAIL(arena->error,
                "the option positive is %s, but the classes of \"%s\" are %s; name one of them",
                format_value_excerpt(requested).text, FORMAT_EXCERPT(target),
                format_classes(classes, arena));
}

static bool reject_too_many(const Table *table) {
    return FAIL(table->arena->error,
                "the target \"%s\" is over the limit of %d classes; merge the rare ones, compare "
                "it with one value, as in 'x > 5', or use a learner for numbers",
                FORMAT_EXCERPT(table->target->name), MAX_CLASSES);
}

static bool check_count(const Classes *classes, const Table *table) {
    const Column *target = table->target;
    Error *error = table->arena->error;
    if (classes->count == 1) {
        return FAIL(error,
                    "the target \"%s\" is constant (%s on every row), so there is nothing to "
                    "predict; %s",
                    FORMAT_EXCERPT(target->name), format_value_excerpt(classes->labels).text,
                    target->is_hidden && strchr(target->name, '\'')
                        ? "check the spelling and the case of the text that it compares with"
                        : "choose another target");
    }
    const char *header_message =
        classes->count > 2 ? describe_repeated_header(table, target) : nullptr;
    return header_message ? FAIL(error, "%s", header_message)
                          : classes->count <= MAX_CLASSES || reject_too_many(table);
}

static bool check_sizes(const Classes *classes, const size_t *sizes, const Table *table) {
    const char *name = table->target->name;
    for (size_t i = 0; i < classes->count; i++) {
        if (sizes[i] < 2) {
            return FAIL(table->arena->error,
                        "the target \"%s\" has %s; each class needs at least 2 rows, so correct "
                        "that value or leave its row out, or compare the target with one value, as "
                        "in 'x = ''yes''' or 'x > 5'",
                        FORMAT_EXCERPT(name), format_class_counts(classes, sizes, i, table->arena));
        }
    }
    return true;
}

static bool is_label(const Value *label, const char *name) {
    return label->kind == VALUE_NUMBER ? is_digit(*name) && label->number == *name - '0'
                                       : equals_ignoring_case(label->text, label->length, name);
}

/* Of two classes: the model's positive one, the affirmative of a pair such as no and yes, or else
 * the rarer. A tie goes to the later. */
static size_t choose_default_positive(const Value *labels, const size_t *sizes,
                                      const Classes *of_model) {
    static const char *const pairs[][2] = {
        {"0", "1"}, {"no", "yes"}, {"n", "y"}, {"false", "true"}, {"f", "t"}};
    for (size_t i = 0; i < 2; i++) {
        if (of_model->count == 2 && value_compare(&labels[i], &of_model->labels[1]) == 0) {
            return i;
        }
    }
    for (size_t i = 0; i < 2 * COUNT_OF(pairs); i++) {
        size_t positive = i % 2;
        if (is_label(&labels[1 - positive], pairs[i / 2][0]) &&
            is_label(&labels[positive], pairs[i / 2][1])) {
            return positive;
        }
    }
    return sizes[1] <= sizes[0];
}

static bool find_positive(Classes *classes, Table *table, const ParsedCell *positive) {
    Value requested;
    if (!table_find_label(table, table->target, positive, &requested)) {
        return false;
    }
    for (classes->positive = 0; classes->positive < classes->count; classes->positive++) {
        if (value_compare(&classes->labels[classes->positive], &requested) == 0) {
            return true;
        }
    }
    return reject_positive(classes, &requested, table->target->name, table->arena);
}

bool choose_classes(Classes *classes, Table *table, RowList rows, const ParsedCell *positive) {
    Column *target = table->target;
    Arena *arena = table->arena;
    const Classes of_model = *classes;
    if (!table_encode_numbers(table, target)) {
        return false;
    }
    if (target->is_overflowed || target->is_hashed) {
        return reject_too_many(table);
    }
    size_t max = target->dictionary.count;
    uint32_t *codes = sort_codes(&target->dictionary, arena);
    size_t *uses = NEW(arena, size_t, max), *sizes = NEW(arena, size_t, max);
    *classes = (Classes){.labels = NEW(arena, Value, max)};
    if (!codes || arena->failed) {
        return false;
    }
    for (size_t i = 0; i < rows.count && job_continues_at(table->job, i); i++) {
        uses[cell_get_code(table_get_cell(table, target, rows.rows[i]))]++;
    }
    Entry *entries = target->dictionary.entries;
    for (size_t i = 0; i < max; i++) {
        if (uses[codes[i]] > 0) {
            sizes[classes->count] = uses[codes[i]];
            classes->labels[classes->count] = entries[codes[i]].value;
            codes[classes->count++] = codes[i];
        }
    }
    if (!job_continues(table->job) || !check_count(classes, table)) {
        return false;
    }
    classes->positive =
        classes->count == 2 ? choose_default_positive(classes->labels, sizes, &of_model) : NO_CLASS;
    if ((positive && !find_positive(classes, table, positive)) ||
        !check_sizes(classes, sizes, table)) {
        return false;
    }
    bool swaps = classes->count == 2 && classes->positive == 0;
    classes->positive += swaps;
    for (size_t i = 0; i < classes->count; i++) {
        Entry *entry = &entries[codes[swaps ? 1 - i : i]];
        classes->labels[i] = entry->value;
        entry->number = (double)i;
    }
    return true;
}

bool target_has_two_numbers(const Table *table) {
    double values[2] = {NAN, NAN};
    size_t count = 0, rows = column_is_numeric(table->target) ? table->store.count : 0;
    for (size_t row = 0; row < rows && count <= 2 && job_continues_at(table->job, row); row++) {
        double value = table_get_number(table, table->target, row);
        if (!isnan(value) && value != values[0] && value != values[1]) {
            values[count++ % 2] = value;
        }
    }
    return count == 2;
}
