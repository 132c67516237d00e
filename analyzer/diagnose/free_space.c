/* The ways to give back empty pages, and the gaps that aligned blocks leave. */
#include "analyzer/diagnose/free_space.h"

#include "analyzer/diagnose/advice.h"

static const Setting dirty_decay = {.key = "dirty_decay_ms", .value = "0"};
static const Setting purge_delay = {"MIMALLOC_PURGE_DELAY", .value = "0"};
static const Setting decommit_delay = {"MIMALLOC_DECOMMIT_DELAY", .value = "0"};
static const Setting aggressive_decommit = {"TCMALLOC_AGGRESSIVE_DECOMMIT", .value = "true"};

AllocatorSetup free_space_setup(const Evidence *evidence, RowId row)
{
    const PageCensus *census = evidence->measured->census;
    return setup_of(profile_lead(evidence->profile), row == ROW_NONE
                                                         ? allocator_find(census->stated.allocator)
                                                         : page_census_line(census, row).allocator);
}

/* mi_collect is not offered: it serves only the thread that calls it, and in 2.0 leaves much even there. */
static char *advise_mimalloc(const AllocatorSetup *setup)
{
    if (!setup_is_at_least(setup, "2.0"))
        return setup_has(setup, &purge_delay) || setup_has(setup, &decommit_delay)
                   ? NULL
                   : setup_advise(setup, (const Setting *[]){&purge_delay, &decommit_delay, NULL});
    return setup_advise(
        setup, (const Setting *[]){setup_is_at_least(setup, "2.1.2") ? &purge_delay : &decommit_delay, NULL});
}

char *free_space_release_advice(const AllocatorSetup *setup, const Row *row)
{
    if (setup->allocator == ALLOCATOR_GLIBC)
        return g_strdup_printf("call %smalloc_trim(0) after the frees",
                               advice_in_language(row, "", "", "libc::"));
    if (setup->allocator == ALLOCATOR_JEMALLOC)
        return setup_advise(setup, (const Setting *[]){&dirty_decay, NULL});
    if (setup->allocator == ALLOCATOR_TCMALLOC)
        return setup_advise(setup, (const Setting *[]){&aggressive_decommit, NULL});
    return setup->allocator == ALLOCATOR_MIMALLOC ? advise_mimalloc(setup) : NULL;
}

#define FUTILE_POOL "a pool, which would be thinned out just the same"

const char *free_space_futile(const Evidence *evidence, const Allocator *allocator, bool is_thinned)
{
    /* Where many pages are empty as well, giving those back does help. */
    if (evidence_is_notable(evidence, evidence->measured->parts[PART_RELEASABLE]))
        return is_thinned ? FUTILE_POOL "." : NULL;
    if (allocator == ALLOCATOR_GLIBC)
        return is_thinned ? FUTILE_POOL ", or malloc_trim alone."
                          : "malloc_trim alone, since these pages are in use.";
    return is_thinned ? FUTILE_POOL ", or purging alone." : "purging alone, since these pages are in use.";
}

uint64_t free_space_alignment_bytes(const Row *row)
{
    return row && row->details.aligned_calls > row->self.calls / 2 ? row->details.alignment_bytes : 0;
}

bool free_space_is_from_alignment(const Evidence *evidence, RowId row, uint64_t gap_bytes)
{
    const Row *line = evidence_row(evidence, row);
    /* Up to the alignment of every block, glibc makes a plain call of it. */
    if (free_space_alignment_bytes(line) <= _Alignof(max_align_t))
        return false;
    uint64_t gap_count = gap_bytes / MAX(line->self.bytes / line->self.calls, 1);
    return line->self.max_live_bytes < gap_bytes / UNREUSED_FACTOR &&
           evidence->measured->live_blocks >= gap_count / 2;
}

char *free_space_alignment_reason(const Row *row)
{
    return g_strdup_printf(
        "they are aligned to %s, and glibc cannot fit the next into the gap that one leaves",
        label_bytes(row->details.alignment_bytes).text);
}

char *free_space_alignment_advice(const char *blocks)
{
    return g_strdup_printf("reuse %s, or take them unaligned and a little larger, and align them by hand",
                           blocks);
}
