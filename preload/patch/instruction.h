/* Measures x86-64 instructions, and tells what in each depends on where it lies. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    INSTRUCTION_PLAIN,  /* a copy does the same, once its displacement is corrected */
    INSTRUCTION_JUMP,   /* these three lead to `target` */
    INSTRUCTION_BRANCH, /* on `condition` */
    INSTRUCTION_CALL,
    INSTRUCTION_CALL_BY_SLOT, /* `target` is the word that holds the function's address */
    INSTRUCTION_FIXED,        /* it cannot be moved: a trap, a system call, a rare branch or call */
} InstructionKind;

typedef struct {
    InstructionKind kind;
    uint8_t size_bytes;
    uint8_t displacement_offset; /* of the four bytes that give `target`, for a memory operand; or 0 */
    uint8_t condition;
    bool is_branch;  /* control can go to `target` */
    bool is_padding; /* of the kinds that lie between functions */
    uintptr_t target;
} Instruction;

enum { INSTRUCTION_MAX_BYTES = 15 };

/* Returns false for one that compilers do not emit, or that does not end within `room_bytes`. */
bool instruction_decode(const uint8_t *code, size_t room_bytes, Instruction *instruction);
