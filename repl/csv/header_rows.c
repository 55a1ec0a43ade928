/* Words above numbers do not prove a header row, since a data row may hold "absent" or "not
 * weighed" in every numeric column. So it must also have cells that satisfy is_description. */
#include "csv/header_rows.h"

constexpr int MAX_EXTRA_HEADER_ROWS = 3;
constexpr int MIN_DESCRIPTIONS = 2;

/* Whether at least half of the values of `column` below record `row` are numbers or dates. */
static bool is_typed_below(const RecordList *list, size_t row, size_t column) {
    size_t typed_count = 0, word_count = 0;
    for (size_t i = row + 1; i < list->count; i++) {
        CellKind kind = parse_field(&list->records[i], column).kind;
        typed_count += kind == CELL_NUMBER || kind == CELL_DATE || kind == CELL_TIME;
        word_count += kind == CELL_WORD;
    }
    return typed_count > 0 && typed_count >= word_count;
}

/* Whether `field` is a JSON object, a question of three or more words, or the column's `name`. */
static bool is_description(Field field, Field name) {
    return strncmp(field.text, "{\"", 2) == 0 ||
           (strchr(field.text, '?') && strchr(field.text, ' ') != strrchr(field.text, ' ')) ||
           (name.length > 0 && equals_ignoring_case(field.text, field.length, name.text));
}

size_t count_extra_header_rows(const RecordList *list, size_t header) {
    const Record *names = &list->records[header];
    size_t count = 0, end = size_min(list->count, header + 1 + MAX_EXTRA_HEADER_ROWS);
    for (size_t row = header + 1; row < end; row++) {
        const Record *record = &list->records[row];
        size_t description_count = 0;
        bool describes_typed_column = false;
        for (size_t i = 0; i < names->used; i++) {
            bool is_typed = is_typed_below(list, row, i);
            if (is_typed && parse_field(record, i).kind != CELL_WORD) {
                return count;
            }
            bool describes = is_description(get_field(record, i), get_field(names, i));
            description_count += describes;
            describes_typed_column |= describes && is_typed;
        }
        if (describes_typed_column && description_count >= MIN_DESCRIPTIONS) {
            count = row - header;
        }
    }
    return count;
}
