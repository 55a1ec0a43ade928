/* SQLite's record format (https://sqlite.org/fileformat2.html, section 2.1). A record is a header,
 * which gives its own size and then each field's serial type, followed by the fields' values.
 *
 * These functions may read up to READ_MARGIN bytes past the end of what they are given. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "sqlite/datum.h"
#include "util/numeric.h"

constexpr int READ_MARGIN = 32;

/* Types 1 to 6 are integers of growing widths. From SERIAL_BLOB on, the even types are blobs and
 * the odd ones are text. */
enum { SERIAL_NULL, SERIAL_REAL = 7, SERIAL_ZERO, SERIAL_ONE, SERIAL_BLOB = 12 };

/* Reads a big-endian integer of `count` bytes, from 1 to 8. */
ALWAYS_INLINE uint64_t read_big_endian(const uint8_t *bytes, size_t count) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word >> (64 - 8 * count);
}

/* Bytes 1 to 8 each have seven value bits and a high continuation bit. Byte 9 has eight value bits.
 */
ALWAYS_INLINE uint64_t read_varint(const uint8_t **next) {
    uint64_t value = 0;
    for (int i = 0; i < 8; i++) {
        uint8_t byte = *(*next)++;
        value = value << 7 | (byte & 0x7f);
        if (__builtin_expect(byte < 0x80, true)) {
            return value;
        }
    }
    return value << 8 | *(*next)++;
}

/* Returns a value's byte size. The two reserved types exceed any record's size. */
ALWAYS_INLINE uint64_t get_serial_size(uint64_t type) {
    static const uint32_t sizes[SERIAL_BLOB] = {0, 1, 2, 3, 4, 6, 8, 8, 0, 0, ~0U, ~0U};
    return type < SERIAL_BLOB ? sizes[type] : (type - SERIAL_BLOB) / 2;
}

ALWAYS_INLINE bool serial_is_integer(uint64_t type) {
    return type != SERIAL_NULL && type != SERIAL_REAL && type <= SERIAL_ONE;
}

/* Branch-free, as a column's integer widths are unpredictable. */
ALWAYS_INLINE int64_t decode_serial_integer(uint64_t type, const uint8_t *value) {
    static const uint8_t shifts[SERIAL_ONE + 1] = {0, 56, 48, 40, 32, 16};
    int64_t stored = (int64_t)read_big_endian(value, 8) >> shifts[type];
    return (stored & -(int64_t)(type < SERIAL_ZERO)) + (type == SERIAL_ONE);
}

ALWAYS_INLINE double decode_serial_real(const uint8_t *value) {
    uint64_t bits = read_big_endian(value, 8);
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

/* Decodes a stored value as SQL does. A column of REAL affinity may store a whole number as an
 * integer, and a NaN is read as NULL. Text is borrowed, and is not NUL-terminated. */
ALWAYS_INLINE Datum decode_serial_datum(uint64_t type, const uint8_t *value,
                                        bool has_real_affinity) {
    if (type >= SERIAL_BLOB) {
        return (Datum){.type = type % 2 ? SQLITE_TEXT : SQLITE_BLOB,
                       .bytes = (const char *)value,
                       .length = (int)get_serial_size(type)};
    }
    if (serial_is_integer(type)) {
        int64_t integer = decode_serial_integer(type, value);
        return has_real_affinity ? (Datum){.type = SQLITE_FLOAT, .real = (double)integer}
                                 : datum_integer(integer);
    }
    return type == SERIAL_REAL && !isnan(decode_serial_real(value))
               ? (Datum){.type = SQLITE_FLOAT, .real = decode_serial_real(value)}
               : (Datum){.type = SQLITE_NULL};
}

/* A cursor over a record's fields. Offsets count from the record's start. */
typedef struct {
    const uint8_t *record, *next_type, *header_end;
    uint64_t offset, size; /* of the next value; of the record */
} FieldCursor;

/* Returns false if the header is corrupt. */
ALWAYS_INLINE bool fields_open(FieldCursor *fields, const uint8_t *record, uint64_t size) {
    constexpr int MAX_HEADER_BYTES = 98307; /* that SQLite accepts */
    const uint8_t *next = record;
    uint64_t header = read_varint(&next);
    if (header > size || header > MAX_HEADER_BYTES || record + header <= next) {
        return false;
    }
    *fields = (FieldCursor){record, next, record + header, header, size};
    return true;
}

/* Rows that were written before an ALTER TABLE ADD COLUMN end early. */
ALWAYS_INLINE bool fields_remain(const FieldCursor *fields) {
    return fields->next_type < fields->header_end;
}

/* Reads the next field and its value's offset. Returns false if it overruns the record. */
ALWAYS_INLINE bool fields_next(FieldCursor *fields, uint64_t *type, uint64_t *offset) {
    *type = read_varint(&fields->next_type);
    *offset = fields->offset;
    fields->offset += *type == SERIAL_REAL ? sizeof(double) : get_serial_size(*type);
    return fields->offset <= fields->size;
}

/* Whether the header and the values end together, as far as they have been read. */
ALWAYS_INLINE bool fields_agree(const FieldCursor *fields) {
    return fields_remain(fields) ||
           (fields->next_type == fields->header_end && fields->offset == fields->size);
}
