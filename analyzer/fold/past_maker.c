/*
 * Runs a heap of its own in which each track poses as a stack, and as a line. So the heap counts a track's
 * figures as it would in a report, and a track's number is that of its site.
 */
#include "analyzer/fold/past_maker.h"

#include "analyzer/fold/past_facts.h"
#include "analyzer/fold/past_heap.h"
#include "analyzer/fold/waypoints.h"
#include "analyzer/load/allocator_use.h"

/* A program can name a phase, or fail a call, far more often than every track can be visited. */
enum { MOST_MARKED_BATCHES = MOST_WAYPOINTS };

struct PastMaker {
    HeapObserver observer;
    const StackTable *stacks;
    AllocatorUse allocators;
    Heap *heap;
    LastUsers users;
    Past past;
    GStringChunk *strings;
    GByteArray *traits;
    GHashTable *owners;        /* a thread and a tag to their number, from 1 */
    GHashTable *track_of_key;  /* an owner and a stack to their track, plus one */
    IdMap last_track_of_stack; /* plus one */
    GArray *owner_of_track;
    GArray *sums;    /* PastChange: each track's figures at the last waypoint */
    GArray *scratch; /* for the copy of a batch's items */
    LiveSpan span;   /* since then */
    uint64_t time_ns;
    unsigned marked_count;
    bool has_batch;
};

typedef struct {
    uint32_t number;
    uint32_t thread;
    const char *tag;
} Owner;

static Owner find_owner(PastMaker *maker, uint32_t thread, const char *tag)
{
    Owner owner = {0, MIN(thread, PAST_LAST_THREAD),
                   tag ? g_string_chunk_insert_const(maker->strings, tag) : NULL};
    uint64_t key = GPOINTER_TO_SIZE(owner.tag) << 8 | owner.thread;
    owner.number = number_table_get(maker->owners, key);
    if (!owner.number)
        number_table_set(maker->owners, key, owner.number = g_hash_table_size(maker->owners) + 1);
    return owner;
}

static uint32_t find_track_slowly(PastMaker *maker, const Owner *owner, StackId stack, bool is_reported)
{
    uint64_t key = (uint64_t)owner->number << 32 | stack;
    uint32_t number = number_table_get(maker->track_of_key, key);
    if (!number) {
        PastTrack track = {stack, owner->thread, owner->tag, .is_reported = is_reported};
        number = g_array_append_val(maker->past.tracks, track)->len;
        g_array_append_val(maker->owner_of_track, owner->number);
        number_table_set(maker->track_of_key, key, number);
    }
    id_map_set(&maker->last_track_of_stack, stack, number);
    return number - 1;
}

static inline uint32_t find_track(PastMaker *maker, const Owner *owner, StackId stack, bool is_reported)
{
    uint32_t number = id_map_get(&maker->last_track_of_stack, stack);
    return number && g_array_index(maker->owner_of_track, uint32_t, number - 1) == owner->number
               ? number - 1
               : find_track_slowly(maker, owner, stack, is_reported);
}

static StackOrigin find_origin(void *context, StackId track)
{
    const PastMaker *maker = context;
    StackId stack = g_array_index(maker->past.tracks, PastTrack, track).stack;
    return (StackOrigin){track + 1, allocator_use_find(&maker->allocators, maker->stacks, stack), false};
}

static void observe(HeapObserver *observer, const HeapUpdate *update)
{
    PastMaker *maker = (PastMaker *)observer;
    const Batch *batch = update->batch;
    for (size_t i = 0; i < update->change_count; i++)
        if (last_users_want(&maker->users, &update->changes[i]))
            last_users_take(&maker->users, &update->changes[i]);
    if (batch && batch->kind == BATCH_EVENTS) {
        maker->span.low_bytes = MIN(maker->span.low_bytes, update->heap->live_bytes);
        maker->span.high_bytes = MAX(maker->span.high_bytes, update->high_bytes);
    } else if (batch && batch->kind == BATCH_WAYPOINT) {
        maker->span.low_bytes = MIN(maker->span.low_bytes, batch->span.low_bytes);
        maker->span.high_bytes = MAX(maker->span.high_bytes, batch->span.high_bytes);
    }
}

