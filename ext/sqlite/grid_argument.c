/* The `grid` argument in each of its forms. */
#include <string.h>

#include "sqlite/arguments.h"
#include "sqlite/scan.h"

typedef struct {
    Grid *grid;
    size_t parameter_of[MAX_PARAMETERS]; /* by column */
} GridReader;

/* The whole row always fits in one call. */
static bool add_row(Scan *scan, sqlite3_value **values, size_t, size_t count) {
    const GridReader *reader = scan->state;
    const Learner *learner = reader->grid->learner;
    Arena *arena = &scan->source->call->arena;
    ParameterSet point = get_default_point(learner);
    for (size_t i = 0; i < count; i++) {
        IntegerText storage;
        Value value;
        if (!read_sql_label(values[i], &storage, &value)) {
            return FAIL_MEMORY(arena->error);
        }
        if (!grid_set_value(learner, reader->parameter_of[i], &value, &point, arena->error)) {
            return false;
        }
    }
    return grid_add(reader->grid, point, arena);
}

static bool read_grid_rows(Call *call, Grid *grid, const char *text) {
    Source *source = NEW(&call->arena, Source, 1);
    if (!source || !source_open(source, call, text, "grid")) {
        return false;
    }
    GridReader reader = {.grid = grid};
    const Column *columns[MAX_PARAMETERS];
    Scan scan = {.source = source, .columns = columns, .consume = add_row, .state = &reader};
    size_t count = source->table.column_count - (source->rowid != nullptr);
    for (; scan.width < count; scan.width++) {
        /* A single column may have any name. Names are unique, so `columns` cannot overflow. */
        const Column *column = &source->table.columns[scan.width];
        size_t parameter;
        bool is_known = grid_find_parameter(grid->learner, column->name, &parameter,
                                            count == 1 ? &(Error){} : &call->error);
        if (!is_known && count > 1) {
            return false;
        }
        reader.parameter_of[scan.width] = is_known ? parameter : 0;
        columns[scan.width] = column;
    }
    return scan_open(&scan) && scan_step(&scan) != STEP_FAILED &&
           (grid->count > 0 ||
            FAIL(&call->error, "the grid has no rows; give it one per point, or pass NULL for the "
                               "default grid"));
}

static bool read_grid(Call *call, Grid *grid) {
    sqlite3_value *argument = find_argument(call, "grid");
    const char *text = argument && sqlite3_value_type(argument) == SQLITE_TEXT
                           ? read_text_argument(call, "grid", "text")
                           : nullptr;
    if (text && !looks_like_json(text) &&
        value_from_text(text, strlen(text)).kind != VALUE_NUMBER) {
        return read_grid_rows(call, grid, text);
    }
    json_t *json;
    return !call_has_failed(call) && read_json_argument(call, "grid", &json) &&
           grid_from_json(grid, json, &call->arena);
}

SearchSpec *read_grid_search(Call *call, OptionScope scope, const Learner *learner) {
    SearchSpec *spec = NEW(&call->arena, SearchSpec, 1);
    bool ok = spec && read_request(call, scope, nullptr, &spec->request) &&
              spec_set_learner(spec, learner, &call->error) && read_grid(call, &spec->grid);
    return ok ? spec : nullptr;
}
