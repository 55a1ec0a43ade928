#include "csv/input.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>

#include "csv/formats.h"
#include "system/system.h"
#include "util/numeric.h"
#include "util/text.h"

/* Conversion to UTF-8 expands by a factor of at most 4. */
constexpr int RAW_CHUNK = INPUT_CHUNK / 4;

static void close_file(void *file) {
    (void)fclose(file);
}

static void close_gz_file(void *file) {
    (void)gzclose_r(file);
}

static void close_converter(void *converter) {
    (void)iconv_close(converter);
}

static bool fail_io(const Input *input, const char *error_context) {
    return interrupt_is_pending() ? FAIL_INTERRUPTED(input->arena->error)
                                  : FAIL(input->arena->error, "cannot %s %s: %s", error_context,
                                         input->name, strerror(errno));
}

static bool open_converter(Input *input) {
    input->converter = iconv_open("UTF-8", input->encoding);
    if ((intptr_t)input->converter == -1) {
        return FAIL(input->arena->error,
                    "there is no encoding \"%s\"; usual ones are windows-1252, latin1 and utf-16, "
                    "and " OTHER_ENCODINGS,
                    FORMAT_EXCERPT(input->encoding));
    }
    input->raw = NEW(input->arena, char, RAW_CHUNK);
    return arena_adopt(input->arena, input->converter, close_converter) && input->raw;
}

bool input_open(Input *input, const char *path, const char *encoding, Arena *arena) {
    bool is_standard = strcmp(path, "-") == 0;
    *input = (Input){.arena = arena,
                     .name = is_standard ? "standard input" : path,
                     .file = is_standard ? nullptr : gzopen(path, "rb"),
                     .encoding = encoding};
    if (!is_standard && (!input->file || !arena_adopt(arena, input->file, close_gz_file))) {
        return fail_io(input, "open");
    }
    FileStatus status = is_standard ? get_stream_status(stdin) : get_path_status(path);
    if (status.kind == FILE_ABSENT) {
        return fail_io(input, "open");
    }
    if (status.kind == FILE_REGULAR && !is_standard) {
        input->size = status.size;
    } else {
        input->spool = tmpfile();
        if (!input->spool || !arena_adopt(arena, input->spool, close_file)) {
            return fail_io(input, "make a temporary copy of");
        }
    }
    return !encoding || open_converter(input);
}

bool input_rewind(Input *input) {
    input->offset = input->raw_count = input->line_ends = 0;
    if (input->encoding) {
        (void)iconv(input->converter, nullptr, nullptr, nullptr, nullptr);
    }
    return (input->spool ? fseek(input->spool, 0, SEEK_SET) : gzrewind(input->file)) == 0 ||
           fail_io(input, "rewind");
}

double input_get_progress(const Input *input) {
    return input->size ? (double)gzoffset(input->file) / (double)input->size : -1;
}

static bool read_stream(Input *input, FILE *stream, char *bytes, size_t max, size_t *count) {
    *count = feof(stream) ? 0 : fread(bytes, 1, max, stream);
    return !ferror(stream) || fail_io(input, "read");
}

/* gzfread passes an uncompressed file through. Only gzerror reports truncated data. */
static bool read_gz_file(Input *input, char *bytes, size_t max, size_t *count) {
    int status;
    *count = gzfread(bytes, 1, max, input->file);
    (void)gzerror(input->file, &status);
    if (status == Z_BUF_ERROR || status == Z_DATA_ERROR) {
        return FAIL(input->arena->error, "the gzip data of %s is %s; download or compress it again",
                    input->name, status == Z_BUF_ERROR ? "truncated" : "corrupt");
    }
    return status == Z_OK || fail_io(input, "read");
}

static bool read_raw(Input *input, char *bytes, size_t max, size_t *count) {
    bool replays = input->offset < input->spooled;
    max = replays ? size_min(max, input->spooled - input->offset) : max;
    bool ok = replays || !input->file
                  ? read_stream(input, replays ? input->spool : stdin, bytes, max, count)
                  : read_gz_file(input, bytes, max, count);
    if (!ok ||
        (input->offset == 0 && !check_signature(bytes, *count, input->name, input->arena->error))) {
        return false;
    }
    input->offset += *count;
    if (input->spool && !replays) {
        input->spooled += *count;
        if (fseek(input->spool, 0, SEEK_END) != 0 ||
            fwrite(bytes, 1, *count, input->spool) != *count) {
            return fail_io(input, "make a temporary copy of");
        }
    }
    return true;
}

static bool read_converted(Input *input, char *bytes, size_t *count) {
    size_t added, capacity = INPUT_CHUNK;
    if (!read_raw(input, input->raw + input->raw_count, RAW_CHUNK - input->raw_count, &added)) {
        return false;
    }
    char *next = input->raw, *written = bytes;
    input->raw_count += added;
    bool is_converted =
        iconv(input->converter, &next, &input->raw_count, &written, &capacity) != SIZE_MAX;
    bool is_invalid = !is_converted && (errno == EILSEQ || (errno == EINVAL && added == 0));
    if (added == 0) { /* some decoders buffer a letter, in case a combining accent follows */
        (void)iconv(input->converter, nullptr, nullptr, &written, &capacity);
    }
    memmove(input->raw, next, input->raw_count);
    *count = INPUT_CHUNK - capacity;
    for (size_t i = 0; i < *count; i++) {
        input->line_ends += bytes[i] == '\n';
    }
    return !is_invalid ||
           FAIL(input->arena->error,
                "line %zu is not valid %s at the byte 0x%02x; correct that byte, or name another "
                "encoding with --encoding",
                input->line_ends + 1, FORMAT_EXCERPT(input->encoding), (unsigned char)*input->raw);
}

bool input_read(Input *input, char *bytes, size_t *count) {
    bool is_start = input->offset == 0;
    if (!(input->encoding ? read_converted(input, bytes, count)
                          : read_raw(input, bytes, INPUT_CHUNK, count))) {
        return false;
    }
    size_t mark = is_start && *count >= 3 ? get_bom_length(bytes) : 0;
    if (mark) {
        *count -= mark;
        memmove(bytes, bytes + mark, *count);
    }
    return true;
}
