/* sampler_skips() and sampled_blocks_exclude() once more, in code that runs wherever it is copied to. */
#include "preload/hooks/bypass.h"

#include "preload/record/failures.h"
#include "preload/record/sampled_blocks.h"
#include "preload/record/sampler.h"
#include "preload/sys/processor.h"

#if PROCESSOR_IS_PATCHED

/* From the thread pointer, so the same for every thread. */
static __attribute__((used)) intptr_t allowance_offset;

extern INTERNAL const uint8_t allocation_start[], allocation_end[], free_start[], free_end[];

/* It is never called: only inside a function can assembly take constants from C. */
static __attribute__((used)) void define_code(void)
{
    __asm__(".pushsection .rodata\n"
            "allocation_start:\n"
            "cmpb $0, skipped + %c[may_jump] - allocation_start(%%r11)\n"
            "je allocation_start - %c[hook]\n"
            "mov allowance_offset - allocation_start(%%r11), %%r10\n"
            "mov %%fs:(%%r10), %%rax\n"
            "sub %%rdi, %%rax\n"
            "jb allocation_start - %c[hook]\n"
            "sub sampler_extra_bytes - allocation_start(%%r11), %%rax\n"
            "jb allocation_start - %c[hook]\n"
            "mov %%rax, %%fs:(%%r10)\n"
            "allocation_end:\n"

            "free_start:\n"
            "mov %%rdi, %%rax\n"
            "shr $%c[shift], %%rax\n"
            "and block_filter + %c[mask] - free_start(%%r11), %%rax\n"
            "add block_filter + %c[counts] - free_start(%%r11), %%rax\n"
            "cmpb $0, (%%rax)\n"
            "jne free_start - %c[hook]\n"
            "free_end:\n"
            ".popsection"
            :
            : [hook] "i"(BYPASS_HOOK_DISTANCE), [may_jump] "i"(offsetof(SkippedCalls, may_jump)),
              [shift] "i"(BLOCK_FILTER_SHIFT), [mask] "i"(offsetof(BlockFilter, mask)),
              [counts] "i"(offsetof(BlockFilter, counts)));
}

Bypass bypass_of_allocation(void)
{
    allowance_offset = (char *)&sampler_allowance - (char *)__builtin_thread_pointer();
    return (Bypass){allocation_start, (uintptr_t)allocation_end - (uintptr_t)allocation_start};
}

Bypass bypass_of_free(void)
{
    return (Bypass){free_start, (uintptr_t)free_end - (uintptr_t)free_start};
}

#else

Bypass bypass_of_allocation(void)
{
    return (Bypass){0};
}

Bypass bypass_of_free(void)
{
    return (Bypass){0};
}

#endif
