/* Tells why a hook was called while the thread's lane was busy. */
#include "preload/record/nesting.h"

#include "preload/logfile/log_writer.h"
#include "preload/record/linked_heaps.h"
#include "preload/record/outer_call.h"
#include "preload/sys/deep.h"
#include "preload/sys/lookup.h"
#include "preload/sys/pages.h"
#include "preload/sys/real.h"
#include "preload/unwind/sites.h"
#include "preload/unwind/walker.h"

THREAD_LOCAL uintptr_t outer_call_frame;

enum { INNER_CALL_BITS = 10, INNER_CALL_TRIES = 8 };

/* The places where linked-in allocators have been seen to call their own entry points. */
static const void *_Atomic inner_calls[1 << INNER_CALL_BITS];

typedef struct {
    Registers start;
    bool (*test)(const Walker *walker);
    bool answer;
} Question;

static bool is_ours_or_allocators(const void *code)
{
    return range_holds(real.profiler, code) || range_holds(real.allocator, code);
}

static const Level *first_level_outside_hook(const Walker *walker)
{
    const Level *level = &walker->levels[walker->depth];
    while (level > walker->levels &&
           range_holds(real.profiler, (const void *)level->registers.return_address))
        level--;
    return level;
}

static bool is_signal_frame(const Level *level)
{
    Site spare;
    return sites_find(level->registers.return_address, &spare)->flags & RULE_SIGNAL;
}

static bool is_in_libc(const Level *level)
{
    return lookup_module((const void *)level->registers.return_address) == real.libc;
}

/* Whether, outside the hook that asks, another one comes before any signal frame. */
static bool has_outer_hook(const Walker *walker)
{
    for (const Level *level = first_level_outside_hook(walker); level > walker->levels; level--) {
        if (is_ours_or_allocators((const void *)level->registers.return_address))
            return true;
        if (is_signal_frame(level))
            return false;
    }
    return false;
}

/*
 * The C library may only have started the thread: by two frames, which in the main thread follow _start. It
 * calls back under an allocator's locks in a fork, and after the allocator's clean-up when a thread ends.
 */
static bool has_only_program(const Walker *walker)
{
    const Level *innermost = first_level_outside_hook(walker);
    if (walker->is_cut || innermost == walker->levels || is_in_libc(innermost))
        return false;
    const Level *last_start = walker->levels + (is_in_libc(&walker->levels[1]) ? 2 : 3);
    for (const Level *level = innermost; level > walker->levels; level--) {
        uintptr_t code = level->registers.return_address;
        if (is_ours_or_allocators((const void *)code) || linked_heaps_have_mapper(code) ||
            is_signal_frame(level) || (level > last_start && is_in_libc(level)))
            return false;
    }
    return true;
}

/* The lane's own walker may be in the middle of a walk. */
static void answer(void *argument)
{
    Question *question = argument;
    Walker *walker = pages_map(sizeof *walker);
    if (walker && walker_start(walker)) {
        walker_walk(walker, question->start.return_address, question->start.sp, question->start.fp);
        question->answer = question->test(walker);
    }
    if (walker)
        walker_stop(walker);
    pages_unmap(walker, sizeof *walker);
}

/* The place that holds a return address, or the one where it should go. */
static const void *_Atomic *inner_call_place(const void *caller)
{
    size_t at = (uintptr_t)caller * GOLDEN_FACTOR >> (64 - INNER_CALL_BITS);
    for (int tries = 1; tries < INNER_CALL_TRIES && inner_calls[at] && inner_calls[at] != caller; tries++)
        at = (at + 1) % COUNT_OF(inner_calls);
    return &inner_calls[at];
}

bool nesting_is_allocators(const void *caller)
{
    if (is_ours_or_allocators(caller) || deep_is_running() || log_writer_is_stopped())
        return true;
    bool is_beside_linked = linked_heaps_share_module(caller);
    if (is_beside_linked && *inner_call_place(caller) == caller)
        return true;
    /* An allocator also calls through libc, as when it creates a thread or a key. */
    Question question = {CALLER_REGISTERS, has_outer_hook, true};
    if (deep_run(answer, &question) && question.answer && is_beside_linked)
        *inner_call_place(caller) = caller;
    return question.answer;
}

bool nesting_is_programs_own(Registers start)
{
    Question question = {start, has_only_program, false};
    return deep_run(answer, &question) && question.answer;
}
