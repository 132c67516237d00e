/* The linked-in allocators that have been found, recorded or not. Any thread may ask about them. */
#pragma once

#include "preload/patch/linked_allocator.h"

enum { LINKED_MAX_HEAPS = ATTACH_MAX_PATCH_SETS };

typedef struct {
    const struct link_map *map; /* of its module; NULL for a free place */
    AddressRange module;
    uint64_t fingerprint;
    LinkedAllocator linked;
    LinkedState state;
    char culprit[64];
    char version[16];
    bool serves_malloc;
    bool is_permanent; /* its module cannot be unloaded */
    void *statistics[STATISTICS_MAX_SYMBOLS];
    AddressRange text;
    DetourSet detours;
    AddressRange mappers[LINKED_MAX_MAPPERS];
    size_t mapper_count;
    uint32_t log_id; /* 0 while it is not recorded */
} LinkedHeap;

/* Only the holder of the loader's lock changes these, or the only thread. */
extern INTERNAL LinkedHeap linked_heaps[LINKED_MAX_HEAPS];
extern INTERNAL size_t linked_heap_count;

/* Whether an address lies in a module that holds one. */
bool linked_heaps_share_module(const void *code);

/* Whether a return address lies in a function through which a recorded one asks for pages. */
bool linked_heaps_have_mapper(uintptr_t return_address);

/* Whether it is an entry point that leads to a hook. */
bool linked_heaps_divert(const void *function);

/* Whether the program's malloc is one's. */
bool linked_heaps_serve_malloc(void);

/* The one that a hook calls as `original`, or NULL for a shared allocator. */
const LinkedHeap *linked_heaps_find(const void *original);
