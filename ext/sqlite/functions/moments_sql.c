/* moments_sql: the query that makes a moments table on another engine. */
#include "remote/query.h"
#include "sqlite/functions/functions.h"
#include "sqlite/sql_source.h"

/* The sample determines only roles, so the missing-value policy is applied to the full table. */
static const DataSource *read_sample(Call *call) {
    static const char *const names[] = {"engine", "table",   "source", "target",
                                        "folds",  "options", nullptr};
    Request *request =
        read_text_argument(call, "sample", A_SOURCE) ? NEW(&call->arena, Request, 1) : nullptr;
    call->argument_names = names; /* so that the sample is the request's source */
    if (!request || !read_request(call, OPTIONS_OF_SEARCH, nullptr, request) ||
        !check_remote_request(request, &call->error)) {
        return nullptr;
    }
    request->options.missing = MISSING_IMPUTE;
    SqlSource *sample = open_row_source(call, request);
    return sample && data_source_load(&sample->base, TARGET_IS_NUMBER) &&
                   check_column_roles(sample->base.table)
               ? &sample->base
               : nullptr;
}

static Datum write_query(Call *call) {
    Arena *arena = &call->arena;
    const Dialect *dialect = read_engine(call);
    const char *table = read_text_argument(call, "table", "a table's name, in single quotes");
    const DataSource *sample = dialect && table ? read_sample(call) : nullptr;
    if (!sample) {
        return (Datum){};
    }
    const char *text = describe_sample(sample->table, sample->request, dialect);
    Description description;
    return datum_text(text && description_read(&description, text, arena)
                          ? format_moments_query(&description, dialect, table, arena)
                          : nullptr);
}

const SqlFunction MOMENTS_SQL = {
    .name = "moments_sql",
    .arguments = {"engine", "table", "sample", "target", "folds", "options"},
    .required = 4,
    .reads_source = true,
    .compute = write_query,
};
