/* An in-memory source: columns, their cell counts, and the rows that have a target. Add and declare
 * the columns, and load the rows with data/loader.h. Then data/column_types.h infers each column's
 * type, and data/roles.h its role. */
#pragma once

#include "data/store.h"
#include "parse/column_type.h"
#include "util/dictionary.h"

typedef enum {
    ROLE_UNDECIDED, /* a candidate feature, until infer_column_roles has seen its values */
    ROLE_NUMBER,
    ROLE_DATE, /* or a time */
    ROLE_CATEGORY,
    ROLE_TARGET, /* the target, or a column that its expression reads */
    ROLE_FOLD,
    ROLE_GROUP,
    ROLE_WEIGHT,
    ROLE_EXPOSURE,
    ROLE_KEY,
    ROLE_EXCLUDED, /* by an option */
    ROLE_SKIPPED,  /* because of its values */
    ROLE_ERROR,    /* a search fails, with the column's note as its message */
} Role;

typedef enum {
    TARGET_EITHER,   /* no learner is known */
    TARGET_AS_FOUND, /* once it is read: classes if it is text or binary, else a number */
    TARGET_IS_NUMBER,
    TARGET_IS_CLASS
} TargetKind;

typedef struct CalendarSummary CalendarSummary; /* see features/calendar.h */
typedef struct Vocabulary Vocabulary;           /* see vocabulary.h */
typedef struct Feature Feature;                 /* see features/transformer.h */

typedef struct {
    const char *name;
    Role role;
    const char *reason; /* a stable reason code, if the role does not imply one */
    const char *note;   /* the reason, as a message */

    /* Known before the rows are read: */
    bool is_hidden;         /* the rowid or a target expression: not a default feature */
    bool is_row_key;        /* the rowid, or the one column of a primary key */
    bool is_named;          /* in the option `features` */
    bool is_categorical;    /* in the option `categorical` */
    bool is_case_sensitive; /* in the option `case_sensitive` */
    bool is_text;           /* in the option `text` */
    bool is_model_number;   /* numeric in the model that is being refitted */
    bool has_labels;        /* a split must distinguish all its values */
    bool is_time;           /* a split orders the rows by it */
    bool is_required;       /* a split needs its value on every row */
    bool may_name_cases;    /* read even if not a feature, to test it as a case column */
    bool is_stored;
    size_t min_level_rows;   /* that option, or 0 */
    unsigned calendar_parts; /* a bit for each CalendarPart that may be a feature */
    /* Its first feature in a model that is being refitted with the same terms; otherwise NULL. */
    const Feature *model_features;
    CalendarSummary *calendar_summary; /* only in a moments table */
    size_t slot;                       /* its cell in a stored row */

    Arena arena; /* for its dictionary and counts, so that any one thread can fill them */
    Dictionary dictionary;
    bool is_queued;       /* its texts are being read on a second thread */
    bool is_overflowed;   /* its dictionary's capacity was exceeded */
    bool is_hashed;       /* it is overflowed, and some cells hold hashes in place of texts */
    bool may_hold_words;  /* so its dictionary is limited only by memory_mb */
    ColumnCounts *counts; /* indexes are stored rows; NULL if SQLite held every cell as a number */

    /* Once its type is finalized: */
    ColumnType type;
    OccurrenceCount missing;
    const char *merged[2]; /* two labels of one level, or NULL */
    bool keeps_case;       /* levels that differ in case were not merged */
    bool is_encoded;       /* by table_encode_numbers */
    /* Of a category whose words or items are its terms. A model that is refitted sets it first. */
    const Vocabulary *vocabulary;
} Column;

typedef struct {
    Column **items;
    size_t count;
} ColumnList;

/* A stored row's source location. */
typedef struct {
    size_t position; /* among the rows read, from 1 */
    int64_t rowid;   /* the position, if the source has no rowids */
} Origin;

/* Consecutive stored rows whose positions and rowids are consecutive too. */
typedef struct {
    size_t first_row;
    Origin origin;
} OriginRun;

typedef struct {
    Arena *arena;
    Job *job;
    const char *name; /* the source's name in messages */
    Column *columns;
    size_t column_count;
    Column *target;
    TargetKind target_kind;
    Column *weight;   /* or NULL */
    Column *exposure; /* the exposure of a count, or NULL */
    Store store;
    size_t rows_without_feature; /* that the query of a moments table dropped */
    size_t rows_without_target, rows_without_weight;
    size_t undefined_targets; /* of rows_without_target, those with no missing operand */
    OriginRun *runs;
    size_t run_count, run_capacity;
} Table;

constexpr int MAX_LEVELS = 2000; /* in a feature */

/* Larger numbers are rejected, as sums of their squares could overflow. */
constexpr double MAX_MAGNITUDE = 1e100;

/* Whether cells can be read. A DataSource that supplies only moments sets just the row count. */
static inline bool table_has_rows(const Table *table) {
    return table->store.blocks != nullptr;
}

bool table_append_row(Table *table, Origin origin);

Origin table_get_origin(const Table *table, size_t row);

/* "row 12", or "row 12 (rowid 31)" where they differ. */
Excerpt format_origin(Origin origin);
#define FORMAT_ROW(table, row) (format_origin(table_get_origin(table, row)).text)

/* Replaces a column's plain numbers by codes, so that they can be levels, unless it overflows. */
bool table_encode_numbers(Table *table, Column *column);

/* Every stored row, in order. `rows` is NULL on failure. */
RowList table_list_all_rows(const Table *table, Arena *arena);

/* Whether two stored columns are the same, each being of a table or of a view of it. `other` may be
 * NULL. */
static inline bool is_same_column(const Column *column, const Column *other) {
    return other && column->slot == other->slot;
}

static inline void column_set_role(Column *column, Role role, const char *reason,
                                   const char *note) {
    column->role = role;
    column->reason = reason;
    column->note = note;
}

/* Whether everything in a finalized column that is not missing is a number, a date or a time. */
static inline bool column_is_numeric(const Column *column) {
    return column->type.value_format.kind != COLUMN_TEXT && !column->type.type_error;
}

/* Returns the column's format, or COLUMN_TEXT if it has a type error. */
static inline ValueFormat column_get_value_format(const Column *column) {
    return column->type.type_error ? (ValueFormat){.kind = COLUMN_TEXT} : column->type.value_format;
}

/* Counts the cells of `kind`; 0 if `counts` is NULL, even for CELL_NUMBER. */
static inline OccurrenceCount column_count_cells(const Column *column, CellKind kind) {
    return column->counts ? column->counts->kinds[kind] : (OccurrenceCount){};
}

/* A category's distinct values, missing included. */
static inline size_t column_count_levels(const Column *column) {
    return column->dictionary.count - FIRST_CODE + (column->missing.count > 0);
}

/* For a message: the value of `example`, in double quotes if it is text. */
Excerpt format_example(const Column *column, const OccurrenceCount *example);

static inline Cell table_get_cell(const Table *table, const Column *column, size_t row) {
    return store_row(&table->store, row)[column->slot];
}

/* NaN if the cell is missing, or is neither a number nor a date. */
static inline double cell_get_number(const Column *column, Cell cell) {
    return cell_is_code(cell) ? column->dictionary.entries[cell_get_code(cell)].number
                              : cell.number;
}

static inline double table_get_number(const Table *table, const Column *column, size_t row) {
    return cell_get_number(column, table_get_cell(table, column, row));
}

static inline double table_get_weight(const Table *table, size_t row) {
    return table->weight ? table_get_number(table, table->weight, row) : 1;
}

Value table_get_value(const Table *table, const Column *column, size_t row);
