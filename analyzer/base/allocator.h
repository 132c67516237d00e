/* The one table of what the analyzer knows about each allocator. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A way to run an allocator that `heapprof replay` tries. */
typedef struct {
    const char *name;     /* the allocator's, or that and a dash and a word; NULL ends a list */
    const char *settings; /* NAME=VALUE words */
    bool needs_threads;   /* it makes no difference to a program of one thread */
    bool trims;           /* malloc_trim is called now and then */
} AllocatorPreset;

typedef struct {
    const char *name; /* as the recorder writes it */

    /* How it lays out blocks. */
    uint32_t header_bytes;        /* before each block */
    uint32_t least_bytes;         /* that a block takes, header included */
    uint32_t class_bits;          /* each doubling of size has 2^this size classes; 0 for steps of 16 bytes */
    uint64_t least_mapped_bytes;  /* from this size on, a block may get a mapping of its own; 0 if unknown */
    uint64_t always_mapped_bytes; /* and from this size on it always does */
    uint64_t slab_step_bytes;     /* slabs start at multiples of this, and of a page */
    /* The least that it gives back of the space for blocks of one size, or 0 for pages; may be NULL. */
    uint64_t (*slab_bytes)(uint64_t footprint_bytes, uint64_t page_bytes);

    /* How to recognise it: as a library by the start of its name, and inside another module by the rest. */
    const char *library_prefix;
    const char *functions[8];
    const char *name_pattern; /* a regular expression for all its functions that are not named as libc's */
    const char *slow_path_pattern; /* and one for those that an inlined entry point calls; may be NULL */
    const char *bundler; /* a module with this function has a private copy, for a heap that is judged apart */
    const char
        *message[2]; /* text that outlives strip; in halves, or heapprof itself would seem to hold it */

    /* How to run a program with it. */
    const char *libraries; /* the names to try in LD_PRELOAD, between spaces */
    const char *package;
    const char *variable_prefixes[3];
    AllocatorPreset presets[5]; /* the first has no settings */
} Allocator;

/* glibc's comes first. An entry with no name ends the list, and stands for any other allocator. */
extern const Allocator allocators[];

/* With that one, and after it the one of blocks that are reported through heapprof.h. */
enum { ALLOCATOR_COUNT = 6 };

#define ALLOCATOR_GLIBC (&allocators[0])
#define ALLOCATOR_JEMALLOC (&allocators[1])
#define ALLOCATOR_MIMALLOC (&allocators[2])
#define ALLOCATOR_TCMALLOC (&allocators[3])
#define ALLOCATOR_REPORTED (&allocators[5])

/* The largest blocks that glibc's fast bins and its threads' caches take. */
enum { GLIBC_FAST_BYTES = 120, GLIBC_CACHED_BYTES = 1032 };

/* A regular expression for the functions of the C and C++ libraries that an allocator may replace. */
extern const char allocator_standard_pattern[];

/* Never NULL. */
const Allocator *allocator_find(const char *name);

/* The bytes that it sets aside for a block. For all but glibc this is close, not exact. */
static inline uint64_t allocator_footprint_bytes(const Allocator *allocator, uint64_t size_bytes)
{
    uint64_t bytes = size_bytes + allocator->header_bytes;
    if (allocator == ALLOCATOR_REPORTED)
        return bytes;
    if (bytes <= allocator->least_bytes)
        return allocator->least_bytes;
    uint64_t step = 16;
    if (allocator->class_bits && bytes > (uint64_t)16 << allocator->class_bits)
        step = (uint64_t)1 << (63 - (unsigned)__builtin_clzll(bytes - 1) - allocator->class_bits);
    return (bytes + step - 1) & ~(step - 1);
}

/* The size of the slab that holds such a block, and that is given back only as a whole; 0 for none. */
static inline uint64_t allocator_slab_bytes(const Allocator *allocator, uint64_t size_bytes,
                                            uint64_t page_bytes)
{
    return allocator->slab_bytes
               ? allocator->slab_bytes(allocator_footprint_bytes(allocator, size_bytes), page_bytes)
               : 0;
}

/* Whether a block of at least `least_bytes` lies at the start of a mapping, just after its header. */
static inline bool allocator_has_mapped(uint64_t least_bytes, uint64_t address, uint64_t size_bytes,
                                        uint64_t page_bytes)
{
    return least_bytes && size_bytes >= least_bytes && (address & (page_bytes - 1)) == 16;
}
