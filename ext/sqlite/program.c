#include "sqlite/program.h"

#include "sqlite/catalog.h"
#include "util/numeric.h"

/* `pattern` is as for GLOB. */
static bool has_opcode(const Instruction *instruction, const char *pattern) {
    return sqlite3_strglob(pattern, instruction->opcode) == 0;
}

/* An instruction's p1 is a cursor, which the nearest earlier instruction has opened. */
static void resolve_access(Instruction *instruction, const Instruction *first) {
    if (has_opcode(instruction, "VOpen") || has_opcode(instruction, "VUpdate")) {
        instruction->access = has_opcode(instruction, "VOpen") ? ACCESS_OPEN : ACCESS_INSERT;
        instruction->storage.virtual_table = instruction->p4;
        return;
    }
    if (has_opcode(instruction, "Clear")) {
        instruction->access = ACCESS_INSERT;
        instruction->storage = (Storage){instruction->p2, instruction->p1, nullptr};
        return;
    }
    Access access = has_opcode(instruction, "OpenRead") || has_opcode(instruction, "ReopenIdx")
                        ? ACCESS_OPEN
                    : has_opcode(instruction, "Column")  ? ACCESS_READ_FIELD
                    : has_opcode(instruction, "*Insert") ? ACCESS_INSERT
                    : has_opcode(instruction, "*Delete") ? ACCESS_DELETE
                                                         : ACCESS_NONE;
    for (const Instruction *open = instruction; access && open >= first; open--) {
        if (open->p1 == instruction->p1 &&
            (has_opcode(open, "Open*") || has_opcode(open, "ReopenIdx") ||
             has_opcode(open, "SorterOpen"))) {
            bool is_stored = has_opcode(open, "OpenRead") || has_opcode(open, "OpenWrite") ||
                             has_opcode(open, "ReopenIdx");
            instruction->access = is_stored ? access : ACCESS_NONE;
            instruction->storage = (Storage){open->p3, open->p2, nullptr};
            return;
        }
        if (open->address == 0) {
            return;
        }
    }
}

bool program_compile(Program *program, Call *call, const char *sql) {
    enum { ADDRESS, OPCODE, P1, P2, P3, P4 };
    sqlite3_stmt *listing = call_prepare(call, sql ? call_format(call, "EXPLAIN %s", sql) : nullptr,
                                         "cannot check what the statement changes");
    size_t capacity = 0;
    *program = (Program){};
    while (catalog_has_row(call, listing)) {
        Instruction instruction = {.opcode = call_column_text(call, listing, OPCODE),
                                   .p4 = call_column_text(call, listing, P4),
                                   .address = sqlite3_column_int(listing, ADDRESS),
                                   .p1 = sqlite3_column_int(listing, P1),
                                   .p2 = sqlite3_column_int(listing, P2),
                                   .p3 = sqlite3_column_int(listing, P3)};
        program->instructions = arena_grow(&call->arena, program->instructions, program->count,
                                           &capacity, sizeof instruction);
        if (call->arena.failed) {
            return false;
        }
        program->instructions[program->count] = instruction;
        resolve_access(&program->instructions[program->count++], program->instructions);
    }
    return call->error.kind == ERROR_NONE;
}

bool storage_equals(Storage a, Storage b) {
    return a.virtual_table && b.virtual_table
               ? strcmp(a.virtual_table, b.virtual_table) == 0
               : a.database == b.database && a.root_page == b.root_page;
}

bool program_has_access(const Program *program, Storage storage, Access access, int field) {
    for (size_t i = 0; i < program->count; i++) {
        const Instruction *instruction = &program->instructions[i];
        if (instruction->access == access && storage_equals(instruction->storage, storage) &&
            (field < 0 || instruction->p2 == field)) {
            return true;
        }
    }
    return false;
}

size_t program_count_opcodes(const Program *program, const char *opcode) {
    size_t count = 0;
    for (size_t i = 0; i < program->count; i++) {
        count += has_opcode(&program->instructions[i], opcode);
    }
    return count;
}

/* The lowest address that control can reach directly from an instruction; or SIZE_MAX if it does
 * not jump back. The last Goto, to address 1, ends the program's preamble. */
static size_t get_jump_target(const Program *program, const Instruction *jump) {
    const char *caller = has_opcode(jump, "Yield")    ? "InitCoroutine"
                         : has_opcode(jump, "Return") ? "Gosub"
                                                      : nullptr;
    for (const Instruction *start = program->instructions; caller && start < jump; start++) {
        if (start->p1 == jump->p1 && has_opcode(start, caller)) {
            return (size_t)start->address;
        }
    }
    bool is_jump = has_opcode(jump, "*Next") || has_opcode(jump, "Prev") || has_opcode(jump, "Go*");
    return is_jump && jump->p2 > 1 ? (size_t)jump->p2 : SIZE_MAX;
}

/* Finds the lowest address that can run after the first write, and looks for a call from there on.
 */
bool program_may_call_after_write(const Program *program) {
    const Instruction *instructions = program->instructions;
    size_t main_count = 1, start = 0;
    while (main_count < program->count && instructions[main_count].address > 0) {
        main_count++;
    }
    while (start < main_count && instructions[start].access < ACCESS_INSERT &&
           !has_opcode(&instructions[start], "Program")) {
        start++;
    }
    for (size_t i = main_count; i-- > start;) {
        start = size_min(start, get_jump_target(program, &instructions[i]));
    }
    for (size_t i = start; i < program->count; i++) {
        if (has_opcode(&instructions[i], "VFilter") ||
            sqlite3_strglob("moments_sql(*", instructions[i].p4) == 0) {
            return true;
        }
    }
    return false;
}
