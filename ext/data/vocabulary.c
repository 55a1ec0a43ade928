#include "data/vocabulary.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "data/identifier.h"
#include "data/levels.h"
#include "data/word_splitter.h"
#include "parse/column_name.h"
#include "util/numeric.h"

constexpr int MAX_BUCKETS = 1 << 18;
constexpr int MAX_FREQUENT_BUCKETS = 4 * MAX_WORDS;
constexpr int MAX_CANDIDATES = 1 << 16;
constexpr int MAX_POOLED_LEVELS = 1 << 17;
constexpr int MAX_UNREPEATED_LEVELS = 1 << 15; /* rows may cycle through the levels */

enum { AT_START = 1, IN_MIDDLE = 2, AT_END = 4 };

/* Words are counted in two passes, in memory that does not depend on how many are distinct. The
 * first counts hash buckets, and the second counts exactly the words of the largest buckets. */
typedef struct {
    const Column *column;
    const uint32_t *rows_of_code;
    char separator;
    double row_count, word_count; /* the rows that have a word; their words */
    /* An entry's `number` is its row count, and `index` its last code. */
    Dictionary candidates;
    uint8_t *positions; /* by candidate: its AT_START, IN_MIDDLE and AT_END flags */
} WordCounts;

Value get_splittable_value(const Column *column, size_t code) {
    constexpr int MAX_NUMERAL_BYTES = 32;
    Value value = column->dictionary.entries[code].value;
    return value.text && value.length <= MAX_NUMERAL_BYTES && !is_letter(*value.text)
               ? value_from_text(value.text, value.length)
               : value;
}

static uint32_t *get_bucket(uint32_t *buckets, Value word) {
    return &buckets[XXH3_64bits(word.text, word.length) % MAX_BUCKETS];
}

/* Returns the minimum count of a bucket whose words are candidates. */
static uint32_t count_buckets(WordCounts *counts, uint32_t *buckets) {
    const Dictionary *texts = &counts->column->dictionary;
    for (size_t code = FIRST_CODE; code < texts->count && job_continues_at(texts->job, code);
         code++) {
        WordSplitter splitter;
        Value cell = get_splittable_value(counts->column, code), word;
        uint32_t rows = counts->rows_of_code[code];
        for (word_splitter_init(&splitter, counts->separator, cell);
             word_splitter_next(&splitter, &word);) {
            uint32_t *bucket = get_bucket(buckets, word);
            *bucket = (uint32_t)size_min(MAX_ROWS, (size_t)*bucket + rows);
            counts->word_count += rows;
        }
        counts->row_count += rows;
    }
    uint32_t too_low = 0; /* by binary search */
    for (uint32_t step = 1U << 30; step > 0; step /= 2) {
        size_t above = 0;
        for (size_t i = 0; step <= counts->word_count && i < MAX_BUCKETS; i++) {
            above += buckets[i] >= too_low + step;
        }
        too_low += above > MAX_FREQUENT_BUCKETS ? step : 0;
    }
    return (uint32_t)size_max(too_low, get_min_level_rows(counts->column));
}

static bool count_words(WordCounts *counts, Arena *arena) {
    const Dictionary *texts = &counts->column->dictionary;
    uint32_t *buckets = NEW(arena, uint32_t, MAX_BUCKETS);
    counts->positions = NEW(arena, uint8_t, MAX_CANDIDATES);
    if (arena->failed || !dictionary_init(&counts->candidates, MAX_CANDIDATES, arena)) {
        return false;
    }
    uint32_t min_count = count_buckets(counts, buckets), candidate;
    for (uint32_t code = FIRST_CODE; code < texts->count && job_continues_at(texts->job, code);
         code++) {
        WordSplitter splitter;
        Value word;
        word_splitter_init(&splitter, counts->separator,
                           get_splittable_value(counts->column, code));
        for (uint8_t position = AT_START; word_splitter_next(&splitter, &word);
             position = IN_MIDDLE) {
            if (*get_bucket(buckets, word) < min_count) {
                continue;
            }
            if (!dictionary_use(&counts->candidates, &word, &candidate)) {
                return false;
            }
            Entry *entry = &counts->candidates.entries[candidate];
            entry->number = (entry->uses == 1 ? 0 : entry->number) +
                            (entry->index == code ? 0 : counts->rows_of_code[code]);
            entry->index = code;
            counts->positions[candidate] |=
                position == IN_MIDDLE && splitter.next == splitter.end ? AT_END : position;
        }
    }
    return true;
}

