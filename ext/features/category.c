#include "features/category.h"

#include <string.h>

#include "data/levels.h"
#include "data/order.h"
#include "data/vocabulary.h"
#include "dialect/cell_sql.h"
#include "parse/level_key.h"
#include "util/sort.h"

static const Value POOLED_LABEL = {.kind = VALUE_TEXT, .text = "(other)", .length = 7};

/* Returns, for each code of `column`, whether it occurs in `rows`. */
static bool *find_used_codes(const Table *table, const Column *column, RowList rows) {
    bool *is_used = NEW(table->arena, bool, column->dictionary.count);
    bool has_all_rows = rows.count == table->store.count;
    for (size_t code = 0; is_used && has_all_rows && code < column->dictionary.count; code++) {
        is_used[code] = code >= FIRST_CODE || (code == CODE_MISSING && column->missing.count > 0);
    }
    for (size_t i = 0;
         is_used && !has_all_rows && i < rows.count && job_continues_at(table->job, i); i++) {
        is_used[cell_get_code(table_get_cell(table, column, rows.rows[i]))] = true;
    }
    return is_used;
}

static bool is_model_level(const Feature *feature, const Value *label) {
    return label->kind == VALUE_MISSING ? feature->levels->value.kind == VALUE_MISSING
                                        : dictionary_find(&feature->labels, label) != CODE_UNLISTED;
}

/* Clears `is_used` for the codes that go to the pooled level. `codes` is in sort order, which
 * breaks ties. Returns whether the feature has that level. */
static bool pool_rare_levels(const Table *table, const Column *column, RowList rows,
                             const uint32_t *codes, bool *is_used) {
    const Feature *stored = column->model_features;
    bool is_stored = stored && stored->kind == &POOLED_CATEGORY_FEATURE, has_pool = is_stored;
    if (!is_stored && column_count_levels(column) <= MAX_LEVELS &&
        (stored || !column->min_level_rows)) {
        return false;
    }
    size_t count = column->dictionary.count, level_count = 0;
    const uint32_t *counts = count_rows_by_code(table, column, &rows, table->arena);
    SortItem *items = NEW(table->arena, SortItem, 2 * count);
    if (table->arena->failed) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        items[i] = (SortItem){UINT32_MAX - counts[codes[i]], codes[i]};
    }
    sort_items(items, items + count, count, nullptr);
    for (size_t i = 0; i < count; i++) {
        uint32_t code = items[i].index;
        const Value *label = &column->dictionary.entries[code].value;
        bool is_listed =
            is_stored ? is_model_level(stored, label)
                      : counts[code] >= get_min_level_rows(column) && level_count < MAX_LEVELS - 1;
        is_listed &= value_compare(label, &POOLED_LABEL) != 0;
        has_pool |= is_used[code] && !is_listed;
        is_used[code] &= is_listed;
        level_count += is_used[code];
    }
    return has_pool;
}

static bool fit_category(const FeatureKind *kind, Transformer *transformer, const Table *table,
                         const Column *column, RowList rows) {
    if (column->role != ROLE_CATEGORY || column->vocabulary) {
        return true;
    }
    const Dictionary *dictionary = &column->dictionary;
    bool *is_used = find_used_codes(table, column, rows);
    const uint32_t *codes = sort_codes(dictionary, table->arena);
    uint32_t *level_of_code = NEW(table->arena, uint32_t, dictionary->count), level_count = 0;
    if (table->arena->failed || !codes) {
        return false;
    }
    bool has_pool = pool_rare_levels(table, column, rows, codes, is_used);
    for (size_t i = 0; i < dictionary->count; i++) {
        level_of_code[codes[i]] = is_used[codes[i]] ? level_count++ : NO_TERM;
    }
    Feature *feature =
        transformer_add_feature(transformer, has_pool ? &POOLED_CATEGORY_FEATURE : kind, column,
                                level_count + has_pool, table->arena);
    if (!feature) {
        return false;
    }
    feature->level_of_code = level_of_code;
    for (size_t code = 0; code < dictionary->count; code++) {
        if (is_used[code]) {
            feature->levels[level_of_code[code]].value = dictionary->entries[code].value;
        } else if (has_pool) {
            level_of_code[code] = level_count;
            feature->levels[level_count].value = POOLED_LABEL;
        }
    }
    return true;
}

