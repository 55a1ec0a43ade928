/* A statement's reads and writes, from the bytecode that EXPLAIN lists. That includes its views,
 * generated columns, triggers and foreign key actions. tests/property/writes_test.c pins the
 * opcodes that this relies on. */
#pragma once

#include "sqlite/call.h"

/* A table or an index. */
typedef struct {
    int database, root_page;
    const char *virtual_table; /* its address as text, in place of the two numbers; or NULL */
} Storage;

typedef enum {
    ACCESS_NONE,
    ACCESS_OPEN,       /* for reading */
    ACCESS_READ_FIELD, /* number `p2` of a record */
    ACCESS_INSERT,
    ACCESS_DELETE,
} Access;

typedef struct {
    const char *opcode, *p4;
    int address, p1, p2, p3;
    Access access;
    Storage storage; /* unless `access` is ACCESS_NONE */
} Instruction;

/* The statement's instructions, and then those of its triggers. */
typedef struct {
    Instruction *instructions;
    size_t count;
} Program;

/* Compiles `sql` with EXPLAIN into *program, which the call's arena owns. */
bool program_compile(Program *program, Call *call, const char *sql);

bool storage_equals(Storage a, Storage b);

/* Whether an instruction performs `access` on `storage`. `field` is -1 for any. */
bool program_has_access(const Program *program, Storage storage, Access access, int field);

size_t program_count_opcodes(const Program *program, const char *opcode);

/* False if every call of a table-valued function has ended before the program changes a row. */
bool program_may_call_after_write(const Program *program);
