/* Runs a fuzz target on each file that is named. */
#include <stdio.h>
#include <stdlib.h>

#include "fuzz/fuzz.h"

int main(int count, char **paths) {
    static uint8_t bytes[1 << 16];
    require(count > 1, "there is a corpus");
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "rb");
        require(file, paths[i]);
        size_t size = fread(bytes, 1, sizeof bytes, file);
        (void)fclose(file);
        (void)LLVMFuzzerTestOneInput(bytes, size);
    }
    return EXIT_SUCCESS;
}