PastMaker *past_maker_new(const LogInfo *log, const StackTable *stacks)
{
    PastMaker *maker = g_new(PastMaker, 1);
    *maker = (PastMaker){
        .observer = {observe, .wants_every_change = log->summary.sample_interval_bytes != 0},
        .stacks = stacks,
        .allocators = allocator_use_make(log),
        .heap = heap_new(),
        .past = {g_array_new(FALSE, TRUE, sizeof(PastThread)), g_array_new(FALSE, FALSE, sizeof(PastTrack)),
                 waypoints_new(), g_array_new(FALSE, FALSE, sizeof(PastFact)),
                 g_array_new(FALSE, FALSE, sizeof(PastBlock)), g_array_new(FALSE, FALSE, sizeof(FreedPlace))},
        .strings = g_string_chunk_new(4096),
        .traits = g_byte_array_new(),
        .owners = g_hash_table_new(hash_packed_key, NULL),
        .track_of_key = g_hash_table_new(hash_packed_key, NULL),
        .owner_of_track = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .sums = g_array_new(FALSE, TRUE, sizeof(PastChange)),
        .scratch = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
    };
    heap_reset(maker->heap, (OriginFinder){find_origin, maker}, log->summary.sample_interval_bytes);
    maker->users = last_users_make(maker->heap, log->summary.page_bytes);
    heap_add_observer(maker->heap, &maker->observer, 0);
    heap_start_counting(maker->heap, 0);
    return maker;
}

void past_maker_free(PastMaker *maker)
{
    GArray *arrays[] = {maker->past.threads,   maker->past.tracks, maker->past.waypoints,
                        maker->past.facts,     maker->past.blocks, maker->past.freed,
                        maker->owner_of_track, maker->sums,        maker->scratch};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    allocator_use_clear(&maker->allocators);
    last_users_clear(&maker->users);
    heap_free(maker->heap);
    g_string_chunk_free(maker->strings);
    g_byte_array_unref(maker->traits);
    g_hash_table_unref(maker->owners);
    g_hash_table_unref(maker->track_of_key);
    id_map_clear(&maker->last_track_of_stack);
    g_free(maker);
}

static GArray *take_changes(PastMaker *maker)
{
    const Heap *heap = maker->heap;
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(PastChange));
    g_array_set_size(maker->sums, heap->sites->len);
    for (uint32_t track = 0; track < heap->sites->len; track++) {
        const Figures *now = &heap_site(heap, track)->tally.figures;
        PastChange *then = &g_array_index(maker->sums, PastChange, track);
        PastChange sum = {track,          now->calls, now->bytes, now->short_lived_calls, now->live_blocks,
                          now->live_bytes};
        PastChange change = sum;
        past_change_add(&change, then, UINT64_MAX);
        if (!past_change_is_none(&change))
            g_array_append_val(changes, change);
        *then = sum;
    }
    return changes;
}

static Waypoint *add_waypoint(PastMaker *maker)
{
    GArray *waypoints = maker->past.waypoints;
    Waypoint waypoint = {maker->time_ns, maker->span, take_changes(maker),
                         .live_bytes = maker->heap->live_bytes};
    waypoint.rss_bytes =
        waypoints->len ? g_array_index(waypoints, Waypoint, waypoints->len - 1).rss_bytes : 0;
    maker->span = (LiveSpan){waypoint.live_bytes, waypoint.live_bytes};
    if (waypoints->len >= 2 * MOST_WAYPOINTS)
        waypoints_thin(waypoints, MOST_WAYPOINTS);
    g_array_append_val(waypoints, waypoint);
    return &g_array_index(waypoints, Waypoint, waypoints->len - 1);
}

static void note_reading(PastMaker *maker, const MemoryReading *reading)
{
    Waypoint *waypoint = add_waypoint(maker);
    waypoint->has_reading = true;
    waypoint->has_pages = reading->has_pages;
    waypoint->has_statement = *reading->heap_space.allocator;
    waypoint->rss_bytes = reading->rss_bytes;
    waypoint->high_rss_bytes = reading->high_rss_bytes;
}

