/* The return addresses met so far. */
#include "preload/unwind/sites.h"

#include "preload/format/events.h"
#include "preload/sys/pages.h"

enum { FIRST_SIZE = 512, MAX_SIZE = 1 << 20 };

SiteTable *_Atomic site_table;

static _Atomic uint32_t last_frame = RAW_FRAME_UNKNOWN;
static atomic_bool is_growing;

static SiteTable *table_new(size_t size)
{
    SiteTable *table = pages_map(sizeof *table + size * sizeof(Site));
    if (table)
        table->mask = size - 1;
    return table;
}

bool sites_start(void)
{
    if (!site_table)
        site_table = table_new(FIRST_SIZE);
    return site_table != NULL;
}

void sites_after_fork(void)
{
    is_growing = false;
}

/* Returns an entry that this thread alone may fill, or NULL if there is no room or no need. */
static Site *table_claim(SiteTable *table, uintptr_t return_address)
{
    for (size_t at = sites_hash(return_address);; at++) {
        Site *site = &table->entries[at & table->mask];
        uintptr_t key = site->return_address;
        if (!key) {
            /* A quarter stays free, so that every search ends. */
            if (atomic_fetch_add(&table->used_count, 1) >= table->mask / 4 * 3)
                return NULL;
            if (atomic_compare_exchange_strong(&site->return_address, &key, return_address))
                return site;
        }
        if (key == return_address) {
            LoadedModule *old = site->module;
            bool is_stale = old && !old->is_loaded;
            return is_stale && atomic_compare_exchange_strong(&site->module, &old, NULL) ? site : NULL;
        }
    }
}

static void table_put(SiteTable *table, const Site *known, LoadedModule *module)
{
    Site *site = table_claim(table, known->return_address);
    if (!site)
        return;
    site->cfa_offset = known->cfa_offset;
    site->ra_offset = known->ra_offset;
    site->fp_offset = known->fp_offset;
    site->flags = known->flags;
    site->frame = known->frame;
    site->module = module;
}

/* Other threads may still be reading the old table, so it stays; all the old ones are smaller than the new.
 */
static void grow_if_crowded(void)
{
    SiteTable *old = site_table;
    if (old->used_count < old->mask / 2 || old->mask + 1 >= MAX_SIZE || atomic_exchange(&is_growing, true))
        return;
    SiteTable *grown = site_table == old ? table_new((old->mask + 1) * 2) : NULL;
    for (size_t i = 0; grown && i <= old->mask; i++) {
        LoadedModule *module = old->entries[i].module;
        if (module && module->is_loaded)
            table_put(grown, &old->entries[i], module);
    }
    if (grown)
        site_table = grown;
    is_growing = false;
}

const Site *sites_learn(uintptr_t return_address, Site *spare)
{
    LoadedModule *module = modules_find(return_address - 1);
    Rule rule = module ? rule_read(module->eh_frame_header, return_address - 1) : (Rule){.flags = RULE_STOP};
    uint32_t frame =
        module && last_frame < RAW_MAX_FRAMES ? atomic_fetch_add(&last_frame, 1) + 1 : RAW_MAX_FRAMES;
    spare->return_address = return_address;
    spare->module = module;
    spare->cfa_offset = rule.cfa_offset;
    spare->ra_offset = rule.ra_offset;
    spare->fp_offset = rule.fp_offset;
    spare->flags = rule.flags;
    spare->frame = frame < RAW_MAX_FRAMES ? frame : RAW_FRAME_UNKNOWN;
    if (module) {
        grow_if_crowded();
        table_put(site_table, spare, module);
    }
    return spare;
}
