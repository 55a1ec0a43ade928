/* Tab completion of commands, their options, functions, tables, columns and paths. */
#include <stdlib.h>
#include <string.h>

#include <stdio.h> /* before readline's headers, which need it */

#include <readline/readline.h>

#include "commands/command.h"
#include "commands/functions.h"
#include "prompt/editor.h"
#include "util/tokens.h"
#include "view/activity.h"

static const char WORD_BREAKS[] = " \t\n\"'`,;()=<>+*|[]{}:";

static Shell *active_shell;
static Error error; /* a failure only means fewer matches */
static Arena arena = {.error = &error};
static const char **matches;
static size_t match_count, match_capacity;

static bool starts_with(const char *candidate, size_t length, const char *typed) {
    return length >= strlen(typed) && sqlite3_strnicmp(candidate, typed, (int)strlen(typed)) == 0;
}

static void add_match(const char *match) {
    const char **grown = arena_grow(&arena, matches, match_count, &match_capacity, sizeof *matches);
    matches = grown ? grown : matches;
    if (grown && match && escape_text(match, &arena) == match) {
        matches[match_count++] = match;
    }
}

static void match_word(const char *typed, const char *candidate, size_t length) {
    if (starts_with(candidate, length, typed)) {
        add_match(arena_text(&arena, candidate, length));
    }
}

static bool needs_quotes(const char *name) {
    const Token *token = tokenize(name, &arena);
    return !token || token->kind != TOKEN_WORD || token->length < strlen(name) ||
           sqlite3_keyword_check(name, (int)token->length);
}

/* Readline closes a quote that was typed. */
static const char *quote_name(const char *name, int open_quote) {
    return sql_format(&arena,
                      open_quote == '\''   ? "%q"
                      : open_quote         ? "%w"
                      : needs_quotes(name) ? "\"%w\""
                                           : "%s",
                      name);
}

/* Readline frees the result, and closes the quote once the path is complete. */
static char *quote_path(char *path, [[maybe_unused]] int match_type, char *quote) {
    *quote = (char)(*quote ? *quote : '"');
    const char *quoted = sql_format(&arena, *quote == '"' ? "\"%w" : "'%q", path);
    return strdup(quoted ? quoted : path);
}

/* Offers each of the space-separated `words`. */
static void match_words(const char *typed, const char *words) {
    while (words && *words) {
        size_t length = strcspn(words, " =");
        match_word(typed, words, length);
        words += length + strspn(words + length, " =");
    }
}

static void match_rows(const char *typed, const Rows *rows) {
    for (size_t row = 0; rows && row < rows->count; row++) {
        const char *name = rows_get_text(rows, row, "name");
        if (starts_with(name, strlen(name), typed)) {
            add_match(quote_name(name, rl_completion_quote_character));
        }
    }
}

static void match_names(const char *typed) {
    for (const FunctionHelp *function = list_functions(active_shell->db, &arena);
         function && function->name; function++) {
        match_words(typed, function->name);
    }
    const Rows *tables =
        rows_query(active_shell->db, &arena,
                   "SELECT name, schema FROM pragma_table_list WHERE name NOT LIKE 'sqlite%%'");
    match_rows(typed, tables);
    for (size_t i = 0; tables && i < tables->count; i++) {
        match_rows(typed, rows_query(active_shell->db, &arena,
                                     "SELECT name FROM pragma_table_info(%Q, %Q)",
                                     rows_get_text(tables, i, "name"),
                                     rows_get_text(tables, i, "schema")));
        error.kind = ERROR_NONE; /* a broken view must not hide the rest */
    }
}

/* Quotes may hold SQL as well as one name, as a search's source does. */
static void match_last_word(const char *typed) {
    const char *word = typed + strlen(typed);
    while (word > typed && !strchr(WORD_BREAKS, word[-1])) {
        word--;
    }
    if (word > typed) {
        match_names(word);
    }
    for (size_t i = 0; i < match_count; i++) {
        matches[i] = arena_format(&arena, "%.*s%s", (int)(word - typed), typed, matches[i]);
    }
    match_count = arena.failed ? 0 : match_count;
    rl_completion_suppress_quote = true;
}

static void match_keywords(const char *typed) {
    for (int i = 0; i < sqlite3_keyword_count(); i++) {
        const char *keyword;
        int length;
        if (sqlite3_keyword_name(i, &keyword, &length) == SQLITE_OK) {
            match_word(typed, keyword, (size_t)length);
        }
    }
}

static char *get_match([[maybe_unused]] const char *typed, int index) {
    return (size_t)index < match_count ? strdup(matches[index]) : nullptr;
}

static bool is_blank(const char *text) {
    return text[strspn(text, " ")] == '\0';
}

/* Returns false if a path is expected. `before` is the line up to the word being completed. */
static bool match_command_argument(const char *typed, const char *before) {
    const Command *command = *before ? find_command(before + 1, strcspn(before + 1, " ")) : nullptr;
    for (const Command *const *other = COMMANDS; *other && (!*before || command == &HELP);
         other++) {
        const char *name = arena_format(&arena, "%s%s", *typed == '.' ? "." : "", (*other)->name);
        match_words(typed, name);
    }
    if (!command) {
        return true;
    }
    const char *rest = before + strcspn(before, " ");
    const char *out = strstr(rest, "--out ");
    bool is_first = is_blank(rest), follows_out = out && is_blank(out + strlen("--out"));
    if (strncmp(typed, "--", 2) == 0) {
        match_words(typed, command->flags);
    } else if (follows_out || (command->takes_path && (is_first || strstr(rest, "--")))) {
        return false;
    } else if (is_first && command->choices) {
        match_words(typed, command->choices);
    } else {
        match_names(typed);
    }
    return true;
}

static char **complete_word(const char *typed, int start, [[maybe_unused]] int end) {
    arena_free(&arena);
    error.kind = ERROR_NONE;
    matches = nullptr;
    match_count = match_capacity = 0;
    activity_begin();
    size_t indent = strspn(rl_line_buffer, " ");
    size_t word_start = (size_t)start - (rl_completion_quote_character != 0);
    const char *before =
        arena_text(&arena, rl_line_buffer + indent, word_start > indent ? word_start - indent : 0);
    if (before && rl_line_buffer[indent] == '.') {
        if (!match_command_argument(typed, before)) {
            return nullptr; /* falls back to Readline's path completion */
        }
    } else {
        match_names(typed);
    }
    if (match_count == 0 && rl_completion_quote_character) {
        match_last_word(typed);
    } else if (match_count == 0 && rl_line_buffer[indent] != '.') {
        match_keywords(typed);
    }
    /* A name in SQL is as often followed by a bracket or a comma as by a space. */
    rl_completion_suppress_append = rl_line_buffer[indent] != '.' || strchr(rl_line_buffer, '(');
    rl_attempted_completion_over = true;
    return rl_completion_matches(typed, get_match);
}

void completion_init(Shell *shell) {
    active_shell = shell;
    rl_completer_word_break_characters = WORD_BREAKS;
    rl_completer_quote_characters = "\"'";
    rl_filename_quote_characters = WORD_BREAKS;
    rl_filename_quoting_function = quote_path;
    rl_attempted_completion_function = complete_word;
}
