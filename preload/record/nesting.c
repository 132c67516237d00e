/* Tells why a hook was called while the thread's lane was busy. */
#include "preload/record/nesting.h"

#include "preload/logfile/log_writer.h"
#include "preload/sys/deep.h"
#include "preload/sys/pages.h"
#include "preload/sys/real.h"
#include "preload/unwind/sites.h"
#include "preload/unwind/walker.h"

typedef struct {
    Registers start;
    bool is_allocators;
} Question;

static bool is_ours_or_allocators(const void *code)
{
    return range_holds(real.profiler, code) || range_holds(real.allocator, code);
}

/* Whether, outside the hook that asks, another one comes before any signal frame. */
static bool has_outer_hook(const Walker *walker)
{
    const Level *level = &walker->levels[walker->depth];
    while (level > walker->levels &&
           range_holds(real.profiler, (const void *)level->registers.return_address))
        level--;
    for (; level > walker->levels; level--) {
        Site spare;
        if (is_ours_or_allocators((const void *)level->registers.return_address))
            return true;
        if (sites_find(level->registers.return_address, &spare)->flags & RULE_SIGNAL)
            return false;
    }
    return false;
}

/* The lane's own walker may be in the middle of a walk. */
static void answer(void *argument)
{
    Question *question = argument;
    Walker *walker = pages_map(sizeof *walker);
    if (walker && walker_start(walker)) {
        walker_walk(walker, question->start.return_address, question->start.sp, question->start.fp);
        question->is_allocators = has_outer_hook(walker);
        stack_tree_free(&walker->tree);
    }
    pages_unmap(walker, sizeof *walker);
}

bool nesting_is_allocators(const void *caller)
{
    if (is_ours_or_allocators(caller) || deep_is_running() || log_writer_is_stopped())
        return true;
    /* An allocator also calls through libc, as when it creates a thread or a key. */
    Question question = {CALLER_REGISTERS, true};
    deep_run(answer, &question);
    return question.is_allocators;
}
