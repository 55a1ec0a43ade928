/* The query reads the table in three steps, and then has a SELECT for each kind of record.
 *
 *   kfold_cells  the cell c and the value x of each column, by its number; and any group_key
 *   kfold_rows   the row's fold f and weight w; each centred value v, by its slot; and i,
 *                the item that a column gives the row: its level, its missing indicator, or NULL
 *   kfold_items  each row's items in an array, or NULL if it has none
 *
 * A missing v is NULL, which sum() passes over, so it counts as the centre.
 *
 * Spark is quick only while a step has under 100 columns, and its code is small enough for Java to
 * compile. Its planning can also double with each alias that is part of another. So there the rows
 * are packed: the values are one array, vs, and the items another, with no alias for each. */
#include "remote/query.h"

#include <string.h>

#include "dialect/cell_sql.h"
#include "features/calendar.h"
#include "remote/format.h"
#include "remote/group_key.h"

/* PostgreSQL allows 1,664 columns in a step of a query, and SQLite 2,000. */
constexpr int MAX_AGGREGATES = 1000;

/* The number of rows of the triangle of products that share one set of aggregates. */
constexpr int BLOCK_HEIGHT = 32;

/* Of packed rows: the maximum number of products in one aggregation. */
constexpr int MAX_STRIP_WIDTH = 48;

typedef struct {
    const Description *description;
    Sql *sql;
    const char *weighted; /* the start of a product */
    /* By slot: the item code of a value, and its centred SQL over kfold_cells. */
    const char **codes, **values;
    /* For each feature of a search, as SQL over kfold_cells: its item; whether it has none; and
     * whether it is missing. Over kfold_rows: its number of items, 0 or 1. */
    const char **items, **has_no_item, **is_missing, **item_counts;
    size_t item_count;
    const char **aggregates; /* scratch, for one record */
} Query;

#define FORMAT(query, ...) SQL_FORMAT((query)->sql, __VA_ARGS__)
#define PUT(query, ...) put_sql((query)->sql, FORMAT(query, __VA_ARGS__))

static size_t get_number(const Query *query, const Feature *feature) {
    return get_column_number(query->description, feature);
}

static const char *format_cell(const Query *query, const Feature *feature) {
    return FORMAT(query, "c%zu", get_number(query, feature));
}

/* NaN is the largest of numbers on the engines that have it, so it is out of range too. */
static const char *format_in_range(const Query *query, const Feature *feature, double min) {
    return FORMAT(query, "x%zu BETWEEN %s AND %s", get_number(query, feature),
                  sql_real(query->sql, min), sql_real(query->sql, MAX_MAGNITUDE));
}

/* Markers are tested only if there is no value, which is rare. */
static const char *format_if_no_value(const Query *query, const Feature *feature,
                                      const char *missing, const char *unreadable) {
    return FORMAT(
        query, "CASE WHEN %s THEN NULL WHEN %s THEN %s ELSE %s END",
        format_in_range(query, feature, -MAX_MAGNITUDE),
        cell_is_missing_or_stray(query->sql, format_cell(query, feature), &feature->value_format),
        missing, unreadable);
}

static const char *format_label(const Sql *sql, const char *cell) {
    return SQL_FORMAT(sql, "coalesce(%s, '')",
                      sql_fill(sql, sql->dialect->exact_text, cell, cell_as_label(sql, cell)));
}

static const char *format_item_code(const Query *query, int kind, size_t number) {
    return FORMAT(query, "'%c%04zu'", kind, number);
}

