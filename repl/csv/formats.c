#include "csv/formats.h"

#include <string.h>

#include "util/numeric.h"

#define SIGNATURE(bytes) bytes, sizeof(bytes) - 1
#define SAVE_AS_CSV "open it in a spreadsheet, and use Save As with the type CSV UTF-8"
#define DECOMPRESS "decompress it, and import the CSV file"

static const struct {
    const char *signature;
    size_t length;
    const char *description, *remedy;
} FORMATS[] = {
    /* Thrift's first field header follows the magic number, which alone could be a column name. */
    {SIGNATURE("PAR1\x15"), "a Parquet file",
     "export it as CSV, as with duckdb -c \"COPY (FROM 'in.parquet') TO 'out.csv'\""},
    {SIGNATURE("PK\3\4"), "an Excel workbook (.xlsx) or another ZIP archive",
     SAVE_AS_CSV ", or extract the CSV file from the archive"},
    {SIGNATURE("\xd0\xcf\x11\xe0"), "an Excel workbook (.xls)", SAVE_AS_CSV},
    {SIGNATURE("\x1f\x8b"), "gzip data", "import the .gz file by name, or pipe it through gunzip"},
    {SIGNATURE("BZh91AY&SY"), "bzip2 data", DECOMPRESS},
    {SIGNATURE("\3757zXZ"), "xz data", DECOMPRESS},
    {SIGNATURE("\x28\xb5\x2f\xfd"), "Zstandard data", DECOMPRESS},
};

bool check_signature(const char *bytes, size_t count, const char *name, Error *error) {
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (count >= FORMATS[i].length &&
            memcmp(bytes, FORMATS[i].signature, FORMATS[i].length) == 0) {
            return FAIL(error, "%s is %s, not CSV; %s", name, FORMATS[i].description,
                        FORMATS[i].remedy);
        }
    }
    return true;
}

/* A bracket alone is not enough, since a header may be [id],[name] or [0,10],[10,20]. */
bool check_not_json(const char *text, const char *name, Error *error) {
    text += strspn(text, " \t\r\n");
    const char *value = text + strspn(text, "[ \t\r\n");
    const char *numbers_end = value + strspn(value, "0123456789+-.eE, \t\r\n");
    bool is_object = *value == '{' && value[1 + strspn(value + 1, " \t\r\n")] == '"';
    bool is_numeric = *numbers_end == ']' && memchr(value, ',', (size_t)(numbers_end - value)) &&
                      (value > text + 1 || strchr("\r\n", numbers_end[1]));
    bool is_array = *text == '[' && (is_object || is_numeric || *value == '"');
    return !(is_object || is_array) ||
           FAIL(error,
                "%s is %s, not CSV; export it as CSV, as with duckdb -c \"COPY (FROM "
                "read_json('in.json')) TO 'out.csv'\", or if it is delimited text pass --sep",
                name, is_array ? "a JSON array" : "JSON lines or a JSON object");
}
