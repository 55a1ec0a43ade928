#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_record(Error *error, ErrorKind kind, const char *format, ...) {
    if (error->kind != ERROR_NONE) {
        return;
    }
    error->kind = kind;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void error_prefix(Error *error, const char *format, ...) {
    if (error->kind != ERROR_INPUT) {
        return;
    }
    Error cause = *error;
    char prefix[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    error->kind = ERROR_NONE;
    error_record(error, ERROR_INPUT, "%s%s", prefix, cause.message);
}
