/*
 * Sends all calls of a function to a hook, by a jump that is written over its first instructions. Those are
 * moved to a trampoline, through which the hook calls the function.
 *
 *   function:    jump to the bypass      stub:        load the trampoline's address, jump to the hook
 *                the rest                bypass:      jump to the stub, unless the hook is not needed
 *                                        trampoline:  the moved instructions, jump to the rest
 */
#pragma once

#include "preload/format/attach.h"
#include "preload/format/linked.h"
#include "preload/sys/real.h"

/*
 * A hook's last parameter: the function that it is to call. It travels in a floating-point register, which
 * leaves all the others as the caller set them.
 */
typedef double Original;

ALWAYS_INLINE Original original_from(void *function)
{
    return ((union {
               void *function;
               Original original;
           }){function})
        .original;
}

ALWAYS_INLINE void *original_function(Original original)
{
    return ((union {
               Original original;
               void *function;
           }){original})
        .function;
}

/*
 * Code that is copied in front of the trampoline. It runs off its end to call the function unseen, or jumps
 * BYPASS_HOOK_DISTANCE bytes before its start to reach the hook. It finds the address of its original in r11,
 * and may change only that, r10, rax and the flags. Without one, every call reaches the hook.
 */
typedef struct {
    const uint8_t *code;
    size_t size_bytes;
} Bypass;

/* Before a bypass lie the stub and the instruction that sets r11. */
enum { DETOUR_STUB_BYTES = 14, DETOUR_SET_R11_BYTES = 10 };
enum { BYPASS_HOOK_DISTANCE = DETOUR_STUB_BYTES + DETOUR_SET_R11_BYTES, BYPASS_MAX_BYTES = 54 };

typedef struct {
    AddressRange code;
    void *hook; /* NULL for code that is only searched for jumps, such as a function's cold part */
    const char *name;
    Bypass bypass;
} Detour;

/* The stubs and trampolines of one allocator, and the jumps that lead to them. All zero is an empty one. */
typedef struct {
    AddressRange pages;
    const CodePatch *patches;
    size_t patch_count;
} DetourSet;

/*
 * Makes the trampolines near `module`, the extent of the module, and changes none of its code. If any
 * function cannot be diverted, it leaves nothing behind, and `culprit` may be set to that function's name.
 */
LinkedState detours_prepare(const Detour *detours, size_t count, AddressRange module, DetourSet *set,
                            const char **culprit);

/* Writes all the jumps into `text`, the segment that holds them, or none. No other thread may be in there. */
bool detours_apply(const DetourSet *set, AddressRange text);

bool detours_are_applied(const DetourSet *set);

/* Whether a function is patched, or does nothing but jump to one that is. */
bool detours_divert(const DetourSet *set, const void *function);

/* Only if nothing leads to them. */
void detours_free(DetourSet *set);
