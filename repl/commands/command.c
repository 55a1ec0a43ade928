#include "commands/command.h"

#include <string.h>

#include "shell/files.h"
#include "util/tokens.h"

static const char SPACES[] = " \t\r\n";

const Command *const COMMANDS[] = {
    &IMPORT, &DESCRIBE, &SUMMARY, &PLOT,    &FOLDS_COMMAND, &REPORT, &KEEP,  &OPEN, &SAVE, &TABLES,
    &SCHEMA, &READ,     &MODE,    &HEADERS, &OUTPUT,        &PRINT,  &TIMER, &HELP, &QUIT, nullptr};

const Command *find_command(const char *name, size_t length) {
    for (const Command *const *command = COMMANDS; *command; command++) {
        if (equals_ignoring_case(name, length, (*command)->name)) {
            return *command;
        }
    }
    return equals_ignoring_case(name, length, "exit") ? &QUIT : nullptr;
}

/* Returns the end of the call at the start of the text, or NULL if there is no call. */
static const char *find_call_end(const char *text, Arena *arena) {
    const Token *token = tokenize(text, arena);
    if (!token || !token_is_symbol(token + 1, '(') ||
        (token[1].follows_space && strncmp(text, "cv_", 3) != 0)) {
        return nullptr;
    }
    const Token *last = find_matching_bracket(token + 1, 1);
    return last->text + last->length;
}

/* As in SQL, doubling escapes a quote. */
static const char *read_quoted(const char **text, Arena *arena) {
    char quote = **text, *word = arena_text(arena, *text, strlen(*text)), *end = word;
    for (const char *next = *text + 1; word && *next; *end++ = *next++) {
        bool is_quote = *next == quote;
        next += is_quote;
        if (is_quote && *next != quote) {
            *text = next;
            *end = '\0';
            return word;
        }
    }
    (void)FAIL(arena->error, "a quote is not closed");
    return nullptr;
}

static const char *read_word(const char **text, Arena *arena) {
    const char *start = *text;
    if (*start == '\'' || *start == '"') {
        return read_quoted(text, arena);
    }
    const char *end = is_letter(*start) ? find_call_end(start, arena) : nullptr;
    end = end ? end : start;
    *text = end + strcspn(end, SPACES);
    /* A trailing semicolon is ignored, unless it is the whole argument. */
    bool drops_last = (*text)[-1] == ';' && *text - start > 1 && (*text)[-2] != '=' &&
                      (*text)[strspn(*text, SPACES)] == '\0';
    return arena_text(arena, start, (size_t)(*text - start) - drops_last);
}

/* Returns the list entry that matches `word`, ignoring a trailing =; or NULL. */
static const char *find_word(const char *list, const char *word, size_t *index, Suggester *others) {
    for (*index = 0; list && *list; ++*index) {
        size_t length = strcspn(list, " =");
        if (equals_ignoring_case(list, length, word)) {
            return list;
        }
        suggester_add(others, excerpt(list, length).text);
        list += length + strspn(list + length, " =");
    }
    return nullptr;
}

bool parse_choice(const char *word, const char *choices, size_t *index, Error *error) {
    Suggester others = {.unknown = word};
    return find_word(choices, word, index, &others) ||
           FAIL(error, "\"%s\" is not a choice here; %s", FORMAT_EXCERPT(word),
                suggester_format_advice(&others, "choices").text);
}

bool add_flag(const Command *command, const char *word, Arguments *arguments, Arena *arena) {
    const char *equals = strchr(word, '=');
    const char *name = equals ? arena_text(arena, word, (size_t)(equals - word)) : word;
    Suggester others = {.unknown = name};
    size_t index;
    const char *entry = name ? find_word(command->flags, name, &index, &others) : nullptr;
    if (!entry) {
        return name && FAIL(arena->error, "there is no option %s; %s", FORMAT_EXCERPT(name),
                            suggester_format_advice(&others, "options").text);
    }
    if (arguments->flag_count == MAX_WORDS) {
        return FAIL(arena->error, "too many options; give each once");
    }
    arguments->flag_names[arguments->flag_count] = name;
    arguments->flag_values[arguments->flag_count++] = equals                       ? equals + 1
                                                      : entry[strlen(name)] == '=' ? nullptr
                                                                                   : "";
    return true;
}

static bool read_flag(const Command *command, const char *word, const char **rest,
                      Arguments *arguments, Arena *arena) {
    if (!add_flag(command, word, arguments, arena)) {
        return false;
    }
    const char **value = &arguments->flag_values[arguments->flag_count - 1];
    *rest += strspn(*rest, SPACES);
    if (!*value && **rest) {
        *value = read_word(rest, arena);
    }
    return *value || FAIL(arena->error, "%s needs a value", word);
}

static bool read_arguments(const Command *command, const char *text, Arguments *arguments,
                           Arena *arena) {
    if (command->takes_line) {
        size_t length = strlen(text);
        trim_spaces(&text, &length);
        arguments->words[arguments->count++] = arena_text(arena, text, length);
        return !arena->failed;
    }
    bool has_capacity = true;
    for (text += strspn(text, SPACES); *text && has_capacity; text += strspn(text, SPACES)) {
        bool is_flag = strncmp(text, "--", 2) == 0;
        const char *word = read_word(&text, arena);
        if (!word || (is_flag && !read_flag(command, word, &text, arguments, arena))) {
            return false;
        }
        if (!is_flag) {
            arguments->words[arguments->count++] = word;
        }
        has_capacity = arguments->count <= command->max_words;
    }
    if (!has_capacity || arguments->count < command->min_words) {
        return FAIL(arena->error, "too %s arguments%s; the usage is .%s %s",
                    has_capacity ? "few" : "many",
                    has_capacity ? "" : " (put quotes around one that has spaces)", command->name,
                    command->usage);
    }
    if (command->takes_path && arguments->words[0]) {
        arguments->words[0] = expand_path(arguments->words[0], arena);
    }
    return !arena->failed;
}

const char *get_flag(const Arguments *arguments, const char *name) {
    for (size_t i = arguments->flag_count; i-- > 0;) {
        if (names_equal(arguments->flag_names[i], name)) {
            return arguments->flag_values[i];
        }
    }
    return nullptr;
}

bool command_run(Shell *shell, const char *line) {
    size_t length = strcspn(++line, " \t\r\n;");
    const Command *command = find_command(line, length);
    if (equals_ignoring_case(line, length, "load")) {
        /* Loading kfold is a no-op, so that sqlite3 shell scripts can run. */
        return strstr(line, "kfold") ||
               FAIL(&shell->error,
                    "there is no command .%s; kfold is built in, and no other extension loads",
                    excerpt(line, length).text);
    }
    if (!command) {
        Excerpt name = excerpt(line, length);
        Suggester commands = {.unknown = name.text};
        for (const Command *const *other = COMMANDS; *other; other++) {
            suggester_add(&commands, (*other)->name);
        }
        return FAIL(&shell->error, "there is no command .%s; %s", name.text,
                    suggester_format_advice(&commands, "commands").text);
    }
    Arguments arguments = {};
    if (read_arguments(command, line + length + (line[length] == ';'), &arguments, &shell->arena) &&
        command->run(shell, &arguments)) {
        return true;
    }
    if (command != &READ) {
        error_prefix(&shell->error, ".%s: ", command->name);
    }
    return false;
}