/* A label that several levels have maps to the first. */
static bool add_label(Dictionary *labels, const Value *label, size_t level) {
    uint32_t code;
    if (!dictionary_use(labels, label, &code)) {
        return false;
    }
    Entry *entry = &labels->entries[code];
    entry->index = entry->uses == 1 ? (uint32_t)level : entry->index;
    return true;
}

/* Also indexes a label like 02139 by its number: a numeric column drops leading zeros. */
bool feature_index_level(Feature *feature, size_t index, Arena *arena) {
    const Value *label = &feature->levels[index].value;
    if (label->kind != VALUE_TEXT) {
        return label->kind == VALUE_MISSING || add_label(&feature->labels, label, index);
    }
    Value number = value_from_text(label->text, label->length), key;
    return add_label(&feature->labels, label, index) &&
           (number.kind != VALUE_NUMBER || add_label(&feature->labels, &number, index)) &&
           level_key(label, feature->is_case_sensitive, arena, &key) &&
           add_label(&feature->keys, &key, index);
}

bool feature_init_levels(Feature *feature, size_t count, Arena *arena) {
    feature->level_count = count;
    feature->levels = NEW(arena, Level, count);
    return feature->levels && dictionary_init(&feature->labels, SIZE_MAX, arena) &&
           dictionary_init(&feature->keys, SIZE_MAX, arena);
}

/* `labels` is the feature's `labels` or `keys`. A key that several levels have matches none. */
static const Level *get_level(const Feature *feature, const Dictionary *labels, size_t code) {
    const Entry *entry = &labels->entries[code];
    bool is_found = code != CODE_UNLISTED && (labels == &feature->labels || entry->uses == 1);
    return is_found ? &feature->levels[entry->index] : nullptr;
}

static const Level *find_label(const Feature *feature, const Dictionary *labels,
                               const Value *label) {
    return get_level(feature, labels, dictionary_find(labels, label));
}

/* SQL turns true and false into 1 and 0, so those numbers also match the words. */
bool find_level(const Feature *feature, const ParsedCell *cell, Arena *arena, const Level **level) {
    Value text = text_value(cell->text, cell->length), key;
    *level = cell->text ? find_label(feature, &feature->labels, &text) : nullptr;
    if (*level) {
        return true;
    }
    IsoText storage;
    Value label = convert_cell_label(&feature->value_format, cell, &storage);
    if (label.kind == VALUE_MISSING) {
        bool has_missing = feature->levels && feature->levels->value.kind == VALUE_MISSING;
        *level = has_missing ? feature->levels : nullptr;
        return true;
    }
    *level = find_label(feature, &feature->labels, &label);
    if (label.kind == VALUE_NUMBER && (label.number == 0 || label.number == 1)) {
        text.text = label.number == 1 ? "true" : "false";
        text.length = strlen(text.text);
    }
    if (*level || !text.text) {
        return true;
    }
    if (!level_key(&text, feature->is_case_sensitive, arena, &key)) {
        return false;
    }
    *level = find_label(feature, &feature->keys, &key);
    return true;
}

typedef struct {
    const Sql *sql;
    const Feature *feature;
    const double *values;
    double unseen;
} LevelLookup;

static const char *format_level_value(const LevelLookup *lookup, const Level *level) {
    return sql_real(lookup->sql, level_was_seen(level)
                                     ? lookup->values[level - lookup->feature->levels]
                                     : lookup->unseen);
}

void lookup_add(Lookup *lookup, const char *key, const char *value) {
    const char *separator = lookup->keys.text.length > 0 ? "," : "";
    bool has_lists = lookup->keys.dialect->lookup != nullptr;
    put_filled(&lookup->keys, "@$", separator, key);
    put_filled(&lookup->values, has_lists ? "@$" : " WHEN @ THEN $", has_lists ? separator : key,
               value);
}

