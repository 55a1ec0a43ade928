#include "features/words.h"

#include "data/vocabulary.h"
#include "data/word_splitter.h"
#include "dialect/cell_sql.h"
#include "features/model_json.h"

/* The `parameters` that a column's features share. An entry's code is FIRST_CODE plus the index of
 * its feature among them, and its `index` is the number of the latest cell that had the word. */
typedef struct {
    char separator;
    Dictionary words;
    uint32_t cell_index;
    const Feature *first; /* only in a stored model */
} WordSet;

static WordSet *word_set_new(char separator, Arena *arena) {
    WordSet *set = NEW(arena, WordSet, 1);
    if (!set || !dictionary_init(&set->words, SIZE_MAX, arena)) {
        return nullptr;
    }
    set->separator = separator;
    return set;
}

/* Marks the words of `cell`, and writes their indexes in ascending order to `list` unless it is
 * NULL. Returns their count. */
static size_t mark_words(WordSet *set, Value cell, uint16_t *list) {
    WordSplitter splitter;
    Value word;
    size_t count = 0;
    set->cell_index++;
    for (word_splitter_init(&splitter, set->separator, cell);
         word_splitter_next(&splitter, &word);) {
        uint32_t code = dictionary_find(&set->words, &word);
        if (code == CODE_UNLISTED || set->words.entries[code].index == set->cell_index) {
            continue;
        }
        set->words.entries[code].index = set->cell_index;
        size_t position = count++;
        for (; list && position > 0 && list[position - 1] > code - FIRST_CODE; position--) {
            list[position] = list[position - 1];
        }
        if (list) {
            list[position] = (uint16_t)(code - FIRST_CODE);
        }
    }
    return count;
}

static const WordLists *list_words(const Table *table, const Column *column, WordSet *set) {
    Arena *arena = table->arena;
    size_t code_count = column->dictionary.count, capacity = 0;
    WordLists *lists = NEW(arena, WordLists, 1);
    size_t *starts = NEW(arena, size_t, code_count + 1);
    for (size_t code = 0; !arena->failed && code < code_count && job_continues_at(table->job, code);
         code++) {
        while (!arena->failed && capacity <= starts[code] + set->words.count) {
            lists->words = arena_grow(arena, lists->words, capacity, &capacity, sizeof(uint16_t));
        }
        size_t length = arena->failed ? 0
                                      : mark_words(set, get_splittable_value(column, code),
                                                   lists->words + starts[code]);
        starts[code + 1] = starts[code] + length;
        lists->starts = starts;
        lists->max_length = size_max(lists->max_length, length);
        lists->mean_length += (double)length / (double)code_count;
    }
    return arena->failed || !job_continues(table->job) ? nullptr : lists;
}

/* Returns the maximum words per column, given MAX_WORDS_PER_TABLE. */
static size_t find_word_limit(const Table *table) {
    for (size_t limit = MAX_WORDS;; limit--) {
        size_t total = 0;
        for (size_t i = 0; i < table->column_count; i++) {
            const Column *column = &table->columns[i];
            if (column->role == ROLE_CATEGORY && column->vocabulary) {
                total += size_min(limit, column->vocabulary->count);
            }
        }
        if (total <= MAX_WORDS_PER_TABLE || limit == 1) {
            return limit;
        }
    }
}

static bool fit_words(const FeatureKind *kind, Transformer *transformer, const Table *table,
                      const Column *column, RowList) {
    const Vocabulary *vocabulary = column->vocabulary;
    if (!vocabulary || kind != (vocabulary->separator ? &ITEM_FEATURE : &WORD_FEATURE)) {
        return true;
    }
    size_t first = transformer->feature_count, limit = find_word_limit(table);
    WordSet *set = word_set_new(vocabulary->separator, table->arena);
    for (size_t i = 0; set && i < size_min(vocabulary->count, limit); i++) {
        Feature *feature = transformer_add_feature(transformer, kind, column, 2, table->arena);
        uint32_t code;
        if (!feature || !dictionary_use(&set->words, &vocabulary->words[i], &code)) {
            return false;
        }
        feature->levels[1].value = vocabulary->words[i];
        feature->value_format = (ValueFormat){.kind = COLUMN_TEXT};
        feature->is_case_sensitive = false;
        feature->parameters = set;
    }
    return set && (transformer->features[first].word_lists = list_words(table, column, set));
}

static json_t *serialize_separator(const Feature *feature) {
    const WordSet *set = feature->parameters;
    return json_pack("{ss#}", "separator", &set->separator, 1);
}

static bool deserialize_word(Feature *feature, const json_t *object, Arena *arena) {
    const char *separator = or_empty(json_string_value(json_object_get(object, "separator")));
    if (feature->kind == &ITEM_FEATURE
            ? strlen(separator) != 1 || !strchr(LIST_SEPARATORS, *separator)
            : *separator) {
        return model_reject_member(arena, "separator");
    }
    if (feature->level_count != 2 || feature->levels[1].value.kind != VALUE_TEXT) {
        return model_reject_member(arena, "levels");
    }
    WordSet *set = feature->parameters =
        feature->shares_column ? feature[-1].parameters : word_set_new(*separator, arena);
    uint32_t code;
    if (!set || !dictionary_use(&set->words, &feature->levels[1].value, &code)) {
        return false;
    }
    set->first = set->first ? set->first : feature;
    return (code - FIRST_CODE == feature - set->first && code - FIRST_CODE < MAX_WORDS) ||
           model_reject_member(arena, "levels");
}

