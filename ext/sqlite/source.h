/* A table, view or query named by an argument: validated, but not yet read. */
#pragma once

#include "data/table.h"
#include "sqlite/call.h"

typedef struct ColumnProfile ColumnProfile;

/* The SQL side of a column. */
typedef struct {
    const char *sql;
    const char *declared_type; /* or NULL */
    bool has_binary_collation; /* false if the column is computed, or its collation is unknown */
    bool is_referenced;        /* by the target or the option `where` */
    bool is_inferred;          /* the profile has its type, and not only its counts */
    ColumnProfile *profile;    /* NULL until it is needed */
} SourceColumn;

typedef struct {
    Call *call;
    const char *error_context; /* for messages: "cannot read the source" */
    /* Its columns, then the rowid if it has one, with capacity for a target's expression. */
    Table table;
    SourceColumn *columns; /* parallel to those of `table` */
    const Column *rowid;   /* or NULL */
    const char *relation;  /* the name of a table or view, qualified and quoted */
    const char *alias;     /* the unquoted name that qualifies its columns */
    const char *from;      /* the FROM clause */
    const char *order;     /* the ORDER BY terms that fix a table's row order; else NULL */
    const char *schema, *stored_name; /* of an ordinary table with rowids, unquoted; else NULL */
    Conventions given;                /* by the options */
    bool rejects_strays;              /* the option `missing` is "error" */
} Source;

/* `subject` is the argument's name. Rejects a statement that writes or has side effects when
 * prepared.
 */
bool source_open(Source *source, Call *call, const char *text, const char *subject);

/* *key is the column that the call names, or NULL. Where there are no rowids, this makes it the
 * model's key, or else the primary key. Fails if there is none, and the query needs one. */
bool source_choose_key(Source *source, const char *model_key, const Column **key);

/* Adds a hidden column, computed by `sql`. */
Column *source_add_column(Source *source, const char *name, const char *sql);

static inline SourceColumn *source_get_column(const Source *source, const Column *column) {
    return &source->columns[column - source->table.columns];
}

static inline const char *source_column_sql(const Source *source, const Column *column) {
    return source_get_column(source, column)->sql;
}
