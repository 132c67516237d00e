/* What the call instructions of an x86-64 file say. For any other machine, nothing is found. */
#pragma once

#include "analyzer/symbols/elf_file.h"

typedef struct MachineCode MachineCode;

/* Borrows the file. If that is NULL, nothing is found either. */
MachineCode *machine_code_new(const ElfFile *file);
void machine_code_free(MachineCode *code);

/* Where the call whose last byte is at this address goes, if the instruction itself says; else 0. */
uint64_t machine_code_direct_callee(const MachineCode *code, uint64_t file_address);

/* The symbol of another module that the call whose last byte is at this address goes to; or NULL. */
const char *machine_code_imported_callee(MachineCode *code, uint64_t file_address);

/* About how many direct calls there are to the function that starts here; at most 255. */
unsigned machine_code_caller_count(MachineCode *code, uint64_t file_address);

/* The addresses (uint64_t) in .text that seem to call or jump to any of a set of addresses. */
GArray *machine_code_find_callers(const MachineCode *code, GHashTable *targets);
