#include "sqlite/sql_source.h"

#include "search/row_source.h"
#include "sqlite/expression.h"
#include "sqlite/moments_source.h"
#include "sqlite/read_rows.h"

static DataSource *open_source(Call *call, Request *request) {
    SqlSource *source = NEW(&call->arena, SqlSource, 1);
    if (!source || !open_request(&source->source, call, request, &source->condition)) {
        return nullptr;
    }
    if (source_is_moments(&source->source)) {
        return read_moments_source(&source->source, request);
    }
    source->base = (DataSource){.methods = &ROW_SOURCE_METHODS,
                                .read = read_rows,
                                .request = request,
                                .table = &source->source.table};
    return declare_target(&source->source, request) ? &source->base : nullptr;
}

SqlSource *open_row_source(Call *call, Request *request) {
    request->takes_moments = false;
    return (SqlSource *)open_source(call, request);
}

DataSource *open_data_source(Call *call, Request *request) {
    request->takes_moments = true;
    return open_source(call, request);
}

SqlSource *set_up_row_search(Call *call, SearchSpec *spec, bool stores_keys) {
    SqlSource *source = spec ? open_row_source(call, &spec->request) : nullptr;
    if (!source) {
        return nullptr;
    }
    source->stores_keys = stores_keys;
    source->base.search_count = 1;
    bool ok =
        load_for_search(&source->base, spec) && set_up_search(&source->base, spec, &call->arena);
    return ok ? source : nullptr;
}

bool sql_source_store_key(SqlSource *source, Datum key) {
    Table *table = source->base.table;
    size_t row = table->store.count;
    Datum *keys = arena_grow(table->arena, source->keys, row, &source->key_capacity, sizeof(Datum));
    if (!keys) {
        return false;
    }
    source->keys = keys;
    keys[row] = key;
    return datum_copy(&keys[row], table->arena);
}

Datum sql_source_get_row_id(const SqlSource *source, Row row) {
    if (source->keys) {
        return source->keys[row];
    }
    return source->source.rowid ? datum_integer(table_get_origin(source->base.table, row).rowid)
                                : (Datum){};
}
