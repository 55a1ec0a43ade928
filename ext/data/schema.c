#include "data/schema.h"

#include <string.h>

/* A schema is an array of these, by column. */
struct Schema {
    Role role;
    const char *reason, *note;
    bool is_named, is_exposure;
    const Vocabulary *vocabulary;
};

const Schema *schema_capture(const Table *table) {
    Schema *schema = NEW(table->arena, Schema, table->column_count);
    for (size_t i = 0; schema && i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        schema[i] = (Schema){column->role,
                             column->reason,
                             column->note,
                             column->is_named,
                             column == table->exposure,
                             column->vocabulary};
    }
    return schema;
}

void schema_apply(const Schema *schema, Table *table) {
    table->exposure = nullptr;
    for (size_t i = 0; i < table->column_count; i++) {
        column_set_role(&table->columns[i], schema[i].role, schema[i].reason, schema[i].note);
        table->columns[i].is_named = schema[i].is_named;
        table->columns[i].vocabulary = schema[i].vocabulary;
        table->exposure = schema[i].is_exposure ? &table->columns[i] : table->exposure;
    }
}

Table *table_create_view(Table *table, const Schema *schema, Arena *arena) {
    Table *view = NEW(arena, Table, 1);
    Column *columns = NEW(arena, Column, table->column_count);
    /* choose_classes would otherwise encode the shared cells for one view alone. */
    if (arena->failed ||
        (table->target_kind == TARGET_IS_CLASS && !table_encode_numbers(table, table->target)) ||
        (table_has_rows(table) && !store_create_indexes(&table->store))) {
        return nullptr;
    }
    *view = *table;
    view->columns = memcpy(columns, table->columns, table->column_count * sizeof *columns);
    view->target = columns + (table->target - table->columns);
    view->weight = table->weight ? columns + (table->weight - table->columns) : nullptr;
    view->store.arena = (Arena){.error = table->arena->error}; /* it owns no rows */
    schema_apply(schema, view);
    return view;
}
