/* The checksums of the header and of chunks: the low half of XXH3. */
#pragma once

#include "preload/format/layout.h"

#include <stddef.h>

#define XXH_INLINE_ALL
#define XXH_NO_STDLIB
#include <xxhash.h>

static inline uint32_t log_header_checksum(const LogHeader *header)
{
    return (uint32_t)XXH3_64bits(header, offsetof(LogHeader, checksum));
}

static inline uint32_t chunk_checksum(const ChunkHeader *header, const void *payload)
{
    size_t covered = sizeof *header - offsetof(ChunkHeader, payload_bytes);
    uint64_t of_header = XXH3_64bits((const char *)header + offsetof(ChunkHeader, payload_bytes), covered);
    return (uint32_t)(of_header ^ XXH3_64bits(payload, header->payload_bytes));
}
