/* The dot commands. To add one, define a Command and list it in COMMANDS. */
#pragma once

#include "shell/shell.h"

constexpr int MAX_WORDS = 16;

/* A command's unquoted arguments. A call such as cv_ridge('a', 'b') is one argument, and retains
 * its quotes. */
typedef struct {
    const char *words[MAX_WORDS]; /* NULL after the last */
    size_t count;
    const char *flag_names[MAX_WORDS], *flag_values[MAX_WORDS];
    size_t flag_count;
} Arguments;

typedef struct {
    const char *name, *usage, *summary;
    const char *details; /* or NULL */
    const char *example;
    size_t min_words, max_words;
    const char *flags;   /* space-separated; a trailing = means that it takes a value */
    const char *choices; /* space-separated values of the first argument, or NULL */
    bool takes_path;     /* the first argument is a path */
    bool takes_line;     /* the whole line is the only argument */
    bool (*run)(Shell *shell, const Arguments *arguments);
} Command;

extern const Command HELP, OPEN, SAVE, TABLES, SCHEMA, READ, TIMER, OUTPUT, MODE, HEADERS, PRINT,
    QUIT, IMPORT, KEEP, DESCRIBE, SUMMARY, PLOT, FOLDS_COMMAND, REPORT;

/* NULL-terminated. */
extern const Command *const COMMANDS[];

const Command *find_command(const char *name, size_t length);

/* Parses and runs `line`, which must start with the dot. */
bool command_run(Shell *shell, const char *line);

/* Returns the value of the flag `name`, "" if it takes no value, or NULL if it is absent. */
const char *get_flag(const Arguments *arguments, const char *name);

/* Sets *index to the index of `word` in the space-separated `choices`, or fails. */
bool parse_choice(const char *word, const char *choices, size_t *index, Error *error);

/* Adds the flag `word`, which is --name or --name=value. A required value that is not in `word` is
 * left NULL for the caller to set. */
bool add_flag(const Command *command, const char *word, Arguments *arguments, Arena *arena);
