/* Infers a column's type and value format from its ColumnCounts. */
#pragma once

#include "parse/counts.h"

/* Why a numeric, date or time column cannot be parsed completely. */
typedef enum {
    TYPE_ERROR_NONE,
    TYPE_ERROR_STRAY,      /* most cells parse, but `example` does not */
    TYPE_ERROR_INFINITE,   /* most cells parse, but `example` is infinite */
    TYPE_ERROR_UNREADABLE, /* most cells are like 1.2M or 5-Jan */
    TYPE_ERROR_AMBIGUOUS,  /* `example` has two valid interpretations */
    TYPE_ERROR_MIXED,      /* `example` and `other` differ in unit or in field count */
} TypeError;

typedef struct {
    ValueFormat value_format;
    TypeError type_error;
    OccurrenceCount example, other;
    OccurrenceCount strays; /* the cells that NOTATION_STRAYS makes missing */
    bool follows_others;    /* `example` is ambiguous, and other columns resolved it */
    bool is_open;           /* neither the column nor the user resolved its ambiguous values */
} ColumnType;

/* Inputs to type inference other than the column's own cells. */
typedef struct {
    Conventions given;    /* by the user */
    unsigned decimals;    /* bit mask of the Decimals that columns determine unambiguously */
    unsigned orders;      /* likewise for each DateOrder */
    bool expects_numbers; /* a target, weight or time column, so never identifiers */
    ColumnKind expected;  /* overrides the majority kind, unless COLUMN_TEXT */
    bool keeps_labels;    /* distinct texts must stay distinct, so no format is extended */
    bool rejects_strays;
    bool allows_words_among_dates; /* or times, as strays */
} ColumnContext;

/* Must be called for every column of a table before the first call of column_type. */
void context_add_column(ColumnContext *context, const ColumnCounts *counts);

/* Infers the type. The decimal separator and date order come from the column's own values, else
 * from `context->given`, else from the other columns if they agree. */
ColumnType column_type(const ColumnCounts *counts, const ColumnContext *context);

/* Whether the cell is a stray in a column of dates or times. Only a word can be. */
static inline bool is_word_among_dates(const ValueFormat *format, const ParsedCell *cell) {
    return format->kind != COLUMN_NUMBERS && (format->notations & NOTATION_STRAYS) &&
           cell->kind == CELL_WORD;
}

/* Counts empty cells and missing-value markers. For COLUMN_TEXT, only ALWAYS_MISSING markers
 * count. */
OccurrenceCount count_missing_cells(const ColumnCounts *counts, ColumnKind kind);
