/* Detects the extra header rows of a survey's export, such as question texts and JSON metadata. */
#pragma once

#include "csv/records.h"

/* Returns how many of the records directly below record `header` describe its columns. */
size_t count_extra_header_rows(const RecordList *list, size_t header);