/* Sets the elements of the query's arrays that are for feature `number`. */
static void add_feature(Query *query, size_t number) {
    const Feature *feature = &query->description->features[number];
    const char *cell = format_cell(query, feature),
               *has_value = format_in_range(query, feature, -MAX_MAGNITUDE);
    const char *value = FORMAT(query, "x%zu", get_number(query, feature));
    if (feature->kind->derive) {
        value = format_calendar_sql(query->sql, get_calendar_part(feature->kind), value);
    }
    size_t i = query->item_count;
    query->item_count += is_feature(feature->column);
    if (feature->slot) {
        query->codes[feature->slot] = format_item_code(query, ITEM_NUMBER, number);
        query->values[feature->slot] =
            FORMAT(query, "CASE WHEN %s THEN %s END", has_value,
                   sql_subtract_center(query->sql, value, feature->mean));
    }
    if (has_level_items(feature)) {
        const char *label = feature->kind->derive ? FORMAT(query, "coalesce(CAST(%s AS %s), '')",
                                                           value, query->sql->dialect->text_type)
                                                  : format_label(query->sql, cell);
        query->items[i] =
            FORMAT(query, "%s || %s", format_item_code(query, ITEM_LEVEL, number), label);
        query->has_no_item[i] = "false";
        query->is_missing[i] = cell_is_missing(query->sql, cell, feature->value_format.kind);
        query->item_counts[i] = "1";
    } else if (is_feature(feature->column)) {
        query->items[i] =
            format_if_no_value(query, feature, format_item_code(query, ITEM_MISSING, number),
                               format_item_code(query, ITEM_UNREADABLE, number));
        query->has_no_item[i] = has_value;
        query->is_missing[i] =
            FORMAT(query, "%s = 1", format_if_no_value(query, feature, "1", "0"));
        query->item_counts[i] =
            FORMAT(query, "CASE WHEN v%zu IS NULL THEN 1 ELSE 0 END", feature->slot);
    }
}

static void put_cells(const Query *query, const char *table) {
    const Description *description = query->description;
    const Sql *sql = query->sql;
    bool has_groups = description->split.constraint == CONSTRAINT_GROUP;
    const char *separator =
        has_groups ? "WITH kfold_groups AS (SELECT" : "WITH kfold_cells AS (SELECT";
    for (size_t i = 1; i <= description->table.column_count; i++) {
        const Feature *feature = &description->features[i];
        bool is_number = feature->slot || feature == description->weight;
        if (!is_number && !is_feature(feature->column) && feature != description->splitter) {
            continue;
        }
        const char *name = sql_name(sql, feature->name);
        PUT(query, "%s\n %s AS c%zu", separator, name, i);
        if (is_number) {
            PUT(query, ", %s AS x%zu", feature->kind->format_value_sql(sql, feature), i);
        }
        if (has_groups && feature == description->splitter) {
            PUT(query, ", %s",
                format_group_inputs(sql, name, format_label(sql, name), &feature->value_format));
        }
        separator = ",";
    }
    PUT(query, "\nFROM %s%s),\n", table, sql->dialect->unlimited_fence);
    if (has_groups) {
        PUT(query, "kfold_cells AS (SELECT *, %s AS group_key FROM kfold_groups),\n",
            format_group_key(sql, description->splitter->value_format.kind));
    }
}

static const char *format_fold_label(const Query *query) {
    const Description *description = query->description;
    const Sql *sql = query->sql;
    const char *cell = format_cell(query, description->splitter), *label = format_label(sql, cell);
    if (description->split.kind == SPLIT_BY_COLUMN) {
        return label;
    }
    const char *key = description->split.constraint == CONSTRAINT_GROUP
                          ? "group_key"
                          : FORMAT(query, "lower(%s)", label);
    const char *seeded = FORMAT(query, "'%d:' || %s", (int)description->options.seed, key);
    return FORMAT(query, "CASE WHEN %s THEN '' ELSE CAST(1 + %s %% %zu AS %s) END",
                  cell_is_missing(sql, cell, COLUMN_TEXT),
                  sql_fill(sql, sql->dialect->hash, seeded, ""), description->split.k,
                  sql->dialect->text_type);
}

/* Returns the result columns f, w and v0. Weights have the range that a search accepts. The tests
 * of "drop_rows" are in one CASE, since engines limit a function's arguments. */
static const char *format_fold_and_weight(const Query *query) {
    const Description *description = query->description;
    const char *one = sql_real(query->sql, 1), *weight = "";
    const char *rejections =
        format_if_no_value(query, description->target, FORMAT(query, "'%c'", FOLD_NO_TARGET),
                           FORMAT(query, "'%c'", FOLD_BAD_TARGET));
    if (description->weight) {
        size_t number = get_number(query, description->weight);
        const char *is_valid = format_in_range(query, description->weight, 1 / MAX_MAGNITUDE);
        rejections =
            FORMAT(query, "%s,\n  CASE WHEN x%zu = 0 THEN '%c' WHEN %s THEN NULL ELSE '%c' END",
                   rejections, number, FOLD_ZERO_WEIGHT, is_valid, FOLD_BAD_WEIGHT);
        weight = FORMAT(query, ",\n CASE WHEN %s THEN x%zu * %s END AS w", is_valid, number, one);
    }
    if (description->options.missing == MISSING_DROP_ROWS) {
        const char *clause = FORMAT(query, "\n  WHEN $ THEN '%c'", FOLD_NO_FEATURE);
        rejections =
            FORMAT(query, "%s, CASE%s END", rejections,
                   sql_list(query->sql, clause, "", query->is_missing, 0, query->item_count));
    }
    return FORMAT(query, "coalesce(%s,\n  '%c' || %s) AS f%s,\n %s AS v0", rejections, FOLD_USED,
                  format_fold_label(query), weight, one);
}

