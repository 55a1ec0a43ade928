/* grid_log and grid_linear. */
#include "search/grid.h"
#include "sqlite/functions/functions.h"
#include "util/number.h"

static bool read_number(sqlite3_value *argument, const char *name, double *number, Error *error) {
    IntegerText storage;
    Value value;
    if (!read_sql_label(argument, &storage, &value)) {
        return FAIL_MEMORY(error);
    }
    *number = value.number;
    return value_is_number(&value) || FAIL(error, "%s must be a finite number, not %s", name,
                                           format_value_excerpt(&value).text);
}

static Datum make_grid(sqlite3_value **arguments, bool is_logarithmic, Error *error) {
    double from, to, count;
    if (!read_number(arguments[0], "from", &from, error) ||
        !read_number(arguments[1], "to", &to, error) ||
        !read_number(arguments[2], "count", &count, error)) {
        return (Datum){};
    }
    if (is_logarithmic && (from <= 0 || to <= 0)) {
        (void)FAIL(error,
                   "from and to must be above 0, not %s; they are the values themselves, as in "
                   "grid_log(1e3, 1e-3, 7), and grid_linear can reach 0",
                   DIGITS(fmin(from, to)));
    } else if (count < 1 || count > MAX_GRID_POINTS || count != floor(count)) {
        (void)FAIL(error, "count must be a whole number from 1 to the limit of 10,000, not %s",
                   DIGITS(count));
    } else if (count == 1 && from != to) {
        (void)FAIL(error,
                   "a count of 1 cannot include both ends; use 2 or more, or a plain number");
    }
    if (error->kind != ERROR_NONE) {
        return (Datum){};
    }
    json_t *values = json_array();
    for (size_t i = 0; i < (size_t)count; i++) {
        double value =
            (is_logarithmic ? build_log_range : build_linear_range)(from, to, (size_t)count, i);
        values = json_append_item(values, json_real(value));
    }
    return datum_json(values, nullptr);
}

static Datum make_log_grid(Call *call) {
    return make_grid(call->arguments, true, &call->error);
}

static Datum make_linear_grid(Call *call) {
    return make_grid(call->arguments, false, &call->error);
}

const SqlFunction GRID_LOG = {.name = "grid_log",
                              .arguments = {"from", "to", "count"},
                              .required = 3,
                              .compute = make_log_grid};
const SqlFunction GRID_LINEAR = {.name = "grid_linear",
                                 .arguments = {"from", "to", "count"},
                                 .required = 3,
                                 .compute = make_linear_grid};
