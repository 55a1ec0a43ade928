#include "support/repl.h"

const char *run_repl(const char *const *arguments, const char *input, bool succeeds) {
    int status;
    const char *output = run_program(arguments, input, &status);
    if (status != (succeeds ? 0 : 1) || strstr(output, "Sanitizer") ||
        strstr(output, "runtime error")) {
        fail_msg("status %d from %s %s:\n%.900s", status, arguments[1],
                 arguments[2] ? arguments[2] : "", output);
    }
    return output;
}