static void put_rows(const Query *query) {
    const Sql *sql = query->sql;
    size_t value_count = query->description->product_count, count = query->item_count;
    PUT(query, "kfold_rows AS (SELECT\n %s%s%s\nFROM kfold_cells),\n",
        format_fold_and_weight(query),
        sql_list(sql, ",\n $ AS v@", "", query->values, 1, value_count),
        sql_list(sql, ",\n $ AS i@", "", query->items, 0, count));
    const char *total = sql_chain(sql, "$", " + ", query->item_counts, 0, count);
    const char *elements = sql->dialect->has_json_arrays
                               ? sql_chain(sql, "json_quote(i@)", " || ',' || ", nullptr, 0, count)
                               : sql_list(sql, "i@", ", ", nullptr, 0, count);
    PUT(query,
        "kfold_items AS (SELECT f, %s%s,\n CASE WHEN %s > 0 THEN %s END AS items,\n"
        " %s - 1 AS partners\nFROM kfold_rows WHERE %s > 0)\n",
        query->description->weight ? "w, " : "", sql_list(sql, "v@", ", ", nullptr, 0, value_count),
        total, sql_fill(sql, sql->dialect->array, elements, ""), total, total);
}

/* Besides dropping NULLs, the lambda makes Spark compile the items apart from the other steps, in
 * small methods. explode() skips the rows that have none; a WHERE would be restated for each
 * combination of the cells' aliases. */
static void put_packed_rows(const Query *query) {
    const Sql *sql = query->sql;
    const char *columns =
        FORMAT(query, "%s,\n array(%s) AS vs", format_fold_and_weight(query),
               sql_list(sql, "$", ",\n  ", query->values, 0, query->description->product_count));
    PUT(query,
        "kfold_rows AS (SELECT\n %s\nFROM kfold_cells),\n"
        "kfold_rows_with_items AS (SELECT\n %s,\n filter(array(%s), i -> i IS NOT NULL) AS items\n"
        "FROM kfold_cells LATERAL VIEW explode(CASE WHEN %s\n"
        " THEN NULL ELSE array(1) END) AS has_items),\n"
        "kfold_items AS (SELECT *, size(items) - 1 AS partners FROM kfold_rows_with_items)\n",
        columns, columns, sql_list(sql, "\n  $", ",", query->items, 0, query->item_count),
        sql_chain(sql, "$", " AND ", query->has_no_item, 0, query->item_count));
}

/* Returns a record's sums: the first `leading` of query->aggregates, and then `factor` times each
 * of `count` values. They are text, because clients round the numbers that they print. The closing
 * bracket detects truncation. */
static const char *format_sums(const Query *query, size_t leading, const char *factor,
                               size_t count) {
    const Sql *sql = query->sql;
    for (size_t slot = 0; slot < count; slot++) {
        query->aggregates[leading + slot] =
            sql->dialect->packs_rows && slot > 0
                ? FORMAT(query, "sum(%s%svs[%zu])", query->weighted, factor, slot)
                : FORMAT(query, "sum(%s%sv%zu)", query->weighted, factor, slot);
    }
    const char *digits = sql_fill(sql, sql->dialect->digits, "coalesce($, 0)", "");
    return FORMAT(query, "'[' || %s || ']'",
                  sql_chain(sql, digits, " || ' ' ||\n  ", query->aggregates, 0, leading + count));
}

