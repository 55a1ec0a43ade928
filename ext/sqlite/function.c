#include "sqlite/function.h"

#include <stdlib.h>

/* Returns a JSONB value's content: JSON text for an array or object, else an SQL scalar or NULL.
 * Returns any other value unchanged. */
static sqlite3_value *convert_jsonb(Call *call, sqlite3_value *value) {
    constexpr int FIRST_VERSION_WITH_JSONB = 3045000;
    static const char error_context[] = "cannot read a JSONB argument";
    if (!value || sqlite3_value_type(value) != SQLITE_BLOB ||
        sqlite3_libversion_number() < FIRST_VERSION_WITH_JSONB) {
        return value;
    }
    /* Flag 8 of json_valid accepts only well-formed JSONB. */
    sqlite3_stmt *query =
        call_prepare(call, "SELECT json_extract(?1, '$') WHERE json_valid(?1, 8)", error_context);
    if (query && sqlite3_bind_value(query, 1, value) != SQLITE_OK) {
        call_record_sql_error(call, error_context);
    }
    if (call_step(call, query, error_context)) {
        value = copy_value(sqlite3_column_value(query, 0), &call->arena);
    }
    (void)sqlite3_reset(query);
    return value;
}

void function_begin_call(const Registration *registration, Call *call) {
    call_begin(call, registration->connection->db, registration->name);
    call->learner = registration->learner;
    call->argument_names = registration->function->arguments;
    call->models = &registration->connection->models;
}

bool function_check_arguments(const Registration *registration, Call *call, bool has_extra_argument,
                              const char *hint) {
    const char *const *names = call->argument_names;
    int count = registration->argument_count, required = (int)registration->function->required;
    const char *problem = has_extra_argument ? "there are too many arguments" : nullptr;
    for (int i = count; i-- > 0;) {
        if (i < required && !call->arguments[i]) {
            problem = call_format(call, "the argument %s is missing", names[i]);
        }
        call->arguments[i] = convert_jsonb(call, call->arguments[i]);
    }
    if (!problem) {
        return !call_has_failed(call);
    }
    const char *usage = "";
    for (int i = 0; i < count; i++) {
        const char *separator = i < required ? ", " : " [, ";
        usage = call_format(call, "%s%s%s", usage, i ? separator : "", names[i]);
    }
    return usage && FAIL(&call->error, "%s; call %s(%s%.*s)%s", problem, call->name, usage,
                         count - required, "]]]]]]]]", hint);
}

static void call_scalar(sqlite3_context *context, int count, sqlite3_value **arguments) {
    const Registration *registration = sqlite3_user_data(context);
    Call call;
    function_begin_call(registration, &call);
    for (int i = 0; i < MAX_ARGUMENTS; i++) {
        call.arguments[i] = i < count ? arguments[i] : nullptr;
    }
    bool ok =
        function_check_arguments(registration, &call, count > registration->argument_count, "");
    call_return(&call, ok ? registration->function->compute(&call) : (Datum){}, context);
    arena_free(&call.arena);
}

void connection_release(Connection *connection) {
    if (--connection->references == 0) {
        model_cache_clear(&connection->models);
        free(connection);
    }
}

static void free_registration(void *registration) {
    connection_release(((Registration *)registration)->connection);
    free(registration);
}

int function_register(Connection *connection, const SqlFunction *function, const Learner *learner) {
    Registration *registration = malloc(sizeof *registration);
    if (!registration) {
        return SQLITE_NOMEM;
    }
    *registration = (Registration){function, learner, connection, 0, ""};
    connection->references++;
    while (function->arguments[registration->argument_count]) {
        registration->argument_count++;
    }
    sqlite3_snprintf(sizeof registration->name, registration->name, "%s%s", function->name,
                     learner ? learner->name : "");
    if (!function->compute) {
        return sqlite3_create_module_v2(connection->db, registration->name, &TABLE_FUNCTION_MODULE,
                                        registration, free_registration);
    }
    int flags =
        SQLITE_UTF8 | SQLITE_RESULT_SUBTYPE |
        (function->reads_source ? SQLITE_DIRECTONLY : SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS);
    return sqlite3_create_function_v2(connection->db, function->name, -1, flags, registration,
                                      call_scalar, nullptr, nullptr, free_registration);
}
