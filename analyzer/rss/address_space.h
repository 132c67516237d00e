/* The parts of a process's address space that are not its heap, and the resident pages sorted by them. */
#pragma once

#include "analyzer/log/log_reader.h"
#include "analyzer/rss/rss_point.h"

/* Resident pages in a row that serve one purpose. */
typedef struct {
    uint64_t address;
    uint64_t size_bytes;
    RssPart part; /* PART_LIVE stands for the heap, and for whatever else no event explains */
    RegionKind region;
    RowId row; /* the line that made the mapping or the thread */
} Piece;

typedef struct AddressSpace AddressSpace;

AddressSpace *address_space_new(uint64_t page_bytes);
void address_space_free(AddressSpace *space);

/* `row` is the line of the mapping's stack. */
void address_space_apply(AddressSpace *space, const Mapping *mapping, RowId row);

/* Replaces `pieces` with the reading's pages, in rising order. */
void address_space_split(AddressSpace *space, const MemoryReading *reading, GArray *pieces);

/* Notes that the heap among these pieces is older than the recording, and marks them so. */
void address_space_mark_older(AddressSpace *space, GArray *pieces);

/* Forgets the thread stack at an address that has turned out to be heap. */
void address_space_drop_stack(AddressSpace *space, uint64_t address);