/* The rows of the triangle of products from `first` up to `end`, in one pass. */
static void put_triangle_rows(const Query *query, size_t first, size_t end) {
    PUT(query,
        "UNION ALL SELECT f, k.a, '" NO_ITEM "', n, CASE k.j%s END\nFROM (SELECT f, count(*) AS n",
        sql_list(query->sql, " WHEN @ THEN s@", "", nullptr, first, end));
    for (size_t slot = first; slot < end; slot++) {
        query->aggregates[NUMBER_COUNT] = FORMAT(query, "count(v%zu)", slot);
        query->aggregates[NUMBER_MIN] = FORMAT(query, "min(v%zu)", slot);
        query->aggregates[NUMBER_MAX] = FORMAT(query, "max(v%zu)", slot);
        PUT(query, ",\n %s AS s%zu",
            format_sums(query, NUMBER_PRODUCTS, FORMAT(query, "v%zu * ", slot), slot + 1), slot);
    }
    PUT(query, "\n FROM kfold_rows GROUP BY f) AS s CROSS JOIN (%s) AS k\n",
        sql_list(query->sql, "SELECT @ AS j, $ AS a", " UNION ALL ", query->codes, first, end));
}

/* The same records from `end` aggregates in all. Each table row is repeated for each index j, with
 * vj as u. The products beyond the diagonal are discarded. */
static void put_triangle_block(const Query *query, size_t first, size_t end) {
    const Sql *sql = query->sql;
    PUT(query,
        "UNION ALL SELECT f, CASE j%s END, '" NO_ITEM "', count(*),\n"
        " '[' || array_to_string([coalesce(s, 0) FOR s IN list_slice([count(u), min(u), max(u)%s],"
        " 1, j + %d)], ' ') || ']'\n"
        "FROM (SELECT *, CASE j%s END AS u FROM kfold_rows, range(%zu, %zu) AS k(j))"
        " GROUP BY f, j\n",
        sql_list(sql, " WHEN @ THEN $", "", query->codes, first, end),
        sql_list(sql, FORMAT(query, ", sum(%su * v@)", query->weighted), "", nullptr, 0, end),
        NUMBER_PRODUCTS + 1, sql_list(sql, " WHEN @ THEN v@", "", nullptr, first, end), first, end);
}

static void put_triangle(const Query *query) {
    size_t count = query->description->product_count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        if (query->sql->dialect->sums_in_blocks && count > BLOCK_HEIGHT) {
            end = size_min(count, first + BLOCK_HEIGHT);
            put_triangle_block(query, first, end);
            continue;
        }
        size_t aggregates = 0;
        while (end < count && (aggregates += NUMBER_PRODUCTS + end + 1) <= MAX_AGGREGATES) {
            end++;
        }
        put_triangle_rows(query, first, end);
    }
}

/* Indexes are cyclic: each pair is j and j + d modulo `count`, with d at most count / 2. A strip
 * has the products for one j and for each d from s on. Its key is one number, t, as Spark is far
 * slower to group by two. */
static const char *format_strips(const Query *query) {
    size_t count = query->description->product_count, distances = count / 2 + 1;
    size_t strips = divide_up(distances, MAX_STRIP_WIDTH), width = divide_up(distances, strips);
    const char *j_and_s =
        FORMAT(query, "t %% %zu AS j, int(t DIV %zu) * %zu AS s", count, count, width);
    const char *sum =
        FORMAT(query, "\n  sum(%svs[j] * vs[(j + s + @) %% %zu])", query->weighted, count);
    return FORMAT(query,
                  "(SELECT f, %s, count(*) AS n, count(vs[j]) AS present,\n"
                  " array(min(vs[j]), max(vs[j])) AS bounds, array(%s) AS strip\n"
                  " FROM (SELECT *, %s FROM kfold_rows\n"
                  "  LATERAL VIEW explode(sequence(0, %zu)) AS t) GROUP BY f, t)",
                  j_and_s, sql_list(query->sql, sum, ",", nullptr, 0, width), j_and_s,
                  strips * count - 1);
}

/* Gathers the strips' products into the rows of the triangle. A pair with 2 d = `count` occurs
 * twice, and is used once. */