const char *lookup_finish(Lookup *lookup, const char *operand) {
    const Sql *sql = &lookup->keys;
    const char *keys = sql_text(&lookup->keys), *values = sql_text(&lookup->values),
               *template = sql->dialect->lookup;
    return !*keys     ? "NULL"
           : template ? sql_fill(sql, template, values, sql_fill(sql, "[@], $", keys, operand))
                      : sql_fill(sql, "CASE @$ END", operand, values);
}

/* Returns the value of the level whose label, of that `kind`, equals `operand`; or else NULL. */
static const char *format_lookup(const LevelLookup *levels, const char *operand,
                                 const Dictionary *labels, ValueKind kind) {
    const Sql *sql = levels->sql;
    Lookup lookup = lookup_begin(sql);
    for (size_t code = FIRST_CODE; code < labels->count; code++) {
        const Value *label = &labels->entries[code].value;
        const Level *level = get_level(levels->feature, labels, code);
        if (level && label->kind == kind) {
            const char *key =
                kind == VALUE_NUMBER ? sql_real(sql, label->number) : sql_string(sql, label->text);
            lookup_add(&lookup, key, format_level_value(levels, level));
        }
    }
    return lookup_finish(&lookup, operand);
}

/* Tries the cell's text, the missing level, its number and its key, as find_level does. SQL can
 * compute the key only of ASCII text, and cannot tell whether text with digits is a formatted
 * number or date; the result is NULL in those cases. */
static void put_category_sql(Sql *sql, const Feature *feature, const double *values,
                             double unseen) {
    const Dialect *dialect = sql->dialect;
    LevelLookup lookup = {sql, feature, values, unseen};
    const char *cell = sql_name(sql, feature->name), *text = cell_as_label(sql, cell),
               *number = cell_level_number(sql, cell, &feature->value_format);
    const Level *missing = feature->levels->value.kind == VALUE_MISSING ? feature->levels : nullptr;
    const char *has_key = sql_fill(sql, dialect->is_ascii, text, "");
    if (feature->value_format.kind != COLUMN_TEXT) {
        has_key = SQL_FORMAT(sql, "%s AND (NOT %s OR %s IS NOT NULL)", has_key,
                             sql_fill(sql, dialect->has_digit, text, ""), number);
    }
    const char *folded =
        SQL_FORMAT(sql, "lower(%s)", sql_fill(sql, dialect->trim_final_period, text, ""));
    const char *key = sql_fill(sql, "CASE @ WHEN 0 THEN 'false' WHEN 1 THEN 'true' ELSE $ END",
                               number, feature->is_case_sensitive ? text : folded);
    const char *value = SQL_FORMAT(
        sql, "coalesce(%s, CASE WHEN %s THEN %s END, %s, CASE WHEN %s THEN coalesce(%s, %s) END)",
        format_lookup(&lookup, text, &feature->labels, VALUE_TEXT),
        cell_is_missing(sql, cell, feature->value_format.kind),
        format_level_value(&lookup, missing),
        format_lookup(&lookup, number, &feature->labels, VALUE_NUMBER), has_key,
        format_lookup(&lookup, key, &feature->keys, VALUE_TEXT), sql_real(sql, unseen));
    put_filled(sql, has_typed_columns(dialect) ? "$" : "CASE WHEN typeof(@) <> 'blob' THEN $ END",
               cell, value);
}

static bool find_pooled_level(const Feature *feature, const ParsedCell *cell, Arena *arena,
                              const Level **level) {
    bool ok = find_level(feature, cell, arena, level);
    *level = *level ? *level : &feature->levels[feature->level_count - 1];
    return ok;
}

static void put_pooled_sql(Sql *sql, const Feature *feature, const double *values, double unseen) {
    size_t last = feature->level_count - 1;
    put_category_sql(sql, feature, values,
                     level_was_seen(&feature->levels[last]) ? values[last] : unseen);
}

const FeatureKind POOLED_CATEGORY_FEATURE = {
    .name = "pooled_category", .find_level = find_pooled_level, .put_level_sql = put_pooled_sql};
const FeatureKind CATEGORY_FEATURE = {
    .name = "category", .fit = fit_category, .put_level_sql = put_category_sql};
