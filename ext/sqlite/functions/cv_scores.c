/* cv_scores: the hidden column `scores` as rows. */
#include "objective/family.h"
#include "sqlite/functions/functions.h"

static const char *const COUNT_NAMES[] = {"repeat", "fold", "n"};
constexpr int COUNT_COLUMNS = 3;

void declare_metric_columns(sqlite3_str *columns, const Learner *) {
    for (size_t i = 0; get_metric_name_at(i); i++) {
        sqlite3_str_appendf(columns, ", %s REAL", get_metric_name_at(i));
    }
}

static void *read_scores(Call *call) {
    static const char expected[] = "the hidden column `scores` of a search ('loo_hat' has none)";
    const char *text = read_text_argument(call, "scores", expected);
    json_t *folds = text && looks_like_json(text)
                        ? json_parse(&call->arena, text, "scores", &call->job)
                        : nullptr;
    call->rows.count = json_array_size(folds);
    bool ok = call->rows.count > 0;
    for (size_t row = 0; row < call->rows.count; row++) {
        for (size_t i = 0; i < COUNT_COLUMNS; i++) {
            double count =
                json_number_value(json_object_get(json_array_get(folds, row), COUNT_NAMES[i]));
            ok &= count >= 1 && count <= MAX_ROWS;
        }
    }
    if (text && !ok) {
        (void)FAIL(&call->error, "scores must be %s, not \"%s\"", expected, FORMAT_EXCERPT(text));
    }
    return ok ? folds : nullptr;
}

static Datum read_column(void *folds, size_t row, size_t column) {
    const json_t *fold = json_array_get(folds, row);
    if (column < COUNT_COLUMNS) {
        return datum_count((size_t)json_number_value(json_object_get(fold, COUNT_NAMES[column])));
    }
    const json_t *metric = json_object_get(fold, get_metric_name_at(column - COUNT_COLUMNS));
    return json_is_number(metric) ? datum_real(json_number_value(metric)) : (Datum){};
}

const SqlFunction CV_SCORES = {
    .name = "cv_scores",
    .arguments = {"scores"},
    .required = 1,
    .columns = "repeat INTEGER, fold INTEGER, n INTEGER",
    .declare = declare_metric_columns,
    .open = read_scores,
    .column = read_column,
};