static double measure_matching_fraction(const Column *column, const uint32_t *rows_of_code,
                                        char c) {
    double matching = 0, total = 0;
    for (size_t code = FIRST_CODE;
         code < column->dictionary.count && job_continues_at(column->dictionary.job, code);
         code++) {
        const Value *text = &column->dictionary.entries[code].value;
        matching += text->text && memchr(text->text, c, text->length) ? rows_of_code[code] : 0;
        total += rows_of_code[code];
    }
    return matching / fmax(1, total);
}

/* In a list a few items recur in many combinations, and in varying positions, unlike the parts of
 * "Smith, John" or "Portland, OR". */
static bool holds_lists(const WordCounts *counts) {
    double covered = 0, item_count = 0, moving_count = 0;
    for (size_t code = FIRST_CODE; code < counts->candidates.count; code++) {
        double rows = counts->candidates.entries[code].number;
        if (rows >= (double)get_min_level_rows(counts->column)) {
            covered += rows;
            item_count++;
            moving_count +=
                counts->positions[code] & AT_START && counts->positions[code] != AT_START;
        }
    }
    return covered >= 0.7 * counts->word_count && 3 * moving_count >= item_count &&
           (double)(counts->column->dictionary.count - FIRST_CODE) > 1.5 * item_count;
}

/* A person's name has two recurring words, not counting initials, or else it has a title. A middle
 * name also occurs as a first or a last name, so a word of the middle and one end counts half.
 * While `is_partial`, a word that is in every row so far may yet vary. */
static bool holds_words(const WordCounts *counts, bool is_partial) {
    static const char *const titles[] = {"mr", "mrs", "ms", "miss", "dr"};
    constexpr int MIN_WORDS_OF_PROSE = 6;
    double recurring = 0, titled = 0, rows = counts->row_count;
    bool is_prose = counts->word_count >= MIN_WORDS_OF_PROSE * rows;
    bool is_description = is_prose || has_description_name(counts->column->name);
    for (size_t code = FIRST_CODE; code < counts->candidates.count; code++) {
        const Entry *entry = &counts->candidates.entries[code];
        const Value *word = &entry->value;
        if (entry->number >= (double)get_min_level_rows(counts->column) && word->length > 1 &&
            (is_partial || entry->number < rows) && !is_digit(*word->text)) {
            bool is_shared = counts->positions[code] == (AT_START | IN_MIDDLE) ||
                             counts->positions[code] == (IN_MIDDLE | AT_END);
            recurring += is_shared && !is_description ? entry->number / 2 : entry->number;
        }
        if (equals_any_ignoring_case(word->text, word->length, titles, COUNT_OF(titles))) {
            titled += entry->number;
        }
    }
    double min_recurring = is_prose ? 0.5 : is_description ? 1 : 2.25;
    return recurring >= min_recurring * rows && 2 * titled < rows;
}

/* If the column holds items or words, sets *is_found and stores them in *counts. */
static bool find_words(WordCounts *counts, bool allows_words, bool is_partial, Arena *arena,
                       bool *is_found) {
    constexpr double MIN_FRACTION_OF_LISTS = 0.05;
    const WordCounts empty = *counts;
    const Column *column = counts->column;
    double with_spaces = measure_matching_fraction(column, empty.rows_of_code, ' ');
    for (const char *separator = LIST_SEPARATORS; *separator && !*is_found; separator++) {
        double with_separator = measure_matching_fraction(column, empty.rows_of_code, *separator);
        if (with_separator >= MIN_FRACTION_OF_LISTS) {
            *counts = empty;
            counts->separator = *separator;
            if (!count_words(counts, arena)) {
                return false;
            }
            *is_found = holds_lists(counts) ||
                        (column->is_text && with_separator >= with_spaces && with_spaces < 0.9);
        }
    }
    if (*is_found || !(column->is_text ||
                       (allows_words && with_spaces >= 0.5 && !has_personal_name(column->name)))) {
        return true;
    }
    *counts = empty;
    bool ok = count_words(counts, arena);
    *is_found = ok && (column->is_text || holds_words(counts, is_partial));
    return ok;
}

