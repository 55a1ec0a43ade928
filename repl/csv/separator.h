/* Chooses a file's separator from its first lines. */
#pragma once

#include "csv/records.h"

typedef struct {
    char *bytes; /* NUL-terminated */
    size_t count;
    size_t first_line; /* earlier lines are skipped */
    bool is_whole;     /* the file ends here */
} Sample;

/* Parses the first records of `sample` into `list`. A syntax error only truncates `list`; it is
 * stored in *error, for the caller to report or ignore. */
void parse_sample(const Sample *sample, char separator, RecordList *list, Error *error);

/* Returns the most frequent field count. */
size_t find_modal_field_count(const RecordList *list);

/* Returns the detected separator, or 0 on failure. */
char choose_separator(const Sample *sample, Error *error);

/* Returns a plural name for messages, such as "semicolons". */
const char *get_separator_name(char separator);
