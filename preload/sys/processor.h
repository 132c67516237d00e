/*
 * All that the recorder knows of the processor. Each processor has one file, which defines:
 *
 *   PROCESSOR_AUDIT_ARCH               what a seccomp filter calls it
 *   PROCESSOR_VDSO_GETTIME             the name of the vDSO's clock_gettime
 *   PROCESSOR_CALL_ON_STACK            the body, in assembly, of f(argument, work, stack_top), which calls
 *                                      work(argument) on that stack and leaves a frame for debuggers
 *   PROCESSOR_JUMP_BY_TABLE()          the body of f(index, ...), which leaves the stack and all arguments as
 *                                      they are. It jumps to `function` if the index is below `count` and its
 *                                      byte of `table` is set, and else to where `pointer` points
 *   PROCESSOR_IS_PATCHED               whether patch/ knows its instructions
 *   REGISTER_SP, _FP, _BX              DWARF's numbers for the stack pointer, the frame pointer, and the
 *                                      saved register in which some frames keep their address
 *   processor_system_call()            returns the kernel's result as it is
 *   processor_counter()                a count that rises steadily; it faults if the thread has turned it off
 *   processor_counts_per_ms()          its rate, roughly; this may fault too
 *   processor_has_shadow_stack()       whether returns are checked against a second stack
 *   processor_plain_return_address()   a return address without the bits that are no part of the address
 */
#pragma once

#if defined(__x86_64__)
#include "preload/sys/processor_x86_64.h"
#elif defined(__aarch64__)
#include "preload/sys/processor_aarch64.h"
#else
#error "heapprof records on x86-64 and aarch64 only"
#endif
