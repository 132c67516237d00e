/*
 * The return addresses met so far, each with its unwind rule and its frame id. They serve all threads without
 * a lock. This is only a cache: an address that is learned twice gets two ids, which the reader merges. Sites
 * never change, and are stored in the order in which they were learned. So the next site is often that of the
 * caller, which saves a walk a lookup and a cache miss.
 */
#pragma once

#include "preload/format/events.h"
#include "preload/unwind/modules.h"
#include "preload/unwind/rule.h"

typedef struct {
    _Atomic uintptr_t return_address; /* stored last */
    LoadedModule *module;             /* the site holds while this is loaded */
    int32_t cfa_offset;
    int32_t ra_offset;
    int32_t fp_offset;
    uint32_t flags : 10;
    uint32_t frame : 22;
} Site;

_Static_assert(RAW_MAX_FRAMES <= 1 << 22, "a frame id does not fit in a site");

enum { SITE_SEGMENT_SIZE = 1 << 14 };

/* A slot holds a frame id, and above it some bits of the address's hash; 0 is free. */
typedef struct {
    size_t mask;
    _Atomic size_t used_count;
    _Atomic uint32_t slots[];
} SiteIndex;

typedef struct {
    SiteIndex *_Atomic index;
    atomic_bool is_full; /* some address got no frame id, so stacks would be wrong from here on */
    Site *_Atomic segments[RAW_MAX_FRAMES / SITE_SEGMENT_SIZE]; /* each ends with a site that stays empty */
} Sites;

extern INTERNAL Sites sites;

bool sites_start(void);
void sites_after_fork(void);

/* Outside every module, the result has RAW_FRAME_UNKNOWN and RULE_STOP. It may be `spare`. */
const Site *sites_learn(uintptr_t return_address, Site *spare);

static inline uint64_t sites_hash(uintptr_t return_address)
{
    return return_address * GOLDEN_FACTOR >> 32;
}

static inline const Site *sites_at(uint32_t slot)
{
    uint32_t frame = slot % RAW_MAX_FRAMES;
    return &atomic_load_explicit(&sites.segments[frame / SITE_SEGMENT_SIZE],
                                 memory_order_relaxed)[frame % SITE_SEGMENT_SIZE];
}

static inline bool site_holds(const Site *site, uintptr_t return_address)
{
    return atomic_load_explicit(&site->return_address, memory_order_acquire) == return_address &&
           LIKELY(site->module->is_loaded);
}

static inline const Site *sites_find(uintptr_t return_address, Site *spare)
{
    const SiteIndex *index = atomic_load_explicit(&sites.index, memory_order_acquire);
    uint64_t hash = sites_hash(return_address);
    for (size_t at = hash;; at++) {
        uint32_t slot = atomic_load_explicit(&index->slots[at & index->mask], memory_order_acquire);
        if (UNLIKELY(!slot))
            return sites_learn(return_address, spare);
        if (LIKELY((slot ^ hash) < RAW_MAX_FRAMES && site_holds(sites_at(slot), return_address)))
            return sites_at(slot);
    }
}