static int compare_frequency(const void *a, const void *b) {
    const Entry *first = a, *second = b;
    int order = COMPARE(second->number, first->number);
    return order ? order : value_compare(&first->value, &second->value);
}

/* Reorders the candidates. */
static Vocabulary *select_words(WordCounts *counts, size_t table_rows, Arena *arena) {
    Entry *entries = counts->candidates.entries + FIRST_CODE;
    size_t count = counts->candidates.count - FIRST_CODE;
    Vocabulary *vocabulary = NEW(arena, Vocabulary, 1);
    Value *words = NEW(arena, Value, size_min(count, MAX_WORDS));
    if (arena->failed) {
        return nullptr;
    }
    *vocabulary = (Vocabulary){counts->separator, words, 0};
    qsort(entries, count, sizeof *entries, compare_frequency);
    for (const Entry *entry = entries; entry < entries + count && vocabulary->count < MAX_WORDS;
         entry++) {
        if (entry->number >= (double)get_min_level_rows(counts->column) &&
            entry->number < (double)table_rows) {
            size_t length = entry->value.length;
            words[vocabulary->count++] =
                text_value(arena_text(arena, entry->value.text, length), length);
        }
    }
    return vocabulary;
}

bool infer_vocabulary(const Table *table, Column *column, bool has_many_levels) {
    bool needs_counts = has_many_levels || column->is_text;
    for (size_t code = FIRST_CODE; !needs_counts && code < column->dictionary.count; code++) {
        const char *text = column->dictionary.entries[code].value.text;
        needs_counts = text && strpbrk(text, LIST_SEPARATORS);
    }
    if (!needs_counts) {
        return true;
    }
    Arena scratch = {.error = table->arena->error};
    WordCounts counts = {.column = column,
                         .rows_of_code = count_rows_by_code(table, column, nullptr, &scratch)};
    bool is_found = false;
    bool ok =
        counts.rows_of_code && find_words(&counts, has_many_levels, false, &scratch, &is_found);
    const Vocabulary *vocabulary =
        ok && is_found ? select_words(&counts, table->store.count, table->arena) : nullptr;
    column->vocabulary = vocabulary && vocabulary->count > 0 ? vocabulary : nullptr;
    arena_free(&scratch);
    return ok && !table->arena->failed;
}

bool extend_dictionary(Column *column, size_t rows) {
    constexpr int SAMPLE_SIZE = 64;
    constexpr double MIN_ROWS_PER_LEVEL = 1.03;
    Dictionary *texts = &column->dictionary;
    size_t word_cells = 0, bytes = 0;
    for (size_t i = 1; i <= SAMPLE_SIZE; i++) {
        const Value *text = &texts->entries[texts->count * i / SAMPLE_SIZE - 1].value;
        ParsedCell cell;
        read_cell(text->text ? text->text : "", text->length, &cell);
        word_cells += cell.kind == CELL_WORD;
        bytes += sizeof(Entry) + text->length;
    }
    bool is_requested = column->is_text || column->is_categorical;
    if (column->role != ROLE_UNDECIDED ||
        (!is_requested && (2 * word_cells < SAMPLE_SIZE || has_identifier_name(column->name)))) {
        return true;
    }
    size_t count = texts->count;
    bool may_repeat = column->is_categorical || (double)rows >= MIN_ROWS_PER_LEVEL * (double)count;
    size_t max_levels = may_repeat ? MAX_POOLED_LEVELS : MAX_UNREPEATED_LEVELS;
    bool ok = true, fits_memory = count * (bytes / SAMPLE_SIZE) < texts->job->memory_mb << 19;
    /* Counting words is costly, so it is done only if it affects the limit. */
    column->may_hold_words |= column->is_text;
    if (!column->may_hold_words && !column->is_categorical &&
        (count >= max_levels || !fits_memory)) {
        Arena scratch = {.error = column->arena.error};
        WordCounts counts = {.column = column,
                             .rows_of_code =
                                 count_rows_by_code(nullptr, column, nullptr, &scratch)};
        ok = counts.rows_of_code &&
             find_words(&counts, true, true, &scratch, &column->may_hold_words);
        arena_free(&scratch);
    }
    if (column->may_hold_words ? fits_memory : count < max_levels) {
        texts->limit = size_min(count + count / 2, column->may_hold_words ? SIZE_MAX : max_levels);
    }
    return ok;
}