static void note_thread(PastMaker *maker, const Batch *batch)
{
    PastThread *thread = ARRAY_REACH(maker->past.threads, PastThread, batch->thread);
    if (batch->kind == BATCH_THREAD)
        *thread = (PastThread){.tid = batch->tid, .starter = batch->has_starter ? batch->starter + 1 : 0};
    thread->name = g_string_chunk_insert_const(maker->strings, batch->text);
}

static void *copy_items(PastMaker *maker, const void *items, size_t size_bytes)
{
    g_array_set_size(maker->scratch, (guint)(size_bytes / sizeof(uint64_t)));
    return memcpy(maker->scratch->data, items, size_bytes);
}

static void rename_events(PastMaker *maker, Batch *batch)
{
    Owner owner = find_owner(maker, batch->thread, batch->tag);
    Event *events = copy_items(maker, batch->events, batch->event_count * sizeof *events);
    for (Event *event = events; event < events + batch->event_count; event++)
        if (event->kind == RAW_ALLOCATE || event->kind == RAW_REALLOCATE)
            event->stack = find_track(maker, &owner, event->stack, event->address & RAW_ADDRESS_REPORTED);
    batch->events = events;
}

static void rename_turnovers(PastMaker *maker, Batch *batch)
{
    Turnover *turnovers = copy_items(maker, batch->turnovers, batch->event_count * sizeof *turnovers);
    for (Turnover *turnover = turnovers; turnover < turnovers + batch->event_count; turnover++) {
        Owner owner = find_owner(maker, turnover->thread, turnover->tag);
        turnover->stack = find_track(maker, &owner, turnover->stack, turnover->is_reported);
    }
    batch->turnovers = turnovers;
}

/* Any track of the stack will do. */
static void rename_freed(PastMaker *maker, Batch *batch)
{
    Owner owner = find_owner(maker, 0, NULL);
    FreedPlace *places = copy_items(maker, batch->freed, batch->event_count * sizeof *places);
    for (FreedPlace *place = places; place < places + batch->event_count; place++) {
        uint32_t number = id_map_get(&maker->last_track_of_stack, place->stack);
        place->stack = number ? number - 1 : find_track(maker, &owner, place->stack, false);
    }
    batch->freed = places;
}

void past_maker_feed(PastMaker *maker, const Batch *batch)
{
    maker->has_batch = true;
    maker->time_ns = batch->time_ns;
    Batch renamed = *batch;
    past_facts_add(maker->past.facts, batch, maker->strings);
    if (batch_has_events(batch))
        rename_events(maker, &renamed);
    else if (batch->kind == BATCH_TURNOVER)
        rename_turnovers(maker, &renamed);
    else if (batch->kind == BATCH_FREED)
        rename_freed(maker, &renamed);
    else if (batch->kind == BATCH_THREAD || batch->kind == BATCH_THREAD_NAME)
        note_thread(maker, batch);
    else if (batch->kind == BATCH_LINKED_CALLER)
        allocator_use_note(&maker->allocators, maker->stacks, batch);
    else if (batch->kind == BATCH_READING)
        note_reading(maker, &batch->reading);
    else if ((batch->kind == BATCH_PHASE || batch->kind == BATCH_FAILURE) &&
             (batch->is_folded || maker->marked_count++ < MOST_MARKED_BATCHES))
        add_waypoint(maker)->is_phase = true;
    if (batch->kind != BATCH_READING && batch->kind != BATCH_FORKS && batch->kind != BATCH_MAPPING)
        heap_apply(maker->heap, &renamed, batch->time_ns);
}

Past *past_maker_finish(PastMaker *maker)
{
    if (!maker->has_batch)
        return NULL;
    heap_apply(maker->heap, NULL, maker->time_ns);
    add_waypoint(maker);
    waypoints_add_peak(maker->past.waypoints, maker->heap);
    past_heap_describe(&maker->past, maker->heap, maker->traits);
    past_heap_list_freed(&maker->past, &maker->users);
    past_heap_list_blocks(&maker->past, maker->heap, maker->owner_of_track);
    return &maker->past;
}
