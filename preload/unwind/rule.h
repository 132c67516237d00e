/* How to get from one frame to its caller's: the part of the call frame information that a walk needs. */
#pragma once

#include <stdint.h>

enum {
    RULE_STOP = 1,          /* the outermost frame, or one that we cannot step through */
    RULE_FROM_FP = 2,       /* the base register is the frame pointer, not the stack pointer */
    RULE_SAVES_FP = 4,      /* the caller's frame pointer is in memory */
    RULE_LOSES_FP = 8,      /* the caller's frame pointer is somewhere that we do not follow */
    RULE_INDIRECT = 16,     /* the frame address is loaded from base + cfa_offset */
    RULE_RA_FROM_BASE = 32, /* ra_offset counts from the base register, not the frame address */
    RULE_FP_FROM_BASE = 64,
    RULE_SIGNAL = 128,  /* the caller was interrupted, so its address is no return address */
    RULE_FROM_BX = 256, /* the base register is rbx, or x19 on aarch64, as in a TLS descriptor's function */
};

/* The frame address (CFA), which is the caller's stack pointer, is base + cfa_offset. */
typedef struct {
    int32_t cfa_offset;
    int32_t ra_offset;
    int32_t fp_offset;
    uint32_t flags;
} Rule;

/* The rule at an instruction, from a module's .eh_frame_hdr. Takes no lock and under 1 KiB of stack. */
Rule rule_read(const void *eh_frame_header, uintptr_t runtime_address);

typedef enum { BX_UNCHANGED, BX_SAVED, BX_LOST } BxState;

/* What a frame has done with its caller's rbx. If it is saved, it lies at *offset from the frame address. */
BxState rule_read_bx(const void *eh_frame_header, uintptr_t runtime_address, int32_t *offset);
