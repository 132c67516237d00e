/* Runs slow work on a private stack. */
#include "preload/sys/deep.h"

#include "preload/sys/kernel.h"
#include "preload/sys/pages.h"
#include "preload/sys/signals.h"

#include <errno.h>
#include <stdatomic.h>

enum { STACK_BYTES = 192 << 10, MAX_WORKSPACES = 16 };
enum { WORKSPACE_BYTES = STACK_BYTES + DEEP_SCRATCH_BYTES + DEEP_KEPT_BYTES };

typedef struct {
    atomic_bool is_taken;
    char *pages;
} Workspace;

static Workspace workspaces[MAX_WORKSPACES];
static THREAD_LOCAL Workspace *current;

INTERNAL void deep_call_on_stack(void *argument, void (*work)(void *), void *stack_top);

#if defined(__x86_64__)
__asm__(".pushsection .text\n"
        ".globl deep_call_on_stack\n"
        ".hidden deep_call_on_stack\n"
        ".type deep_call_on_stack, @function\n"
        "deep_call_on_stack:\n"
        ".cfi_startproc\n"
        "push %rbp\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp\n"
        ".cfi_def_cfa_register %rbp\n"
        "mov %rdx, %rsp\n"
        "call *%rsi\n"
        "leave\n"
        ".cfi_def_cfa %rsp, 8\n"
        "ret\n"
        ".cfi_endproc\n"
        ".popsection");
#else
__asm__(".pushsection .text\n"
        ".globl deep_call_on_stack\n"
        ".hidden deep_call_on_stack\n"
        ".type deep_call_on_stack, %function\n"
        "deep_call_on_stack:\n"
        ".cfi_startproc\n"
        "stp x29, x30, [sp, -16]!\n"
        "mov x29, sp\n"
        ".cfi_def_cfa x29, 16\n"
        ".cfi_offset x29, -16\n"
        ".cfi_offset x30, -8\n"
        "mov sp, x2\n"
        "blr x1\n"
        "mov sp, x29\n"
        "ldp x29, x30, [sp], 16\n"
        "ret\n"
        ".cfi_endproc\n"
        ".popsection");
#endif

/* Waits while all are taken. Returns NULL only if none exists and none can be made. */
static Workspace *workspace_take(void)
{
    for (;; kernel_sleep(100000)) {
        for (Workspace *workspace = workspaces; workspace < workspaces + MAX_WORKSPACES; workspace++) {
            if (atomic_exchange(&workspace->is_taken, true))
                continue;
            if (!workspace->pages)
                workspace->pages = pages_map(WORKSPACE_BYTES);
            if (workspace->pages)
                return workspace;
            workspace->is_taken = false;
            if (workspace == workspaces)
                return NULL;
            break;
        }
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
        workspace->is_taken = false;
    }
    errno = saved_errno;
    signals_restore(mask);
    return workspace != NULL;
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
    workspace->is_taken = false;
}

void deep_after_fork(void)
{
    /* The user of one that is taken stopped halfway, so what it keeps is no longer sound. */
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
