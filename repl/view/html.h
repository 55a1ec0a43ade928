/* Writers for HTML elements, tables and charts. */
#pragma once

#include "sql/rows.h"
#include "view/chart.h"

/* `text` must have passed escape_text; markup is escaped here. */
void write_element(FILE *file, const char *tag, const char *attributes, const char *text);

/* Writes `rows`, unless empty. If `digits` is 0, numbers are formatted as in box mode. Otherwise
 * they get thousands separators, and a column's reals share the decimal place that gives its first
 * row `digits` significant digits and no row more than one extra. */
void write_html_table(FILE *file, const Rows *rows, int digits, Arena *arena);

/* Writes `chart`, unless NULL, twice: in elements of the classes "wide" and "narrow". The page's
 * CSS must show only one. */
void write_html_chart(FILE *file, const Chart *chart, Arena *arena);
