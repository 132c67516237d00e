/* Integers in seven-bit groups, lowest first, with the top bit set on all bytes but the last. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { VARINT_MAX_BYTES = 10 };

/* Returns the byte after the last one written. */
static inline uint8_t *varint_write(uint8_t *cursor, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *cursor++ = (uint8_t)(value | 0x80);
    *cursor++ = (uint8_t)value;
    return cursor;
}

/*
 * Reads one integer from [*cursor, end) and moves *cursor past it.
 * Returns false, leaving *cursor alone, if the bytes run out or exceed 64 bits.
 */
static inline bool varint_read(const uint8_t **cursor, const uint8_t *end, uint64_t *value)
{
    uint64_t sum = 0;
    const uint8_t *at = *cursor;
    for (unsigned shift = 0; at < end && shift < 64; shift += 7) {
        uint8_t byte = *at++;
        sum |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            if (shift == 63 && byte > 1)
                return false;
            *cursor = at;
            *value = sum;
            return true;
        }
    }
    return false;
}

/* Maps a wrapped difference to a small number when it is near zero on either side. */
static inline uint64_t zigzag_fold(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t zigzag_unfold(uint64_t folded)
{
    return folded >> 1 ^ -(folded & 1);
}
