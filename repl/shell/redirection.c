#include "shell/redirection.h"

#include "shell/file_checks.h"
#include "shell/files.h"

bool redirection_begin(Shell *shell, const char *path) {
    Redirection *redirection = &shell->redirection;
    if (!check_text_output(shell, path) ||
        !output_file_open(&redirection->file, path, &shell->error)) {
        return false;
    }
    redirection->has_failed = false;
    output_attach(&shell->output, redirection->file.stream);
    return true;
}

bool redirection_end(Shell *shell, bool has_succeeded) {
    OutputFile *file = &shell->redirection.file;
    if (!file->stream) {
        return true;
    }
    output_attach(&shell->output, stdout);
    bool is_requested = has_succeeded && !(file->is_temporary && shell->redirection.has_failed);
    return output_file_close(file, is_requested, &shell->error) || !is_requested;
}

bool redirection_check(Shell *shell) {
    const OutputFile *file = &shell->redirection.file;
    if (!file->stream ||
        (check_not_open_database(shell, file->path) &&
         (!is_database_file(file->path) ||
          FAIL(&shell->error, "%s has become a database; name another file", file->path)))) {
        return true;
    }
    error_prefix(&shell->error, ".output has ended: ");
    (void)redirection_end(shell, false);
    return false;
}

bool redirection_update(Shell *shell, bool has_succeeded) {
    OutputFile *file = &shell->redirection.file;
    if (!file->is_temporary || (has_succeeded && ftello(file->stream) == 0)) {
        return has_succeeded;
    }
    if (has_succeeded && output_file_publish(file, &shell->error)) {
        output_attach(&shell->output, file->stream);
        return true;
    }
    shell->redirection.has_failed = true;
    (void)output_file_truncate_temporary(file, &shell->error);
    return false;
}
