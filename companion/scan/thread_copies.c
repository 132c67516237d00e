/* Finds where each thread is, by /proc/PID/task/TID/syscall or by stopping it. */
#include "companion/scan/thread_copies.h"

#include "analyzer/base/arrays.h"
#include "analyzer/base/proc_file.h"
#include "companion/watch/process_facts.h"

#include <string.h>

enum {
    RED_ZONE_BYTES = 128,
    MOST_STACK_BYTES = 64 << 20,
    MOST_UNKNOWN_BYTES = 1 << 20, /* of a stack whose end we do not know */
    ROUND_US = 250,
    MOST_ROUNDS = 80,
    /* A stop can cut a long write short, so a thread must have run for so long without once blocking. */
    COMPUTING_NS = 2000000,
    MOST_STOPS = 64,
};

#define IN_PAGE ((uint64_t)WINDOW_PAGE_BYTES - 1)

static void thread_copy_clear(void *copy)
{
    g_free(((ThreadCopy *)copy)->words);
}

GArray *thread_copies_new(void)
{
    return array_of(sizeof(ThreadCopy), thread_copy_clear);
}

/* A stack inside a block or one of the program's mappings is scanned as part of that. */
static void add_copy(GArray *copies, ThreadCopy copy, const RootAreas *areas, ProcessPages *pages)
{
    uint64_t sp = copy.registers.rsp;
    const RootArea *area = root_areas_find(areas, sp);
    if (area &&
        (area->kind == AREA_UNKNOWN || (area->kind == AREA_STACK && area->end - sp <= MOST_STACK_BYTES))) {
        copy.area = area;
        copy.start = MAX(sp - RED_ZONE_BYTES, area->start);
        copy.end =
            area->kind == AREA_STACK ? area->end : MIN(area->end, (sp & ~IN_PAGE) + MOST_UNKNOWN_BYTES);
        uint64_t size_bytes = copy.end - (copy.start & ~IN_PAGE);
        copy.words = g_new0(uint64_t, size_bytes / sizeof(uint64_t) + (size_t)2 * WINDOW_MARGIN_WORDS);
        process_pages_renew(pages);
        process_pages_copy(pages, copy.start & ~IN_PAGE, size_bytes, copy.words + WINDOW_MARGIN_WORDS);
    }
    g_array_append_val(copies, copy);
}

void thread_copies_add_still(GArray *copies, const struct user_regs_struct *registers, const RootAreas *areas,
                             ProcessPages *pages)
{
    add_copy(copies, (ThreadCopy){*registers, .has_registers = true}, areas, pages);
}

/* The line has the call's number, its six arguments unless that is -1, and then sp and pc. */
static bool parse_wait(const char *line, struct user_regs_struct *registers)
{
    g_auto(GStrv) fields = g_strsplit(line, " ", -1);
    guint count = g_strv_length(fields);
    unsigned long long *const slots[] = {&registers->rdi, &registers->rsi, &registers->rdx, &registers->r10,
                                         &registers->r8,  &registers->r9,  &registers->rsp, &registers->rip};
    if (count != 3 && count != G_N_ELEMENTS(slots) + 1)
        return false;
    for (guint i = 1; i < count; i++)
        *slots[G_N_ELEMENTS(slots) - count + i] = g_ascii_strtoull(fields[i], NULL, 16);
    return true;
}

typedef struct {
    pid_t tid;
    uint64_t block_count; /* these two as they were when it was last seen to have blocked */
    uint64_t run_ns;
} Runner;

static Runner read_runner(pid_t tid)
{
    ProcFile status;
    proc_file_read_status(&status, tid);
    g_autofree char *times = process_text(tid, "schedstat");
    return (Runner){tid, proc_file_number(&status, "voluntary_ctxt_switches", 0),
                    times ? g_ascii_strtoull(times, NULL, 10) : 0};
}

/* Returns whether it is done with the thread. */
static bool try_blocked(GArray *copies, pid_t tid, const RootAreas *areas, ProcessPages *pages)
{
    g_autofree char *before = process_text(tid, "syscall");
    ThreadCopy copy = {0};
    if (!before || !parse_wait(before, &copy.registers))
        return !before;
    add_copy(copies, copy, areas, pages);
    g_autofree char *after = process_text(tid, "syscall");
    bool has_stayed = g_strcmp0(before, after) == 0;
    g_array_set_size(copies, copies->len - !has_stayed);
    return has_stayed;
}

/* Nothing else is attended to while a thread is held. */
static bool never_pause(void *unused G_GNUC_UNUSED)
{
    return true;
}

static bool try_computing(GArray *copies, Runner *runner, const RootAreas *areas, ProcessPages *pages)
{
    Runner now = read_runner(runner->tid);
    if (!runner->run_ns || now.block_count != runner->block_count)
        *runner = now;
    if (now.run_ns - runner->run_ns < COMPUTING_NS)
        return false;
    Pause pause = pages->pause;
    pages->pause.goes_on = never_pause;
    ThreadHold *hold = thread_hold_one(runner->tid);
    if (hold)
        thread_copies_add_still(copies, &g_array_index(thread_hold_tracees(hold), Tracee, 0).registers, areas,
                                pages);
    thread_hold_release(hold, false);
    pages->pause = pause;
    return true;
}

void thread_copies_add_running(GArray *copies, pid_t pid, bool may_stop, const RootAreas *areas,
                               ProcessPages *pages)
{
    g_autoptr(GArray) tids = process_threads(pid);
    g_autoptr(GArray) runners = g_array_new(FALSE, FALSE, sizeof(Runner));
    for (guint i = 0; i < tids->len; i++)
        if (!try_blocked(copies, g_array_index(tids, pid_t, i), areas, pages) && runners->len < MOST_STOPS)
            g_array_append_val(runners, ((Runner){.tid = g_array_index(tids, pid_t, i)}));
    for (int round = 0; runners->len && round < MOST_ROUNDS && pause_goes_on(pages->pause); round++) {
        g_usleep(ROUND_US);
        for (guint i = runners->len; i-- > 0;) {
            Runner *runner = &g_array_index(runners, Runner, i);
            if (try_blocked(copies, runner->tid, areas, pages) ||
                (may_stop && try_computing(copies, runner, areas, pages)))
                g_array_remove_index_fast(runners, i);
        }
    }
}

static bool read_copy(void *context, uint64_t address, uint64_t size_bytes G_GNUC_UNUSED,
                      bool with_files G_GNUC_UNUSED, MemoryWindow *window)
{
    const ThreadCopy *copy = context;
    *window = (MemoryWindow){copy->start & ~IN_PAGE, copy->words + WINDOW_MARGIN_WORDS, NULL, address};
    return true;
}

MemorySource thread_copy_source(ThreadCopy *copy)
{
    return (MemorySource){read_copy, copy};
}

void thread_copy_read(const ThreadCopy *copy, uint64_t address, void *data, size_t size_bytes)
{
    uint64_t first = copy->start & ~IN_PAGE;
    uint64_t start = MAX(address, first);
    uint64_t end = MIN(address + size_bytes, copy->end);
    if (start < end)
        memcpy((char *)data + (start - address),
               (const char *)(copy->words + WINDOW_MARGIN_WORDS) + (start - first), end - start);
}
