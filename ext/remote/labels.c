/* Converts the texts by which an engine grouped its rows to levels. */
#include "data/fill.h"
#include "data/levels.h"
#include "remote/records.h"

/* In a column of text, only a plain number is a number. */
static Value parse_label(const ValueFormat *value_format, const Value *label, IsoText *storage) {
    ParsedCell cell;
    read_cell(label->text, label->length, &cell);
    if (value_format->kind != COLUMN_TEXT) {
        return convert_cell_label(value_format, &cell, storage);
    }
    bool is_missing = cell.kind == CELL_EMPTY || is_always_missing(cell.text, cell.length);
    return is_missing || is_plain_number(&cell) ? cell_get_label(&cell)
                                                : text_value(cell.text, cell.length);
}

/* Adds the item's level if it is a number and `adds_numbers`, or is text and not `adds_numbers`. */
static bool add_level(Column *column, MomentItem *item, bool adds_numbers) {
    IsoText storage;
    Value level = parse_label(&column->type.value_format, &item->label, &storage);
    if (level.kind == VALUE_MISSING) {
        column->missing.count += adds_numbers ? item->row_count : 0;
    } else if ((level.kind == VALUE_NUMBER) != adds_numbers) {
        column->counts->kinds[CELL_NUMBER].count += !adds_numbers;
    } else if (dictionary_use(&column->dictionary, &level, &item->level)) {
        Entry *entry = &column->dictionary.entries[item->level];
        entry->uses = (uint32_t)size_min(UINT32_MAX - 1, entry->uses - 1 + item->row_count);
    } else {
        return false;
    }
    return true;
}

/* merge_levels takes only text, so the numbers are added in a second pass. */
bool read_levels(Table *table, Column *column, const ItemList *list, char kind, size_t number) {
    Cell *merged = nullptr;
    column->counts = NEW(table->arena, ColumnCounts, 1);
    bool ok = column->counts && dictionary_init(&column->dictionary, UINT32_MAX, table->arena);
    column->dictionary.job = table->job;
    for (int pass = 0; pass < 2; pass++) {
        if (pass == 1 && column->type.value_format.kind == COLUMN_TEXT) {
            ok = ok && merge_levels(table, column, &merged);
        }
        for (size_t code = FIRST_CODE; ok && code < list->codes.count; code++) {
            MomentItem *item = &list->by_code[code];
            if (item->kind == kind && item->number == number && item->row_count > 0) {
                item->level = merged ? cell_get_code(merged[item->level]) : item->level;
                ok = add_level(column, item, pass == 1);
            }
            ok = ok && job_continues_at(table->job, code);
        }
    }
    return ok;
}
