/* Brings the blocks, the threads and the roots together for a pointer search. */
#include "companion/scan/snapshot.h"

#include "analyzer/base/memory_room.h"
#include "companion/watch/process_facts.h"

#include <malloc.h>

enum {
    BYTES_PER_BLOCK = 64,
    SMALL_HEAP_BYTES = 4 << 20, /* the scan of one needs no look at the memory at hand */
    SMALL_ROOM_BYTES = 128 << 20,
    LEAST_LARGE_BLOCKS = 1 << 20, /* for fewer, the time matters more than the memory */
    CONTROL_BLOCK_ALIGNMENT = 64,
    CONTROL_BLOCK_TID_WORD = 90,
};

/* The thread that exits, or else any that lives. The first may have ended before the others. */
static pid_t find_thread(const SnapshotPlan *plan, const GArray *tids)
{
    const ExitRequest *said = plan->exit ? &plan->exit->said : NULL;
    for (guint i = 0; i < tids->len; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);
        ProcessStat stat;
        if (said ? (said->pid == (uint32_t)plan->pid ? (uint32_t)tid : process_own_pid(tid)) == said->tid
                 : process_stat_read(tid, &stat) && stat.size_bytes)
            return tid;
    }
    return 0;
}

/* It points to itself from its first and third words, and the kernel clears its thread's id at the end. */
static void find_control_blocks(void *context, const MemoryWindow *window, uint64_t start, uint64_t end)
{
    Snapshot *snapshot = context;
    for (uint64_t address = (start + CONTROL_BLOCK_ALIGNMENT - 1) & -(uint64_t)CONTROL_BLOCK_ALIGNMENT;
         address < end; address += CONTROL_BLOCK_ALIGNMENT) {
        const uint64_t *words = (const uint64_t *)(const void *)memory_window_bytes(window, address);
        if (words[0] != address || words[2] != address || words[1] == address)
            continue;
        bool has_ended = address + (CONTROL_BLOCK_TID_WORD + 1) * sizeof *words <= end &&
                         (int32_t)words[CONTROL_BLOCK_TID_WORD] <= 0;
        g_array_append_val(snapshot->control_blocks, ((ControlBlock){address, !has_ended}));
    }
}

static bool may_be_newer(void *context, uint64_t word)
{
    Snapshot *snapshot = context;
    const LoadedModule *module = snapshot->last_module;
    if (!module || word - module->start >= module->end - module->start)
        module = root_areas_find_module(&snapshot->areas, word);
    snapshot->last_module = module ?: snapshot->last_module;
    return !module;
}

static BlockIndex *index_blocks(const Follower *follower, uint64_t first_tick)
{
    uint64_t start_tick = follower_process(follower)->start_ns / TICK_NS;
    return block_index_new(
        &follower->heap.blocks,
        (IndexTimes){start_tick, first_tick, start_tick + follower_level(follower).age_ns / TICK_NS});
}

static bool is_sampled(const Snapshot *snapshot)
{
    return follower_log(snapshot->plan.follower)->summary.sample_interval_bytes;
}

static bool start_search(Snapshot *snapshot)
{
    Follower *follower = snapshot->plan.follower;
    const FollowedHeap *heap = &follower->heap;
    uint64_t room_bytes = heap->live_bytes + heap->block_count * BYTES_PER_BLOCK < SMALL_HEAP_BYTES
                              ? SMALL_ROOM_BYTES
                              : MIN(memory_room_bytes(), memory_room_of_process_bytes()) / 2;
    snapshot->is_too_large =
        heap->block_count * BYTES_PER_BLOCK > room_bytes || heap->block_count > GRAPH_MOST_NODES;
    if (snapshot->is_too_large)
        return false;
    snapshot->level = follower_level(follower);
    snapshot->tick = heap->tick;
    bool is_large = heap->block_count >= LEAST_LARGE_BLOCKS;
    if (is_large)
        malloc_trim(0);
    BlockIndex *index = index_blocks(follower, 0);
    uint64_t most_bytes = room_bytes - heap->block_count * BYTES_PER_BLOCK;
    if (snapshot->plan.exit)
        followed_heap_forget(&follower->heap);
    else if (is_large)
        followed_heap_shelve(&follower->heap, index);
    snapshot->sites = site_choice_make(follower->shared->symbolizer, index);
    snapshot->search = (PointerSearch){
        index,
        snapshot->sites.wastes,
        .has_chunk_headers = allocator_find(follower_log(follower)->allocator) == ALLOCATOR_GLIBC,
        .may_be_newer = snapshot->plan.exit || is_sampled(snapshot) ? NULL : may_be_newer,
        .visit_root = find_control_blocks,
        .context = snapshot,
        .most_bytes = most_bytes,
    };
    pointer_search_start(&snapshot->search);
    return true;
}

