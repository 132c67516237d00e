/* Builds an x86-64 signal frame. */
#include "companion/attach/signal_frame.h"

#include <cpuid.h>
#include <elf.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

enum {
    VECTORS_OFFSET = 1024,
    DESCRIPTION_OFFSET = 464, /* the part of the legacy area that the processor leaves to the kernel */
    FEATURES_OFFSET = 512,
    LEAST_EXTENDED_BYTES = 576,
    SYSTEM_CALL_INSTRUCTION_BYTES = 2,
};

G_STATIC_ASSERT(sizeof(ucontext_t) <= VECTORS_OFFSET);

static void fill_registers(greg_t *to, const Tracee *tracee)
{
    const struct user_regs_struct *from = &tracee->registers;
    const unsigned long long values[NGREG] = {
        [REG_R8] = from->r8,
        [REG_R9] = from->r9,
        [REG_R10] = from->r10,
        [REG_R11] = from->r11,
        [REG_R12] = from->r12,
        [REG_R13] = from->r13,
        [REG_R14] = from->r14,
        [REG_R15] = from->r15,
        [REG_RDI] = from->rdi,
        [REG_RSI] = from->rsi,
        [REG_RBP] = from->rbp,
        [REG_RBX] = from->rbx,
        [REG_RDX] = from->rdx,
        [REG_RAX] = from->rax,
        [REG_RCX] = from->rcx,
        [REG_RSP] = from->rsp,
        [REG_RIP] = from->rip,
        [REG_EFL] = from->eflags,
        [REG_CSGSFS] = from->cs | from->ss << 48,
    };
    memcpy(to, values, sizeof values);
    /* rt_sigreturn restarts no system call, so the frame leads back to the instruction that made it. */
    if (tracee_is_waiting(tracee)) {
        to[REG_RAX] = (greg_t)from->orig_rax;
        to[REG_RIP] -= SYSTEM_CALL_INSTRUCTION_BYTES;
    }
}

/* ptrace gives room for every feature; rt_sigreturn accepts no more than the thread may use. */
static uint32_t bytes_in_use(uint64_t features)
{
    uint32_t end = LEAST_EXTENDED_BYTES;
    for (unsigned feature = 2; feature < 64; feature++) {
        unsigned size = 0, offset = 0, unused = 0;
        if (features >> feature & 1 && __get_cpuid_count(0xd, feature, &size, &offset, &unused, &unused))
            end = MAX(end, offset + size);
    }
    return end;
}

/* Returns their size. */
static size_t fill_vectors(uint8_t *to, const ThreadState *state)
{
    struct _fpx_sw_bytes description = {0};
    size_t size_bytes = state->vector_bytes;
    memcpy(to, state->vectors, size_bytes);
    if (state->vector_set == NT_X86_XSTATE) {
        uint64_t features = 0;
        uint32_t end_mark = FP_XSTATE_MAGIC2;
        memcpy(&features, to + FEATURES_OFFSET, sizeof features);
        description.magic1 = FP_XSTATE_MAGIC1;
        description.xstate_bv = features | 3;
        description.xstate_size = bytes_in_use(features);
        size_bytes = description.extended_size = description.xstate_size + sizeof end_mark;
        memcpy(to + description.xstate_size, &end_mark, sizeof end_mark);
    }
    memcpy(to + DESCRIPTION_OFFSET, &description, sizeof description);
    return size_bytes;
}

GBytes *signal_frame_build(const Tracee *tracee, const ThreadState *state, uint64_t address)
{
    /* The kernel rejects a signal stack of size 0, and so leaves the thread's own in place. */
    ucontext_t *context = g_malloc0(VECTORS_OFFSET + state->vector_bytes + sizeof(uint32_t));
    fill_registers(context->uc_mcontext.gregs, tracee);
    context->uc_mcontext.fpregs = (fpregset_t)(address + VECTORS_OFFSET);
    memcpy(&context->uc_sigmask, &state->signal_mask, sizeof state->signal_mask);
    size_t vector_bytes = fill_vectors((uint8_t *)context + VECTORS_OFFSET, state);
    return g_bytes_new_take(context, VECTORS_OFFSET + vector_bytes);
}
