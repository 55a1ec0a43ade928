/* The error state of one call. A function that fails records an error and returns false or NULL. */
#pragma once

typedef enum {
    ERROR_NONE,
    ERROR_INPUT,       /* the message states the problem and the remedy */
    ERROR_MEMORY,      /* an allocation failed */
    ERROR_INTERRUPTED, /* the host cancelled the call */
} ErrorKind;

constexpr int ERROR_MESSAGE_SIZE = 1024;

typedef struct {
    ErrorKind kind;
    char message[ERROR_MESSAGE_SIZE];
} Error;

/* Records an error unless one is already recorded, since later errors are consequences of it. */
[[gnu::format(printf, 3, 4)]] void error_record(Error *error, ErrorKind kind, const char *format,
                                                ...);

/* Prepends formatted context to the message if the kind is ERROR_INPUT. */
[[gnu::format(printf, 2, 3)]] void error_prefix(Error *error, const char *format, ...);

/* Each records a failure and evaluates to false, for `return FAIL(...)`. */
#define FAIL(error, ...) (error_record(error, ERROR_INPUT, __VA_ARGS__), false)
#define FAIL_MEMORY(error) (error_record(error, ERROR_MEMORY, "out of memory"), false)
#define FAIL_INTERRUPTED(error) (error_record(error, ERROR_INTERRUPTED, "interrupted"), false)
