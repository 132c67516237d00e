/* Finds the call frame instructions that cover an address, in a loaded module's .eh_frame. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const uint8_t *at;
    const uint8_t *end;
} Bytes;

typedef struct {
    Bytes initial_instructions;
    Bytes instructions;
    uintptr_t start_address;
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t return_register;
    bool is_signal;
} FrameDescription;

bool eh_frame_find(const void *eh_frame_header, uintptr_t runtime_address, FrameDescription *found);

/* Each reads 0 once the bytes have run out. */
uint64_t bytes_read_fixed(Bytes *bytes, unsigned size);
uint64_t bytes_read_unsigned(Bytes *bytes);
int64_t bytes_read_signed(Bytes *bytes);

/* Reads a length and returns that many bytes. */
Bytes bytes_read_block(Bytes *bytes);
