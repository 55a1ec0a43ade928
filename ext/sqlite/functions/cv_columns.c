/* cv_columns: each column's role in a search, and the reason. */
#include "data/explain.h"
#include "features/category.h"
#include "sqlite/functions/functions.h"
#include "sqlite/sql_source.h"

/* Protecting the split may give a column ROLE_GROUP. Too few rows are not an error here. */
static bool load_all_columns(DataSource *source) {
    Table *table = source->table;
    for (size_t i = 0; i < table->column_count; i++) {
        table->columns[i].is_stored |= !table->columns[i].is_hidden;
    }
    return data_source_load(source, TARGET_EITHER) &&
           (data_source_select_rows(source) || data_source_take_input_error(source));
}

/* Returns the column's note, given its `count` features from `first`. */
static const char *explain_terms(const DataSource *source, const Column *column,
                                 const Feature *first, size_t count) {
    Arena *arena = source->table->arena;
    if (count > 0 && column->vocabulary) {
        return arena_format(arena, "one indicator for each of its %zu most frequent %s, such as %s",
                            count, column->reason,
                            format_value_excerpt(&first->levels[1].value).text);
    }
    const char *note = explain_column(source->table, column, source->request->options.missing);
    if (note && count > 0 && first->kind == &POOLED_CATEGORY_FEATURE) {
        return arena_format(arena,
                            "%s; all but its %zu most frequent levels are one level, (other)", note,
                            first->level_count - 1);
    }
    for (size_t i = 1; note && i < count; i++) {
        note = arena_format(arena, "%s%s%s", note, i == 1 ? "; calendar terms: " : ", ",
                            first[i].kind->name);
    }
    return note;
}

static void add_rows(Call *call) {
    Request *request = NEW(&call->arena, Request, 1);
    DataSource *source = request && read_request(call, OPTIONS_OF_SEARCH, nullptr, request)
                             ? open_data_source(call, request)
                             : nullptr;
    if (!source || !load_all_columns(source)) {
        return;
    }
    Table *table = source->table;
    Transformer transformer = {};
    if (source->rows.count > 0 && !transformer_fit(&transformer, table, source->rows)) {
        return;
    }
    for (size_t i = 0, next = 0;
         i < table->column_count && !call->arena.failed && job_continues(&call->job); i++) {
        const Column *column = &table->columns[i];
        if (column->is_hidden && column->role != ROLE_ERROR && !is_feature(column)) {
            continue;
        }
        size_t missing = column->missing.count;
        if (column == table->target || column->role == ROLE_TARGET) {
            missing = table->rows_without_target + (column == table->target ? missing : 0);
        }
        size_t count =
            next < transformer.feature_count && transformer.features[next].column == column
                ? transformer_find_column_end(&transformer, next) - next
                : 0;
        const char *note =
            explain_terms(source, column, count ? &transformer.features[next] : nullptr, count);
        const char *role =
            is_feature(column) && column->vocabulary ? "text" : get_role_name(column->role);
        next += count;
        ADD_CELLS(call, datum_text(column->name), datum_text(role), datum_count(missing),
                  has_counted_levels(column) ? datum_count(column_count_levels(column)) : (Datum){},
                  datum_text(note), datum_text(get_column_reason(column)));
    }
}

const SqlFunction CV_COLUMNS = {
    .name = "cv_columns",
    .arguments = {"source", "target", "folds", "options"},
    .required = 2,
    .reads_source = true,
    .columns = "name TEXT, role TEXT, missing INTEGER, levels INTEGER, note TEXT, reason TEXT",
    .add_rows = add_rows,
};
