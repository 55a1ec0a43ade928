/* iconv. Windows has none, so encodings_windows.c provides what the import uses of it. */
#pragma once

#ifdef _WIN32

#include <stddef.h>

#define OTHER_ENCODINGS "any code page can be named by its number, as in cp932"

typedef struct Decoder *iconv_t;

/* `to` must be UTF-8. */
iconv_t iconv_open(const char *to, const char *from);
size_t iconv(iconv_t decoder, char **input, size_t *input_left, char **output, size_t *capacity);
int iconv_close(iconv_t decoder);

#else

#include <iconv.h>

#define OTHER_ENCODINGS "`iconv -l` lists them all"

#endif
