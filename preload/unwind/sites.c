/* The return addresses met so far. */
#include "preload/unwind/sites.h"

#include "preload/sys/pages.h"

enum { FIRST_INDEX_SIZE = 2048, SEGMENT_BYTES = (SITE_SEGMENT_SIZE + 1) * sizeof(Site) };

Sites sites;

static _Atomic uint32_t last_frame = RAW_FRAME_UNKNOWN;
static atomic_bool is_growing;

static SiteIndex *index_new(size_t size)
{
    SiteIndex *index = pages_map(sizeof *index + size * sizeof *index->slots);
    if (index)
        index->mask = size - 1;
    return index;
}

/* It fails without a first segment of sites, because every frame would then be unknown. */
bool sites_start(void)
{
    if (!sites.index)
        sites.index = index_new(FIRST_INDEX_SIZE);
    if (!sites.segments[0])
        sites.segments[0] = pages_map(SEGMENT_BYTES);
    return sites.index && sites.segments[0];
}

void sites_after_fork(void)
{
    is_growing = false;
}

/* Takes a free slot, or that of the same address in a module that has gone. */
static void index_put(SiteIndex *index, const Site *site)
{
    uint64_t hash = sites_hash(site->return_address);
    uint32_t wanted = (uint32_t)(hash - hash % RAW_MAX_FRAMES) | site->frame;
    for (size_t at = hash;; at++) {
        _Atomic uint32_t *place = &index->slots[at & index->mask];
        uint32_t slot = *place;
        /* A quarter stays free, so that every search ends. */
        if (!slot && atomic_fetch_add(&index->used_count, 1) >= index->mask / 4 * 3)
            return;
        bool is_open = !slot || ((slot ^ hash) < RAW_MAX_FRAMES &&
                                 sites_at(slot)->return_address == site->return_address);
        if (is_open && atomic_compare_exchange_strong(place, &slot, wanted))
            return;
    }
}

/* Other threads may still be reading the old index, so it stays; all old ones are smaller than the new. */
static void grow_if_crowded(void)
{
    SiteIndex *old = sites.index;
    if (old->used_count < old->mask / 8 * 5 || old->mask + 1 >= RAW_MAX_FRAMES ||
        atomic_exchange(&is_growing, true))
        return;
    SiteIndex *grown = sites.index == old ? index_new((old->mask + 1) * 2) : NULL;
    for (uint32_t frame = RAW_FRAME_UNKNOWN + 1; grown && frame <= last_frame && frame < RAW_MAX_FRAMES;
         frame++) {
        const Site *site = sites.segments[frame / SITE_SEGMENT_SIZE] ? sites_at(frame) : NULL;
        if (site && site->return_address && site->module->is_loaded)
            index_put(grown, site);
    }
    if (grown)
        sites.index = grown;
    is_growing = false;
}

/* Returns a site with only its frame id filled in, or NULL if there is no room. */
static Site *site_new(void)
{
    uint32_t frame = last_frame < RAW_MAX_FRAMES ? atomic_fetch_add(&last_frame, 1) + 1 : RAW_MAX_FRAMES;
    if (frame >= RAW_MAX_FRAMES)
        return NULL;
    Site *_Atomic *segment = &sites.segments[frame / SITE_SEGMENT_SIZE];
    Site *none = NULL;
    Site *fresh = *segment ? NULL : pages_map(SEGMENT_BYTES);
    if (fresh && !atomic_compare_exchange_strong(segment, &none, fresh))
        pages_unmap(fresh, SEGMENT_BYTES);
    Site *site = *segment ? &(*segment)[frame % SITE_SEGMENT_SIZE] : NULL;
    if (site)
        site->frame = frame;
    return site;
}

const Site *sites_learn(uintptr_t return_address, Site *spare)
{
    LoadedModule *module = modules_find(return_address - 1);
    Rule rule = module ? rule_read(module->eh_frame_header, return_address - 1) : (Rule){.flags = RULE_STOP};
    Site *kept = module ? site_new() : NULL;
    Site *site = kept ? kept : spare;
    if (module && !kept)
        sites.is_full = true;
    spare->frame = RAW_FRAME_UNKNOWN;
    site->module = module;
    site->cfa_offset = rule.cfa_offset;
    site->ra_offset = rule.ra_offset;
    site->fp_offset = rule.fp_offset;
    site->flags = rule.flags;
    site->return_address = return_address;
    if (kept) {
        grow_if_crowded();
        index_put(sites.index, kept);
    }
    return site;
}
