/* Runs slow work on a private stack. */
#include "preload/sys/deep.h"

#include "preload/sys/clock.h"
#include "preload/sys/kernel.h"
#include "preload/sys/pages.h"
#include "preload/sys/processor.h"
#include "preload/sys/signals.h"
#include "preload/sys/wakeup.h"

#include <errno.h>
#include <stdatomic.h>

enum { STACK_BYTES = 192 << 10, MAX_WORKSPACES = 16 };
enum { STUCK_NS = 100000000, LIMIT_PER_OWN_BYTE = 64 };
enum { WORKSPACE_BYTES = STACK_BYTES + DEEP_SCRATCH_BYTES + DEEP_KEPT_BYTES };

typedef struct {
    atomic_bool is_taken;
    char *pages;
} Workspace;

static Workspace workspaces[MAX_WORKSPACES];
static Wakeup workspace_freed;
static _Atomic uint32_t taken_count; /* how often a workspace has been taken */
static THREAD_LOCAL Workspace *current;

INTERNAL void deep_call_on_stack(void *argument, void (*work)(void *), void *stack_top);

__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl deep_call_on_stack\n"
        ".hidden deep_call_on_stack\n"
        ".type deep_call_on_stack, %function\n"
        "deep_call_on_stack:\n"
        ".cfi_startproc\n" PROCESSOR_CALL_ON_STACK ".cfi_endproc\n"
        ".popsection");

/* Under a limit, our address space comes out of the program's. */
static bool can_afford(size_t count)
{
    pages_read_limits();
    return count * WORKSPACE_BYTES <= pages_limit_bytes() / LIMIT_PER_OWN_BYTE;
}

static void workspace_give_back(Workspace *workspace)
{
    workspace->is_taken = false;
    wakeup_send(&workspace_freed, 1);
}

/*
 * Takes a free workspace, and maps it if it is new. Returns NULL if there is none for now, and sets
 * `is_hopeless` if not even the first can be mapped.
 */
static Workspace *workspace_try(bool ignores_limits, bool *is_hopeless)
{
    for (Workspace *workspace = workspaces; workspace < workspaces + MAX_WORKSPACES; workspace++) {
        if (workspace->is_taken || atomic_exchange(&workspace->is_taken, true))
            continue;
        size_t count = (size_t)(workspace - workspaces) + 1;
        if (!workspace->pages && (count == 1 || ignores_limits || can_afford(count)))
            workspace->pages = pages_map(WORKSPACE_BYTES);
        if (workspace->pages) {
            taken_count++;
            return workspace;
        }
        *is_hopeless = count == 1;
        workspace->is_taken = false;
        if (*is_hopeless)
            wakeup_send(&workspace_freed, WAKEUP_ALL);
        break;
    }
    return NULL;
}

/* Sleeps while all are taken. Returns NULL only if none exists and none can be made. */
static Workspace *workspace_take(void)
{
    bool is_stuck = false;
    for (;;) {
        uint32_t ticket = wakeup_ticket(&workspace_freed);
        bool is_hopeless = false;
        Workspace *workspace = workspace_try(is_stuck, &is_hopeless);
        if (workspace || is_hopeless)
            return workspace;
        uint32_t seen_count = taken_count;
        uint64_t start_ns = clock_now_ns();
        wakeup_wait(&workspace_freed, ticket);
        /*
         * The holders may be waiting for us, as at exit. Then one waiter maps another, whatever the limits.
         */
        is_stuck = clock_now_ns() - start_ns > STUCK_NS &&
                   atomic_compare_exchange_strong(&taken_count, &seen_count, seen_count + 1);
    }
}

bool deep_run(void (*work)(void *), void *argument)
{
    if (current) {
        work(argument);
        return true;
    }
    SignalMask mask = signals_block();
    int saved_errno = errno;
    Workspace *workspace = workspace_take();
    if (workspace) {
        current = workspace;
        deep_call_on_stack(argument, work, workspace->pages + STACK_BYTES);
        current = NULL;
        workspace_give_back(workspace);
    }
    errno = saved_errno;
    signals_restore(mask);
    return workspace != NULL;
}

bool deep_is_running(void)
{
    return current != NULL;
}

void *deep_scratch(void)
{
    return current->pages + STACK_BYTES;
}

void *deep_kept(void)
{
    return current->pages + STACK_BYTES + DEEP_SCRATCH_BYTES;
}

static void workspace_discard(Workspace *workspace)
{
    char *pages = workspace->pages;
    workspace->pages = NULL;
    pages_unmap(pages, WORKSPACE_BYTES);
    workspace_give_back(workspace);
}

void deep_after_fork(void)
{
    workspace_freed = (Wakeup){0};
    /* A workspace that was in use at the fork holds an encoder whose state is half changed. */
    for (Workspace *workspace = workspaces; workspace < workspaces + MAX_WORKSPACES; workspace++)
        if (workspace->is_taken)
            workspace_discard(workspace);
}

void deep_release(void)
{
    for (Workspace *workspace = workspaces; workspace < workspaces + MAX_WORKSPACES; workspace++)
        if (!atomic_exchange(&workspace->is_taken, true))
            workspace_discard(workspace);
}
