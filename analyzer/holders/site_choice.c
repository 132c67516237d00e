/* Ranks the sites by their live bytes, and reads from a stack which container made its blocks. */
#include "analyzer/holders/site_choice.h"

#include "analyzer/base/amounts.h"
#include "analyzer/symbols/module_image.h"
#include "analyzer/symbols/own_line.h"
#include "analyzer/symbols/row_index.h"

#include <string.h>

enum {
    LEAST_EXAMINED_BYTES = 32 << 10,
    MOST_EXAMINED_SITES = 2048,
    MOST_DISTINCT_SITES = 1024,
    FIRST_RUST_WITH_KNOWN_LAYOUT = 76,
};

static bool mentions(const Location *location, const char *name, const char *file)
{
    return strstr(location->short_function, name) || (file && location->file && strstr(location->file, file));
}

static ContainerKind container_named_by(const Location *location)
{
    if (mentions(location, "hashbrown::raw", "/hashbrown"))
        return CONTAINER_HASH_MAP;
    if (mentions(location, "VecDeque", "/vec_deque/"))
        return CONTAINER_VEC_DEQUE;
    if (mentions(location, "raw_vec::", "/raw_vec"))
        return CONTAINER_VEC;
    if (mentions(location, "::vector::", NULL) || mentions(location, "_Vector_base", NULL))
        return CONTAINER_VECTOR;
    return mentions(location, "::basic_string::", NULL) ? CONTAINER_STRING : CONTAINER_NONE;
}

/* The innermost container on the way to the own line. A VecDeque gets its buffer as a Vec does. */
static ContainerGuess guess_container(Symbolizer *symbolizer, StackId stack, const Location *own)
{
    ContainerGuess guess = {0};
    for (; stack >= STACK_FIRST; stack = stack_table_stacks(symbolizer_stacks(symbolizer))[stack].parent) {
        size_t count = 0;
        const Location *locations = symbolizer_resolve(
            symbolizer, stack_table_stacks(symbolizer_stacks(symbolizer))[stack].frame, &count);
        for (size_t i = 0; i < count; i++) {
            ContainerKind kind = container_named_by(&locations[i]);
            if (guess.kind == CONTAINER_VEC && kind != CONTAINER_VEC)
                return (ContainerGuess){kind == CONTAINER_VEC_DEQUE ? kind : guess.kind,
                                        guess.has_old_layout};
            if (kind && kind != CONTAINER_VEC)
                return (ContainerGuess){kind == CONTAINER_VEC_DEQUE ? CONTAINER_NONE : kind, false};
            if (kind)
                guess = (ContainerGuess){kind, module_image_rust_version(symbolizer, locations[i].module) <
                                                   FIRST_RUST_WITH_KNOWN_LAYOUT};
            if (&locations[i] == own && own->code_class == CODE_OWN && !kind)
                return guess;
        }
    }
    return guess;
}

static int compare_live_bytes(const void *first, const void *second, void *live_bytes)
{
    return COMPARE(((const uint64_t *)live_bytes)[*(const uint32_t *)second],
                   ((const uint64_t *)live_bytes)[*(const uint32_t *)first]);
}

/* The sites that hold so much, the largest first. */
static GArray *rank_sites(const SiteChoice *choice, uint64_t least_bytes)
{
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t site = 0; site < choice->count; site++)
        if (choice->live_bytes[site] >= least_bytes)
            g_array_append_val(sites, site);
    g_array_sort_with_data(sites, compare_live_bytes, choice->live_bytes);
    return sites;
}

void site_choice_extend(SiteChoice *choice, BlockIndex *index, uint32_t first)
{
    g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(StackId));
    for (uint32_t block = first; block < index->count; block++) {
        StackId stack = index->blocks[block].site;
        if (!id_map_get(&choice->site_of_stack, stack))
            id_map_set(&choice->site_of_stack, stack, g_array_append_val(stacks, stack)->len);
    }
    g_array_sort(stacks, uint32_compare);
    choice->stacks = g_renew(StackId, choice->stacks, choice->count + stacks->len);
    choice->wastes = g_renew(SiteWaste, choice->wastes, choice->count + stacks->len);
    choice->live_bytes = g_renew(uint64_t, choice->live_bytes, choice->count + stacks->len);
    for (guint i = 0; i < stacks->len; i++) {
        uint32_t site = choice->count++;
        choice->stacks[site] = g_array_index(stacks, StackId, i);
        choice->wastes[site] = (SiteWaste){0};
        choice->live_bytes[site] = 0;
        id_map_set(&choice->site_of_stack, choice->stacks[site], site + 1);
    }
    uint64_t total_bytes = 0;
    for (uint32_t block = first; block < index->count; block++) {
        uint32_t site = id_map_get(&choice->site_of_stack, index->blocks[block].site) - 1;
        uint64_t bytes = block_index_own_bytes(index, block);
        index->blocks[block].site = site;
        choice->live_bytes[site] += bytes;
        total_bytes += bytes;
    }
    choice->total_bytes += total_bytes;
}

SiteChoice site_choice_make(Symbolizer *symbolizer, BlockIndex *index)
{
    SiteChoice choice = {0};
    site_choice_extend(&choice, index, 0);
    const StackId *stacks = choice.stacks;
    g_autoptr(GArray) sites = rank_sites(&choice, LEAST_EXAMINED_BYTES);
    RowIndex lines = row_index_make(GROUP_LINE);
    for (guint i = 0; i < MIN(sites->len, MOST_EXAMINED_SITES); i++) {
        uint32_t site = g_array_index(sites, uint32_t, i);
        const Location *own = own_line_find(symbolizer, stacks[site]);
        ContainerGuess guess = guess_container(symbolizer, stacks[site], own);
        /* With the old layout a boxed slice reads as a Vec, but a slice never grows. */
        if (guess.has_old_layout && !own_line_grows_buffer(symbolizer, stacks[site]))
            guess.kind = CONTAINER_NONE;
        choice.wastes[site] = (SiteWaste){guess, .line = row_index_add(&lines, own)};
    }
    row_index_clear(&lines);
    return choice;
}

void site_choice_clear(SiteChoice *choice)
{
    g_free(choice->stacks);
    g_free(choice->wastes);
    g_free(choice->live_bytes);
    id_map_clear(&choice->site_of_stack);
}

uint32_t *site_choice_kin(const SiteChoice *choice, Symbolizer *symbolizer)
{
    uint32_t *kin = g_new(uint32_t, choice->count);
    for (uint32_t site = 0; site < choice->count; site++)
        kin[site] = site;
    g_autoptr(GArray) sites = rank_sites(choice, 1);
    g_autoptr(GArray) first_of_line = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    RowIndex lines = row_index_make(GROUP_LINE);
    for (guint i = MOST_DISTINCT_SITES / 2; sites->len > MOST_DISTINCT_SITES && i < sites->len; i++) {
        uint32_t site = g_array_index(sites, uint32_t, i);
        RowId line = row_index_add(&lines, own_line_find(symbolizer, choice->stacks[site]));
        if (line > first_of_line->len)
            g_array_append_val(first_of_line, site);
        kin[site] = g_array_index(first_of_line, uint32_t, line - 1);
    }
    row_index_clear(&lines);
    return kin;
}
