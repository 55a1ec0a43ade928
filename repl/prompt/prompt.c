#include "prompt/prompt.h"

#include <stdlib.h>

#include "commands/script.h"
#include "prompt/editor.h"
#include "shell/redirection.h"
#include "view/activity.h"

/* Also empties `typed`. */
static void add_to_history(sqlite3_str *typed) {
    const char *lines = sqlite3_str_value(typed);
    if (lines) {
        editor_add_history(lines);
    }
    sqlite3_str_reset(typed);
}

void prompt_run(Shell *shell) {
    Arena arena = {.error = &shell->error};
    editor_init(shell, &arena);
    Script script = {.shell = shell};
    sqlite3_str *typed = sqlite3_str_new(nullptr);
    while (!shell->has_quit) {
        char *line;
        if (!editor_read_line(script.pending ? "  ...> " : "kfold> ", &line)) {
            script_discard(&script);
            add_to_history(typed);
            continue;
        }
        if (line) {
            sqlite3_str_appendf(typed, "%s%s", script.pending ? "\n" : "", line);
        } else {
            put(stdout, "\n");
        }
        bool has_succeeded = line ? script_feed(&script, line) : script_end(&script);
        if (!redirection_update(shell, has_succeeded)) {
            shell_report_error(shell);
        }
        if (!script.pending) {
            add_to_history(typed);
        }
        (void)activity_take_interrupt();
        shell->has_quit |= !line;
        free(line);
    }
    sqlite3_free(sqlite3_str_finish(typed));
    arena_free(&arena);
}