static bool search_threads(Snapshot *snapshot, ProcessPages *pages)
{
    const SnapshotPlan *plan = &snapshot->plan;
    if (plan->exit) {
        const ExitRequest *said = &plan->exit->said;
        struct user_regs_struct registers = {.rip = said->return_address, .rsp = said->sp, .rbp = said->fp};
        thread_copies_add_still(snapshot->threads, &registers, &snapshot->areas, pages);
    } else {
        thread_copies_add_running(snapshot->threads, plan->pid, plan->may_stop, &snapshot->areas, pages);
    }
    const GArray *held = snapshot->hold ? thread_hold_tracees(snapshot->hold) : NULL;
    for (guint i = 0; held && i < held->len; i++)
        thread_copies_add_still(snapshot->threads, &g_array_index(held, Tracee, i).registers,
                                &snapshot->areas, pages);
    for (guint i = 0; i < snapshot->threads->len; i++) {
        ThreadCopy *thread = &g_array_index(snapshot->threads, ThreadCopy, i);
        RootRange range = {thread->start, thread->end, .number = snapshot->areas.areas->len + i};
        if (!pointer_search_root(&snapshot->search, range, thread_copy_source(thread)))
            return false;
    }
    return true;
}

static bool has_children(const Snapshot *snapshot)
{
    const Follower *follower = snapshot->plan.follower;
    const GArray *processes = follower_log(follower)->processes;
    for (guint i = follower->process; i < processes->len; i++)
        if (g_array_index(processes, LogProcess, i).parent_pid == follower_process(follower)->pid)
            return true;
    g_autofree char *name = g_strdup_printf("task/%d/children", snapshot->plan.pid);
    g_autofree char *children = process_text(snapshot->plan.pid, name);
    return !children || *children || snapshot->threads->len > 1;
}

/* Blocks that the log does not have may point to those that it has, and cannot be told from free memory. */
static bool has_unknown_blocks(const Snapshot *snapshot)
{
    const LogInfo *log = follower_log(snapshot->plan.follower);
    return follower_process(snapshot->plan.follower)->is_fork || log->is_attached || log->was_paused ||
           log->is_malloc_hidden || log->unhooked->len || (log->is_buffered && !snapshot->plan.exit);
}

static bool search_areas(Snapshot *snapshot, ProcessPages *pages)
{
    const Follower *follower = snapshot->plan.follower;
    const GArray *areas = snapshot->areas.areas;
    g_autofree bool *is_copied = g_new0(bool, areas->len);
    for (guint i = 0; i < snapshot->threads->len; i++) {
        const RootArea *area = g_array_index(snapshot->threads, ThreadCopy, i).area;
        if (area)
            is_copied[area - &g_array_index(areas, RootArea, 0)] = area->kind == AREA_STACK;
    }
    /* A page that a fork has not written to since cannot point to a block that the fork has made. */
    bool shares_with_parent = follower_process(follower)->is_fork && !has_children(snapshot);
    for (guint i = 0; i < areas->len; i++) {
        const RootArea *area = &g_array_index(areas, RootArea, i);
        /* There lie the blocks that were not sampled. They would cost much to read, and name nothing. */
        bool is_unsampled = area->kind >= AREA_HEAP && is_sampled(snapshot);
        if (is_copied[i] || is_unsampled || (area->kind == AREA_HEAP && !has_unknown_blocks(snapshot)))
            continue;
        ModuleId module = area->kind == AREA_STATIC
                              ? g_array_index(snapshot->areas.modules, LoadedModule, area->source).id
                              : MODULE_NONE;
        RootRange range = {area->start, area->end, i, area->is_shared,
                           stack_table_module(follower->shared->stacks, module)->role == MODULE_ALLOCATOR};
        pages->skips_common = shares_with_parent && (area->kind == AREA_HEAP || area->kind == AREA_MAPPING);
        if (!pointer_search_root(&snapshot->search, range, process_pages_source(pages)))
            return false;
    }
    pages->skips_common = false;
    return true;
}

