/* .plot pairs: a scatter matrix, with correlations above the diagonal. */
#include "parse/column_name.h"
#include "plots/plots.h"
#include "sql/profile.h"
#include "util/running_variance.h"
#include "view/numbers.h"

constexpr int DEFAULT_COLUMN_COUNT = 6;
constexpr int MAX_COLUMNS = 8;
constexpr int MAX_POINT_COUNT = 1000;
constexpr int PROBED_ROW_COUNT = 1000;

/* Sums over the rows in which both columns have a value. */
typedef struct {
    RunningVariance x, y;
    double products;
} Covariance;

typedef struct {
    const char *name;
    const ValueFormat *format;
    double value; /* in the current row */
    double min, max;
    Covariance covariances[MAX_COLUMNS]; /* with each earlier column */
} Variable;

typedef struct {
    Variable variables[MAX_COLUMNS];
    size_t count;
    bool has_more;
    const char *names_sql, *numbers_sql; /* select lists of the cells, and of their numbers */
} ScatterMatrix;

static void add_variable(ScatterMatrix *matrix, const char *name, const ValueFormat *format,
                         Arena *arena) {
    matrix->variables[matrix->count++] =
        (Variable){.name = name, .format = format, .min = NAN, .max = NAN};
    matrix->names_sql = list_append(arena, matrix->names_sql, "\"%w\"", name);
    matrix->numbers_sql =
        list_append(arena, matrix->numbers_sql, "%s", format_number_sql(name, format, arena));
}

/* Adds the first numeric or date columns that vary, and are neither identifiers nor row numbers. */
static void add_default_variables(ScatterMatrix *matrix, sqlite3 *db, const TypedTable *table,
                                  Arena *arena) {
    for (size_t i = 0; i < table->relation.count && !matrix->has_more; i++) {
        const char *name = table->relation.names[i];
        const Rows *probe = rows_query(
            db, arena,
            "SELECT min(x) < max(x) AND (count(*) < 5 OR min(x - i) < max(x - i)) AS varies "
            "FROM (SELECT row_number() OVER () i, x FROM (SELECT %s x FROM %s LIMIT %d))",
            format_number_sql(name, &table->types[i].value_format, arena), table->relation.sql,
            PROBED_ROW_COUNT);
        bool is_eligible = rows_get_flag(probe, 0, "varies") && !has_identifier_name(name);
        matrix->has_more = is_eligible && matrix->count == DEFAULT_COLUMN_COUNT;
        if (is_eligible && !matrix->has_more) {
            add_variable(matrix, name, &table->types[i].value_format, arena);
        }
    }
}

static bool add_named_variable(ScatterMatrix *matrix, const TypedTable *table, const char *name,
                               Arena *arena) {
    const NamedTable *relation = &table->relation;
    if (matrix->count == MAX_COLUMNS) {
        return FAIL(arena->error, "at most %d columns fit in the matrix; name fewer", MAX_COLUMNS);
    }
    for (size_t i = 0; i < relation->count; i++) {
        if (names_equal(relation->names[i], name)) {
            add_variable(matrix, name, &table->types[i].value_format, arena);
            return true;
        }
    }
    return FAIL(arena->error, "the table has no column \"%s\"; %s", FORMAT_EXCERPT(name),
                suggest_name(name, relation->names, relation->count, "columns").text);
}

static void accumulate_cell(void *context, [[maybe_unused]] size_t row, size_t column,
                            const ParsedCell *cell) {
    Variable *variables = context, *variable = &variables[column];
    double y = variable->value = get_cell_number(variable->format, cell);
    variable->min = fmin(variable->min, y);
    variable->max = fmax(variable->max, y);
    for (size_t i = 0; i < column && !isnan(y); i++) {
        Covariance *sums = &variable->covariances[i];
        double x = variables[i].value, deviation = x - sums->x.mean;
        if (!isnan(x)) {
            variance_add(&sums->x, x, 1);
            variance_add(&sums->y, y, 1);
            sums->products += deviation * (y - sums->y.mean);
        }
    }
}

static void add_text(Panel *panel, Colour colour, const char *text) {
    panel_add(panel, (Mark){.kind = MARK_TEXT, .colour = colour, .label = text});
}

static void fill_panel(Panel *panel, const Variable *variables, size_t row, size_t column,
                       const Rows *sample) {
    Arena *arena = panel->arena;
    panel->is_bare = true;
    if (row > column) {
        panel_add(panel, (Mark){.kind = MARK_POINTS,
                                .count = sample->count,
                                .x = rows_get_numbers(sample, column, 0, sample->count, arena),
                                .y = rows_get_numbers(sample, row, 0, sample->count, arena)});
    } else if (row < column) {
        const Covariance *sums = &variables[column].covariances[row];
        double r = sums->products / sqrt(sums->x.squares) / sqrt(sums->y.squares);
        Colour sign_colour = r > 0 ? BLUE : RED;
        add_text(panel, fabs(r) >= 0.3 ? sign_colour : GREY,
                 isfinite(r) ? arena_format(arena, "r = %.2f", r) : "r undefined");
    } else {
        add_text(panel, BOLD, escape_text(variables[row].name, arena));
        add_text(panel, GREY, arena_format(arena, "min %s", FORMAT_NUMBER(variables[row].min)));
        add_text(panel, GREY, arena_format(arena, "max %s", FORMAT_NUMBER(variables[row].max)));
    }
}

Chart *plot_pairs(sqlite3 *db, const char *name, const char *const *names, size_t count,
                  Arena *arena) {
    TypedTable table;
    ScatterMatrix matrix = {};
    if (!relation_find(db, name, &table.relation, arena) || !read_column_types(db, &table, arena)) {
        return nullptr;
    }
    if (count == 0) {
        add_default_variables(&matrix, db, &table, arena);
    }
    for (size_t i = 0; i < count; i++) {
        (void)add_named_variable(&matrix, &table, names[i], arena);
    }
    if (matrix.count < 2) {
        (void)FAIL(arena->error,
                   "a scatter matrix needs at least two columns of numbers; see .describe %s",
                   FORMAT_EXCERPT(name));
    }
    (void)scan_cells(db, matrix.names_sql, &table.relation, accumulate_cell, matrix.variables,
                     arena);
    const Rows *sample =
        rows_query(db, arena, "SELECT %s FROM %s WHERE %s", matrix.numbers_sql, table.relation.sql,
                   format_sample_sql(MAX_POINT_COUNT, (double)table.row_count, arena));
    Chart *chart = chart_new(sql_format(arena, "Pairs of columns in %s", escape_text(name, arena)),
                             matrix.count, matrix.count, arena);
    if (!sample || !chart) {
        return nullptr;
    }
    chart->subtitle =
        sql_format(arena, "Pearson's r over %s rows%s%s", FORMAT_COUNT(table.row_count),
                   sample->count < table.row_count
                       ? sql_format(arena, ", of which %s are drawn", FORMAT_COUNT(sample->count))
                       : "",
                   matrix.has_more ? "; for other columns, name them after the table" : "");
    for (size_t i = 0; i < matrix.count * matrix.count; i++) {
        fill_panel(&chart->panels[i], matrix.variables, i / matrix.count, i % matrix.count, sample);
    }
    return chart_finalize(chart);
}
