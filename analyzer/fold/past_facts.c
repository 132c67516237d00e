/* Between two waypoints, a later fact replaces an earlier one that is like it. */
#include "analyzer/fold/past_facts.h"

#include "analyzer/base/hash.h"
#include "analyzer/rss/address_space.h"

enum { MOST_PHASES_BETWEEN_WAYPOINTS = 64 };

/* The numbers of a FACT_MAPPING, and those of the facts that are sums. */
enum { ADDRESS, SIZE, DETAIL, KIND, IS_ALLOCATORS };
enum { CALLS, BYTES, FAILURE_KIND };

void past_facts_add(GArray *facts, const Batch *batch, GStringChunk *strings)
{
    const Mapping *mapping = &batch->mapping;
    const Failure *failure = &batch->failure;
    PastFact fact;
    if (batch->kind == BATCH_MAPPING && mapping->kind != MAPPING_ADVISE)
        fact = (PastFact){FACT_MAPPING, .stack = mapping->stack,
                          .numbers = {mapping->address, mapping->size_bytes, mapping->detail, mapping->kind,
                                      mapping->is_allocators}};
    else if (batch->kind == BATCH_GONE_MAPPINGS)
        fact = (PastFact){FACT_GONE_MAPPINGS, .stack = batch->stack,
                          .numbers = {batch->gone.calls, batch->gone.bytes}};
    else if (batch->kind == BATCH_FAILURE)
        fact = (PastFact){FACT_FAILURE, .stack = failure->stack,
                          .numbers = {failure->calls, failure->size_bytes, failure->kind}};
    else if (batch->kind == BATCH_PHASE)
        fact = (PastFact){FACT_PHASE, .text = g_string_chunk_insert_const(strings, batch->text)};
    else if (batch->kind == BATCH_LINKED_CALLER)
        fact = (PastFact){FACT_LINKED_CALLER, .stack = batch->stack,
                          .text = g_string_chunk_insert_const(strings, batch->text)};
    else
        return;
    fact.thread = MIN(batch->thread, PAST_LAST_THREAD);
    fact.time_ns = batch->time_ns;
    g_array_append_val(facts, fact);
}

static Mapping mapping_of(const PastFact *fact)
{
    const uint64_t *numbers = fact->numbers;
    return (Mapping){(MappingKind)numbers[KIND],
                     numbers[IS_ALLOCATORS],
                     numbers[ADDRESS],
                     numbers[SIZE],
                     numbers[DETAIL],
                     fact->stack};
}

/* Facts of a kind are alike if this is equal. */
static uint64_t likeness(const PastFact *fact)
{
    if (fact->kind == FACT_MAPPING)
        return fact->numbers[ADDRESS];
    return fact->kind == FACT_PHASE ? GPOINTER_TO_SIZE(fact->text) : fact->stack;
}

static guint hash_fact(const void *fact)
{
    return hash_packed_key(GSIZE_TO_POINTER(likeness(fact)));
}

static gboolean are_alike(const void *one, const void *other)
{
    return ((const PastFact *)one)->kind == ((const PastFact *)other)->kind &&
           likeness(one) == likeness(other);
}

typedef struct {
    GHashTable *later; /* the facts that stay, by their likeness */
    guint phase_count;
} Stretch;

/* Takes facts from the last to the first. Returns whether this one stays; a mapping may become a sum. */
static bool absorb(Stretch *stretch, PastFact *fact)
{
    PastFact *later = g_hash_table_lookup(stretch->later, fact);
    if (fact->kind == FACT_MAPPING && later && later->numbers[SIZE] >= fact->numbers[SIZE]) {
        Mapping mapping = mapping_of(fact);
        if (!mapping_has_line(&mapping))
            return false;
        *fact = (PastFact){FACT_GONE_MAPPINGS,      fact->thread, fact->time_ns, fact->stack,
                           {1, mapping.size_bytes}, NULL};
        later = g_hash_table_lookup(stretch->later, fact);
    }
    if (fact->kind == FACT_PHASE && !later && ++stretch->phase_count > MOST_PHASES_BETWEEN_WAYPOINTS)
        return false;
    if (!later || fact->kind == FACT_MAPPING || fact->kind == FACT_LINKED_CALLER) {
        g_hash_table_add(stretch->later, fact);
        return true;
    }
    later->numbers[CALLS] += fact->numbers[CALLS];
    later->numbers[BYTES] = fact->kind == FACT_FAILURE ? MAX(later->numbers[BYTES], fact->numbers[BYTES])
                                                       : later->numbers[BYTES] + fact->numbers[BYTES];
    return false;
}

static void mark_replaced(GArray *facts, const GArray *waypoints, bool *is_kept)
{
    g_autoptr(GHashTable) later = g_hash_table_new(hash_fact, are_alike);
    Stretch stretch = {later, 0};
    guint next = waypoints->len;
    for (guint i = facts->len; i-- > 0;) {
        PastFact *fact = &g_array_index(facts, PastFact, i);
        for (; next && g_array_index(waypoints, Waypoint, next - 1).time_ns > fact->time_ns; next--) {
            g_hash_table_remove_all(later);
            stretch.phase_count = 0;
        }
        is_kept[i] = absorb(&stretch, fact);
    }
}

/* An unmapping of nothing, or a caller that is known already. */
static bool is_news(const PastFact *fact, AddressSpace *space, GHashTable *callers)
{
    if (fact->kind == FACT_LINKED_CALLER)
        return g_hash_table_add(callers, GUINT_TO_POINTER(fact->stack));
    if (fact->kind != FACT_MAPPING)
        return true;
    Mapping mapping = mapping_of(fact);
    bool hits = address_space_next(space, mapping.address).start < mapping.address + mapping.size_bytes;
    /* A thread's stack would vanish whole at the first overlap, and with it the knowledge of the rest. */
    mapping.kind = mapping.kind == MAPPING_UNMAP ? MAPPING_UNMAP : MAPPING_MAP;
    address_space_apply(space, &mapping, ROW_NONE, 0);
    return hits || mapping.kind != MAPPING_UNMAP;
}

void past_facts_thin(GArray *facts, const GArray *waypoints, uint64_t page_bytes, bool has_older_heap)
{
    g_autofree bool *is_kept = g_new(bool, facts->len + 1);
    mark_replaced(facts, waypoints, is_kept);
    g_autoptr(GHashTable) callers = g_hash_table_new(NULL, NULL);
    AddressSpace *space = address_space_new(page_bytes, NULL);
    if (has_older_heap)
        address_space_apply(space, &(Mapping){MAPPING_MAP, .size_bytes = RAW_VALUE_MASK}, ROW_NONE, 0);
    guint count = 0;
    for (guint i = 0; i < facts->len; i++)
        if (is_kept[i] && is_news(&g_array_index(facts, PastFact, i), space, callers))
            g_array_index(facts, PastFact, count++) = g_array_index(facts, PastFact, i);
    g_array_set_size(facts, count);
    address_space_free(space);
}
