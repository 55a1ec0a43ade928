/* Reads a table's cells as a search would, whatever their declared types. */
#pragma once

#include "parse/column_type.h"
#include "sql/relation.h"

typedef void CellVisitor(void *context, size_t row, size_t column, const ParsedCell *cell);

/* Calls `visit` for each cell of the select list `columns` of `relation`, in row-major order. */
bool scan_cells(sqlite3 *db, const char *columns, const NamedTable *relation, CellVisitor *visit,
                void *context, Arena *arena);

typedef struct {
    NamedTable relation;
    size_t row_count;
    ColumnCounts *counts; /* by column */
    ColumnType *types;    /* by column */
} TypedTable;

/* Scans `table->relation` once, and sets the other members. */
bool read_column_types(sqlite3 *db, TypedTable *table, Arena *arena);

/* Returns the cell's number, whatever its unit, or NaN if it does not match `format`. */
double get_cell_number(const ValueFormat *format, const ParsedCell *cell);

/* Returns SQL that applies get_cell_number to the column `name`, with NULL for NaN. */
const char *format_number_sql(const char *name, const ValueFormat *format, Arena *arena);

/* Returns an SQL condition that is true on about `requested` of `row_count` rows. */
const char *format_sample_sql(int requested, double row_count, Arena *arena);

/* Registers these SQL functions:
 *   kfold_number(x, ...)  called by the SQL of format_number_sql
 *   kfold_digest(x)       an aggregate: a hexadecimal hash of the values in their order
 *   kfold_position(0)     counts the rows that it is called on, from 1 */
int profile_register(sqlite3 *db);
