/* Finds the call frame instructions that cover an address. */
#include "preload/unwind/eh_frame.h"

#include <stddef.h>
#include <string.h>

enum {
    ENCODING_ULEB = 0x01,
    ENCODING_UDATA2 = 0x02,
    ENCODING_UDATA4 = 0x03,
    ENCODING_SLEB = 0x09,
    ENCODING_SDATA2 = 0x0a,
    ENCODING_SDATA4 = 0x0b,
    ENCODING_FORMAT = 0x0f,
    ENCODING_PC_RELATIVE = 0x10,
    ENCODING_DATA_RELATIVE = 0x30,
    ENCODING_BASE = 0x70,
};

uint64_t bytes_read_fixed(Bytes *bytes, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size && bytes->at < bytes->end; i++)
        value |= (uint64_t)*bytes->at++ << 8 * i;
    return value;
}

static uint64_t read_leb(Bytes *bytes, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 7; bytes->at < bytes->end && shift <= 70; shift += 7) {
        uint8_t byte = *bytes->at++;
        value |= (uint64_t)(byte & 0x7f) << (shift - 7);
        if (byte < 0x80)
            return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
    }
    return 0;
}

uint64_t bytes_read_unsigned(Bytes *bytes)
{
    return read_leb(bytes, false);
}

int64_t bytes_read_signed(Bytes *bytes)
{
    return (int64_t)read_leb(bytes, true);
}

Bytes bytes_read_block(Bytes *bytes)
{
    uint64_t length = bytes_read_unsigned(bytes);
    Bytes block = {bytes->at, length < (uint64_t)(bytes->end - bytes->at) ? bytes->at + length : bytes->end};
    bytes->at = block.end;
    return block;
}

static uintptr_t read_encoded(Bytes *bytes, uint8_t encoding)
{
    uintptr_t base = (encoding & ENCODING_BASE) == ENCODING_PC_RELATIVE ? (uintptr_t)bytes->at : 0;
    switch (encoding & ENCODING_FORMAT) {
    case ENCODING_ULEB:
        return base + bytes_read_unsigned(bytes);
    case ENCODING_SLEB:
        return base + (uintptr_t)bytes_read_signed(bytes);
    case ENCODING_UDATA2:
        return base + bytes_read_fixed(bytes, 2);
    case ENCODING_SDATA2:
        return base + (uintptr_t)(int16_t)bytes_read_fixed(bytes, 2);
    case ENCODING_UDATA4:
        return base + bytes_read_fixed(bytes, 4);
    case ENCODING_SDATA4:
        return base + (uintptr_t)(int32_t)bytes_read_fixed(bytes, 4);
    default:
        return base + bytes_read_fixed(bytes, 8);
    }
}

/* An entry's bytes after its length. No linker writes the 64-bit form, so that reads as empty. */
static Bytes entry_at(const uint8_t *entry)
{
    uint32_t length = 0;
    memcpy(&length, entry, sizeof length);
    return (Bytes){entry + 4, entry + 4 + (length == UINT32_MAX ? 0 : length)};
}

/* The description that starts last at or before the address, from the header's sorted table. */
static const uint8_t *search_table(const uint8_t *header, uintptr_t address)
{
    if (header[0] != 1 || header[3] != (ENCODING_DATA_RELATIVE | ENCODING_SDATA4))
        return NULL;
    Bytes fields = {header + 4, header + 24};
    read_encoded(&fields, header[1]);
    size_t count = read_encoded(&fields, header[2]);
    const int32_t *pairs = (const int32_t *)(const void *)fields.at;
    intptr_t wanted = (intptr_t)(address - (uintptr_t)header);
    if (!count || wanted < pairs[0])
        return NULL;
    while (count > 1) {
        size_t half = count / 2;
        pairs += pairs[2 * half] <= wanted ? 2 * half : 0;
        count -= half;
    }
    return header + pairs[1];
}

/* Reads the entry that several descriptions share. */
static bool read_common_entry(Bytes entry, FrameDescription *found, uint8_t *encoding, bool *has_data)
{
    bytes_read_fixed(&entry, 4);
    uint64_t version = bytes_read_fixed(&entry, 1);
    const uint8_t *augmentation = entry.at;
    while (bytes_read_fixed(&entry, 1))
        continue;
    if ((version != 1 && version != 3) || entry.at == entry.end || (*augmentation && *augmentation != 'z'))
        return false;
    found->code_factor = bytes_read_unsigned(&entry);
    found->data_factor = bytes_read_signed(&entry);
    found->return_register = version == 1 ? bytes_read_fixed(&entry, 1) : bytes_read_unsigned(&entry);
    *has_data = *augmentation == 'z';
    Bytes data = *has_data ? bytes_read_block(&entry) : (Bytes){0};
    for (; *augmentation; augmentation++) {
        if (*augmentation == 'R')
            *encoding = (uint8_t)bytes_read_fixed(&data, 1);
        else if (*augmentation == 'L')
            bytes_read_fixed(&data, 1);
        else if (*augmentation == 'P')
            read_encoded(&data, (uint8_t)bytes_read_fixed(&data, 1));
        else if (*augmentation == 'S')
            found->is_signal = true;
    }
    found->initial_instructions = entry;
    return true;
}

bool eh_frame_find(const void *eh_frame_header, uintptr_t runtime_address, FrameDescription *found)
{
    const uint8_t *start = eh_frame_header ? search_table(eh_frame_header, runtime_address) : NULL;
    if (!start)
        return false;
    Bytes entry = entry_at(start);
    uint64_t common_distance = bytes_read_fixed(&entry, 4);
    uint8_t encoding = 0;
    bool has_data = false;
    *found = (FrameDescription){0};
    if (!common_distance ||
        !read_common_entry(entry_at(start + 4 - common_distance), found, &encoding, &has_data))
        return false;
    found->start_address = read_encoded(&entry, encoding);
    uintptr_t size_bytes = read_encoded(&entry, encoding & ENCODING_FORMAT);
    if (has_data)
        bytes_read_block(&entry);
    found->instructions = entry;
    return runtime_address - found->start_address < size_bytes;
}
