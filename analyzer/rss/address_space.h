/* The parts of a process's address space that are not its heap, and the resident pages sorted by them. */
#pragma once

#include "analyzer/log/log_reader.h"
#include "analyzer/rss/fork_tree.h"
#include "analyzer/rss/rss_point.h"

/* Resident pages in a row that serve one purpose. */
typedef struct {
    uint64_t address;
    uint64_t size_bytes;
    RssPart part; /* PART_LIVE stands for the heap, and for whatever else no event explains */
    RegionKind region;
    RowId row;               /* the line that made the mapping or the thread */
    StackId stack;           /* likewise, unless it is inherited */
    bool is_pool;            /* heap that is no allocator's: the program reports the blocks in it */
    bool is_inherited;       /* shared memory that this process did not map */
    uint64_t known_since_ns; /* when its mapping was made; for the heap, the time of the reading */
    float lazy_free_share;   /* these two are of the kernel's mapping in which it lies */
    float locked_share;
} Piece;

typedef struct AddressSpace AddressSpace;

/* Borrows `node`, which may be NULL. */
AddressSpace *address_space_new(uint64_t page_bytes, ForkNode *node);
void address_space_free(AddressSpace *space);

/* `row` is the line of the mapping's stack. */
void address_space_apply(AddressSpace *space, const Mapping *mapping, RowId row, uint64_t time_ns);

/* Takes a BATCH_EVENTS. A private mapping that gets a reported block is heap from then on. */
void address_space_note_reported(AddressSpace *space, const Batch *batch);

/* Replaces `pieces` with the reading's pages, in rising order. */
void address_space_split(AddressSpace *space, const MemoryReading *reading, uint64_t time_ns, GArray *pieces);

/* Sets the shares of the pieces, which may be those of an earlier reading. */
void pieces_mark_states(GArray *pieces, const MemoryReading *reading);

/* Notes that the heap among these pieces is older than the recording, and marks them so. */
void address_space_mark_older(AddressSpace *space, GArray *pieces);

/* Forgets the thread stacks in a range that has turned out to be heap. */
void address_space_drop_stacks(AddressSpace *space, uint64_t start, uint64_t end);

/* Whether the allocator was seen to map that address. glibc never is. */
bool address_space_is_allocators(const AddressSpace *space, uint64_t address);

/* Addresses in a row whose maker the events tell. */
typedef struct {
    uint64_t start;
    uint64_t end;
    RssPart part; /* PART_LIVE for the allocator's */
    StackId stack;
} KnownArea;

/* The first that ends above an address. If there is none, it starts at UINT64_MAX. */
KnownArea address_space_next(const AddressSpace *space, uint64_t address);