const Vocabulary *get_model_vocabulary(const Feature *first, size_t count, Arena *arena) {
    Vocabulary *vocabulary = feature_is_word(first) ? NEW(arena, Vocabulary, 1) : nullptr;
    Value *words = vocabulary ? NEW(arena, Value, count) : nullptr;
    if (!words) {
        return nullptr;
    }
    for (size_t i = 0; i < count; i++) {
        words[i] = first[i].levels[1].value;
    }
    *vocabulary = (Vocabulary){((const WordSet *)first->parameters)->separator, words, count};
    return vocabulary;
}

/* Only the column's first feature reads the cell. */
static bool find_word(const Feature *feature, const ParsedCell *cell, Arena *,
                      const Level **level) {
    WordSet *set = feature->parameters;
    if (feature == set->first) {
        (void)mark_words(set, cell_get_label(cell), nullptr);
    }
    const Entry *entry = &set->words.entries[FIRST_CODE + (feature - set->first)];
    *level = &feature->levels[entry->index == set->cell_index];
    return true;
}

/* Returns a GLOB pattern or a regular expression for the word between two boundaries. It has both
 * cases of each letter, since lower() also folds non-ASCII letters on some engines. */
static const char *format_pattern(const Sql *like, const Value *word, char separator) {
    bool is_regex = has_typed_columns(like->dialect);
    const char *boundary = separator  ? SQL_FORMAT(like, "[%c]", separator)
                           : is_regex ? "[\\t-\\r -/:-@\\[-`{-~]"
                                      : "[! -/:-@[-`{-~]";
    Sql pattern = sql_begin(like);
    put_filled(&pattern, is_regex ? "@" : "*@", boundary, "");
    for (const char *c = word->text; *c; c++) {
        bool is_special = strchr(is_regex ? "\\^$.|?*+()[]{}" : "*?[", *c) != nullptr;
        put_filled(&pattern,
                   is_letter(*c) ? "[@$]"
                   : !is_special ? "@"
                   : is_regex    ? "\\@"
                                 : "[@]",
                   (char[]){*c, '\0'}, (char[]){(char)(*c - 'a' + 'A'), '\0'});
    }
    put_filled(&pattern, is_regex ? "@" : "@*", boundary, "");
    /* A GLOB pattern has no escapes, so ! denotes the range from tab to carriage return. */
    return sql_fill(like, is_regex || separator ? "@" : "replace(@, '!', char(9, 45, 13))",
                    sql_string(like, sql_text(&pattern)), "");
}

static void put_word_sql(Sql *sql, const Feature *feature, const double *values, double unseen) {
    WordSet *set = feature->parameters;
    const Value *word = &feature->levels[1].value;
    const char *cell = sql_name(sql, feature->name), *text = cell_as_label(sql, cell),
               *absent = sql_real(sql, level_was_seen(&feature->levels[0]) ? values[0] : unseen),
               *present = sql_real(sql, level_was_seen(&feature->levels[1]) ? values[1] : unseen);
    put_sql(sql, "CASE");
    for (size_t i = 0; i < COUNT_OF(ALWAYS_MISSING); i++) { /* NA is not the word na */
        const char *marker = ALWAYS_MISSING[i];
        if (mark_words(set, text_value(marker, strlen(marker)), nullptr) > 0) {
            put_filled(sql, " WHEN @ = $", text, sql_string(sql, marker));
            put_filled(sql, " THEN @", absent, "");
        }
    }
    if (strpbrk(word->text, "0123456789") && strspn(word->text, "0123456789e.+-") == word->length) {
        const char *number = cell_level_number(sql, cell, &feature->value_format);
        Value value = value_from_text(word->text, word->length);
        if (value.kind == VALUE_NUMBER && strcmp(DIGITS(value.number), word->text) == 0) {
            put_filled(sql, " WHEN @ = $", number, sql_real(sql, value.number));
            put_filled(sql, " THEN @", present, "");
        }
        if (value.kind != VALUE_LONG_INTEGER) {
            put_filled(sql, " WHEN @ IS NOT NULL THEN $", number, absent);
        }
    }
    const char *padded =
        sql_fill(sql,
                 set->separator ? "('$' || replace(replace(@, ' $', '$'), '$ ', '$') || '$')"
                                : "(' ' || @ || ' ')",
                 text, (char[]){set->separator, '\0'});
    put_sql(sql, " WHEN ");
    put_filled(sql, has_typed_columns(sql->dialect) ? sql->dialect->matches : "@ GLOB $", padded,
               format_pattern(sql, word, set->separator));
    put_filled(sql, " THEN @ ELSE $ END", present, absent);
}

#define WORD_METHODS                                                                               \
    .fit = fit_words, .find_level = find_word, .deserialize = deserialize_word,                    \
    .put_level_sql = put_word_sql

const FeatureKind WORD_FEATURE = {.name = "word", WORD_METHODS};
const FeatureKind ITEM_FEATURE = {.name = "item", .serialize = serialize_separator, WORD_METHODS};
