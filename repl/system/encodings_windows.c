/* Decodes UTF-16, and the code pages in which a character has one or two bytes. */
#include "system/encodings.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include "util/numeric.h"

/* Windows's UTF-16 code pages, and a third that takes the byte order from the BOM. */
constexpr int UTF_16_LITTLE = 1200;
constexpr int UTF_16_BIG = 1201;
constexpr int UTF_16_MARKED = 1202;

struct Decoder {
    UINT named_page, page;
};

/* Each has no punctuation. With `is_numbered`, a number follows the name and is added to `page`. */
static const struct {
    const char *name;
    UINT page;
    bool is_numbered;
} NAMES[] = {
    {"cp", 0, true},
    {"windows", 0, true},
    {"ibm", 0, true},
    {"iso8859", 28590, true},
    {"latin1", 28591, false},
    {"latin2", 28592, false},
    {"latin9", 28605, false},
    {"utf8", CP_UTF8, false},
    {"utf16", UTF_16_MARKED, false},
    {"utf16le", UTF_16_LITTLE, false},
    {"utf16be", UTF_16_BIG, false},
    {"macintosh", 10000, false},
    {"koi8r", 20866, false},
    {"shiftjis", 932, false},
    {"gbk", 936, false},
    {"gb2312", 936, false},
    {"euckr", 949, false},
    {"big5", 950, false},
};

/* Returns 0 if unknown. */
static UINT find_code_page(const char *given) {
    char name[32] = {};
    for (size_t length = 0; *given && length + 1 < sizeof name; given++) {
        if (!strchr("-_", *given)) {
            name[length++] = *given;
        }
    }
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        size_t length = strlen(NAMES[i].name);
        char *end = name + length;
        UINT number = NAMES[i].is_numbered ? strtoul(name + length, &end, 10) : 0;
        if (_strnicmp(name, NAMES[i].name, length) == 0 && !*end) {
            return NAMES[i].page + number;
        }
    }
    return 0;
}

static bool is_utf_16(UINT page) {
    return page >= UTF_16_LITTLE && page <= UTF_16_MARKED;
}

iconv_t iconv_open([[maybe_unused]] const char *to, const char *from) {
    UINT page = find_code_page(from);
    CPINFO info;
    bool is_known = is_utf_16(page) || page == CP_UTF8 ||
                    (page > CP_THREAD_ACP && GetCPInfo(page, &info) && info.MaxCharSize <= 2);
    iconv_t decoder = is_known ? malloc(sizeof *decoder) : nullptr;
    if (!decoder) {
        return (iconv_t)(intptr_t)-1; /* NOLINT(performance-no-int-to-ptr) */
    }
    *decoder = (struct Decoder){page, page};
    return decoder;
}

int iconv_close(iconv_t decoder) {
    free(decoder);
    return 0;
}

static wchar_t read_code_unit(UINT page, const BYTE *bytes) {
    return page == UTF_16_BIG ? MAKEWORD(bytes[1], bytes[0]) : MAKEWORD(bytes[0], bytes[1]);
}

/* Returns the byte length of the first character, which may exceed `left`. */
static size_t get_character_length(UINT page, const BYTE *bytes, size_t left) {
    if (is_utf_16(page)) {
        return left >= 2 && IS_HIGH_SURROGATE(read_code_unit(page, bytes)) ? 4 : 2;
    }
    if (page == CP_UTF8) {
        return *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : *bytes >= 0xc0 ? 2 : 1;
    }
    return IsDBCSLeadByteEx(page, *bytes) ? 2 : 1;
}

/* Returns the bytes of UTF-8 that it wrote, or 0 if the character is not valid. */
static size_t decode(UINT page, const BYTE *bytes, size_t length, char *output) {
    wchar_t units[2];
    int count = (int)length / 2;
    if (is_utf_16(page)) {
        for (size_t i = 0; 2 * i < length; i++) {
            units[i] = read_code_unit(page, bytes + 2 * i);
        }
    } else {
        count = MultiByteToWideChar(page, MB_ERR_INVALID_CHARS, (const char *)bytes, (int)length,
                                    units, COUNT_OF(units));
    }
    return (size_t)WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, units, count, output, 4,
                                       nullptr, nullptr);
}

static size_t fail_with_errno(int error_number) {
    errno = error_number;
    return SIZE_MAX;
}

/* A byte-order mark is converted to UTF-8. */
size_t iconv(iconv_t decoder, char **input, size_t *input_left, char **output, size_t *capacity) {
    if (!input) {
        decoder->page = output ? decoder->page : decoder->named_page;
        return 0;
    }
    if (decoder->page == UTF_16_MARKED && *input_left >= 2) {
        decoder->page = memcmp(*input, "\xfe\xff", 2) == 0 ? UTF_16_BIG : UTF_16_LITTLE;
    }
    while (*input_left > 0) {
        const BYTE *bytes = (const BYTE *)*input;
        size_t length = get_character_length(decoder->page, bytes, *input_left);
        if (length > *input_left) {
            return fail_with_errno(EINVAL);
        }
        char letter[4];
        size_t written = decode(decoder->page, bytes, length, letter);
        if (written == 0 || written > *capacity) {
            return fail_with_errno(written == 0 ? EILSEQ : E2BIG);
        }
        memcpy(*output, letter, written);
        *input += length;
        *input_left -= length;
        *output += written;
        *capacity -= written;
    }
    return 0;
}
