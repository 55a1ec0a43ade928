/* The console edits the line, and keeps the history for as long as its window is open. */
#include "prompt/editor.h"

#include <stdlib.h>
#include <string.h>

#include "system/system.h"
#include "view/activity.h"

void editor_init(Shell *, Arena *) {
}

bool editor_read_line(const char *prompt, char **line) {
    put(stdout, prompt);
    (void)fflush(stdout);
    size_t capacity = 0;
    *line = nullptr;
    if (read_whole_line(stdin, line, &capacity)) {
        (*line)[strcspn(*line, "\r\n")] = '\0';
        return true;
    }
    free(*line);
    *line = nullptr;
    bool is_interrupted = activity_take_interrupt();
    put(stdout, is_interrupted ? "^C\n" : "");
    return !is_interrupted;
}

void editor_add_history([[maybe_unused]] const char *lines) {
}