static bool search_newer_blocks(Snapshot *snapshot, ProcessPages *pages)
{
    Follower *follower = snapshot->plan.follower;
    if (!follower_catch_up(follower, snapshot->plan.pause) || follower_process(follower)->end != LOG_END_NONE)
        return false;
    if (!snapshot->search.dangling->len || follower_level(follower).calls == snapshot->level.calls)
        return true;
    g_autoptr(BlockIndex) newer = index_blocks(follower, snapshot->tick);
    uint32_t first = snapshot->search.index->count;
    if (!process_pages_renew(pages) || !pointer_search_newer(&snapshot->search, newer))
        return false;
    site_choice_extend(&snapshot->sites, snapshot->search.index, first);
    return true;
}

static bool read_process(Snapshot *snapshot, pid_t tid, ProcessPages *pages)
{
    const SnapshotPlan *plan = &snapshot->plan;
    pages->reads_swap = plan->exit != NULL;
    if (!follower_catch_up(plan->follower, plan->pause) ||
        follower_process(plan->follower)->end != (plan->exit ? LOG_END_EXIT : LOG_END_NONE) ||
        !start_search(snapshot) || !pause_goes_on(plan->pause) ||
        !root_areas_read(&snapshot->areas, plan->follower, tid, pages))
        return false;
    snapshot->search.memory = process_pages_source(pages);
    if (!search_threads(snapshot, pages) || !search_areas(snapshot, pages) ||
        !pointer_search_blocks(&snapshot->search) || (!plan->exit && !search_newer_blocks(snapshot, pages)))
        return false;
    snapshot->has_gaps = pages->has_missed || is_sampled(snapshot) ||
                         (follower_log(plan->follower)->is_buffered && !plan->exit);
    return process_pages_renew(pages);
}

bool snapshot_take(Snapshot *snapshot, SnapshotPlan plan)
{
    *snapshot = (Snapshot){plan, .threads = thread_copies_new(),
                           .control_blocks = g_array_new(FALSE, FALSE, sizeof(ControlBlock))};
    g_autoptr(GArray) tids = process_threads(plan.pid);
    pid_t tid = find_thread(&plan, tids);
    ProcessPages pages = {0};
    snapshot->is_refused =
        tid && !process_pages_open(&pages, tid, plan.pause) && find_thread(&plan, tids) == tid;
    if (tid && !snapshot->is_refused && plan.exit && tids->len > 1) {
        snapshot->hold = plan.may_stop ? thread_hold_others(plan.pid, tid) : NULL;
        snapshot->is_refused = !snapshot->hold;
    }
    bool is_whole =
        !snapshot->is_refused && pages.pagemap && pages.fd >= 0 && read_process(snapshot, tid, &pages);
    snapshot->is_too_large |= snapshot->search.is_full || plan.follower->is_too_large;
    process_pages_close(&pages);
    return is_whole;
}

void snapshot_clear(Snapshot *snapshot)
{
    thread_hold_release(snapshot->hold, false);
    pointer_search_clear(&snapshot->search);
    followed_heap_restore(&snapshot->plan.follower->heap, snapshot->sites.stacks);
    block_index_free(snapshot->search.index);
    site_choice_clear(&snapshot->sites);
    root_areas_clear(&snapshot->areas);
    g_array_unref(snapshot->threads);
    g_array_unref(snapshot->control_blocks);
}
