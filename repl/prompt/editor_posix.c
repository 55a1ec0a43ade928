#include "prompt/editor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <readline/history.h>
#include <readline/readline.h>

#include "shell/file_checks.h"
#include "shell/files.h"
#include "system/posix.h"
#include "system/system.h"
#include "view/activity.h"

constexpr int HISTORY_LINES = 2000;

/* The history file has one line per entry, so this encodes an entry's newlines. */
static const char SAVED_LINE_END = '\x01';

static const char *history_path;
static char *entered;
static bool has_entered;

static void on_line(char *line) {
    entered = line;
    has_entered = true;
    rl_callback_handler_remove();
}

/* Restores the terminal's settings, suspends if Ctrl-Z was pressed, and then reconfigures the
 * terminal and redraws the line. */
static void handle_job_control() {
    rl_cleanup_after_signal();
    keyboard_yield();
    rl_reset_after_signal();
    rl_reset_screen_size();
    put(stdout, "\r");
    rl_forced_update_display();
}

/* Readline's callback form is used because it lets Ctrl-C end the wait without a longjmp. */
bool editor_read_line(const char *prompt, char **line) {
    keyboard_begin();
    has_entered = false;
    rl_callback_handler_install(prompt, on_line);
    while (!has_entered && !activity_take_interrupt()) {
        KeyboardEvent event = keyboard_wait();
        if (event == KEYBOARD_INPUT) {
            rl_callback_read_char();
        } else if (event == KEYBOARD_JOB_CONTROL) {
            handle_job_control();
        }
    }
    if (!has_entered) {
        rl_callback_sigcleanup();
        rl_free_line_state();
        rl_callback_handler_remove();
        put(stdout, "^C\n");
    }
    keyboard_end();
    *line = has_entered ? entered : nullptr;
    return has_entered;
}

static void replace_all(char *text, char old, char new) {
    for (text = strchr(text, old); text; text = strchr(text + 1, old)) {
        *text = new;
    }
}

/* Returns NULL if there is no usable path. The file is private, as its contents may be. */
static const char *open_history(Shell *shell, Arena *arena) {
    const char *path = getenv("KFOLD_HISTORY");
    path = path ? path : get_home_directory() ? expand_path("~/.kfold_history", arena) : nullptr;
    if (path && !check_text_output(shell, path)) {
        error_prefix(&shell->error, "no history is kept: ");
        shell_report_error(shell);
        return nullptr;
    }
    if (!path || !create_private_file(path)) {
        return nullptr;
    }
    (void)history_truncate_file(path, HISTORY_LINES);
    (void)read_history(path);
    for (HIST_ENTRY **entry = history_list(); entry && *entry; entry++) {
        replace_all((*entry)->line, SAVED_LINE_END, '\n');
    }
    return path;
}

void editor_add_history(const char *lines) {
    const HIST_ENTRY *last = history_get(history_base + history_length - 1);
    if (!lines[strspn(lines, " \t\n")] || (last && strcmp(last->line, lines) == 0)) {
        return;
    }
    add_history(lines);
    const HIST_ENTRY *added = history_get(history_base + history_length - 1);
    if (history_path && added) {
        replace_all(added->line, '\n', SAVED_LINE_END);
        (void)append_history(1, history_path);
        replace_all(added->line, SAVED_LINE_END, '\n');
    }
}

void editor_init(Shell *shell, Arena *arena) {
    rl_readline_name = "kfold";
    rl_catch_signals = false;
    rl_persistent_signal_handlers = true; /* for changes of window size */
    completion_init(shell);
    history_path = open_history(shell, arena);
}
