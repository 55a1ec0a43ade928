#include "search/data_source.h"

bool data_source_load(DataSource *source, TargetKind target_kind) {
    source->table->target_kind = target_kind;
    return request_declare(source->request, source->table) && source->read(source) &&
           source->methods->infer_roles(source, source->request->options.missing);
}

bool data_source_select_rows(DataSource *source) {
    return source->methods->choose_rows(source, source->request->options.missing, &source->rows) &&
           (!source->methods->protect_split || source->methods->protect_split(source));
}

const char *data_source_take_input_error(const DataSource *source) {
    Arena *arena = source->table->arena;
    const Error error = *arena->error;
    if (error.kind != ERROR_INPUT || arena->failed || source->table->job->cancelled) {
        return nullptr;
    }
    arena->error->kind = ERROR_NONE;
    return arena_format(arena, "%s", error.message);
}