static void put_packed_triangle(const Query *query) {
    size_t count = query->description->product_count;
    PUT(query,
        "UNION ALL SELECT f, CASE later%s END, '" NO_ITEM "', max(n),\n"
        " '[' || min_by(present, d) || ' ' || array_join(CAST(min_by(bounds, d) ||\n"
        "  sort_array(collect_list(struct(earlier, product))).product AS ARRAY<STRING>), ' ', '0')"
        " || ']'\n"
        "FROM (SELECT *, s + k AS d, greatest(j, (j + s + k) %% %zu) AS later,\n"
        " least(j, (j + s + k) %% %zu) AS earlier FROM %s\n"
        " LATERAL VIEW posexplode(strip) AS k, product)\n"
        "WHERE 2 * d < %zu OR 2 * d = %zu AND j < d GROUP BY f, later\n",
        sql_list(query->sql, " WHEN @ THEN $", "", query->codes, 0, count), count, count,
        format_strips(query), count, count);
}

static void put_item_records(const Query *query) {
    const Sql *sql = query->sql;
    const char *each = sql->dialect->each_item;
    query->aggregates[ITEM_PARTNERS] = "sum(partners)";
    PUT(query,
        "UNION ALL SELECT f, a, '" NO_ITEM "', count(*),\n %s\n"
        "FROM %s AS r WHERE a IS NOT NULL GROUP BY f, a\n",
        format_sums(query, ITEM_PRODUCTS, "", query->description->product_count),
        sql_fill(sql, each, "kfold_items", "a"));

    const char *columns = query->description->weight ? "f, w, v0" : "f, v0";
    const char *paired = FORMAT(
        query, "(SELECT %s, CASE WHEN partners > 0 THEN items END AS items FROM kfold_items)",
        columns);
    const char *firsts = FORMAT(query, "(SELECT %s, items, a FROM %s AS r WHERE a IS NOT NULL)",
                                columns, sql_fill(sql, each, paired, "a"));
    PUT(query,
        "UNION ALL SELECT f, a, b, count(*), %s\nFROM %s AS r WHERE a > b GROUP BY f, a, b\n",
        format_sums(query, 0, "", 1), sql_fill(sql, each, firsts, "b"));
}

/* Labels are output in hexadecimal, which no client, separator or importer can corrupt. */
static void put_encoded(const Query *query, const char *name, int code_length, size_t field) {
    const char *label = FORMAT(query, "substr(%s, %d)", name, code_length + 1);
    PUT(query, ",\n substr(%s, 1, %d) || %s AS %s", name, code_length,
        sql_fill(query->sql, query->sql->dialect->hex, label, ""), MOMENTS_FIELDS[field]);
}

const char *format_moments_query(const Description *description, const Dialect *dialect,
                                 const char *table, Arena *arena) {
    size_t count = description->feature_count;
    Sql sql = {.dialect = dialect, .arena = arena};
    Query query = {.description = description,
                   .sql = &sql,
                   .weighted = description->weight ? "w * " : "",
                   .codes = NEW(arena, const char *, count),
                   .values = NEW(arena, const char *, count),
                   .items = NEW(arena, const char *, count),
                   .has_no_item = NEW(arena, const char *, count),
                   .is_missing = NEW(arena, const char *, count),
                   .item_counts = NEW(arena, const char *, count),
                   .aggregates = NEW(arena, const char *, NUMBER_PRODUCTS + count)};
    if (arena->failed) {
        return nullptr;
    }
    query.codes[0] = format_item_code(&query, ITEM_NUMBER, 0);
    query.values[0] = sql_real(&sql, 1);
    for (size_t number = 1; number < count; number++) {
        add_feature(&query, number);
    }
    table = sql_table_name(&sql, table);
    put_cells(&query, table);
    (dialect->packs_rows ? put_packed_rows : put_rows)(&query);
    PUT(&query, "SELECT '%s' AS %s", description->id, MOMENTS_FIELDS[FIELD_QUERY]);
    put_encoded(&query, "f", 1, FIELD_FOLD);
    put_encoded(&query, "a", ITEM_CODE_LENGTH, FIELD_A);
    put_encoded(&query, "b", ITEM_CODE_LENGTH, FIELD_B);
    PUT(&query,
        ", n, sums\nFROM (SELECT '%c' AS f, 'query' AS a, '" NO_ITEM "' AS b, count(*) AS n, 'x",
        FOLD_HEADER);
    put_hex(&sql, description->text, strlen(description->text));
    PUT(&query, "' AS sums FROM %s\n", table);
    (dialect->packs_rows ? put_packed_triangle : put_triangle)(&query);
    put_item_records(&query);
    put_sql(&sql, ") AS records");
    const char *text = sql_text(&sql);
    return arena->error->kind == ERROR_NONE ? text : nullptr;
}
