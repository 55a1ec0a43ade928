/* Recognizes files that are not delimited text, so that an error can name their format. */
#pragma once

#include <stddef.h>

#include "util/error.h"

/* Fails if `bytes`, the undecoded start of the file `name`, has another format's signature. */
bool check_signature(const char *bytes, size_t count, const char *name, Error *error);

/* Fails if `text`, the decoded start of the file `name`, is JSON. */
bool check_not_json(const char *text, const char *name, Error *error);
