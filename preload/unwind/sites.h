/*
 * The return addresses met so far, each with its unwind rule and its frame id. One table serves all threads
 * without a lock. It is only a cache: an address that is learned twice gets two ids, which the reader merges.
 */
#pragma once

#include "preload/unwind/modules.h"
#include "preload/unwind/rule.h"

typedef struct {
    _Atomic uintptr_t return_address; /* 0 while the entry is free */
    LoadedModule *_Atomic module;     /* stored last; the entry holds while this is loaded */
    int32_t cfa_offset;
    int32_t ra_offset;
    int32_t fp_offset;
    uint32_t flags : 8;
    uint32_t frame : 24;
} Site;

typedef struct {
    size_t mask;
    _Atomic size_t used_count;
    _Alignas(64) Site entries[];
} SiteTable;

extern INTERNAL SiteTable *_Atomic site_table;

bool sites_start(void);
void sites_after_fork(void);

/* Outside every module, the result has RAW_FRAME_UNKNOWN and RULE_STOP. It may lie in `spare`. */
const Site *sites_learn(uintptr_t return_address, Site *spare);

static inline size_t sites_hash(uintptr_t return_address)
{
    return return_address * 0x9e3779b97f4a7c15U >> 40;
}

static inline const Site *sites_find(uintptr_t return_address, Site *spare)
{
    const SiteTable *table = atomic_load_explicit(&site_table, memory_order_acquire);
    for (size_t at = sites_hash(return_address);; at++) {
        const Site *site = &table->entries[at & table->mask];
        uintptr_t key = atomic_load_explicit(&site->return_address, memory_order_acquire);
        if (LIKELY(key == return_address)) {
            const LoadedModule *module = atomic_load_explicit(&site->module, memory_order_acquire);
            if (LIKELY(module && module->is_loaded))
                return site;
            break;
        }
        if (!key)
            break;
    }
    return sites_learn(return_address, spare);
}
