/* Moving the first instructions of functions, and the decoder beside objdump. */
#include "preload/patch/detour.h"
#include "preload/patch/instruction.h"
#include "preload/sys/pages.h"
#include "preload/sys/processor.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#if PROCESSOR_IS_PATCHED
#define FUNCTION(name, code)                                                                                 \
    long name(long);                                                                                         \
    extern const char name##_end[];                                                                          \
    __asm__(".pushsection .text\n.balign 16, 0xcc\n" #name ":\n" code "\n" #name "_end:\n"                   \
            ".balign 16, 0xcc\n.popsection")

FUNCTION(reads_data,
         "mov 1f(%rip), %rax; add %rdi, %rax; ret; .pushsection .rodata; 1: .quad 40; .popsection");
FUNCTION(branches, "test %edi, %edi; jz 1f; mov $7, %eax; ret; 1: mov $9, %eax; ret");
FUNCTION(helper, "lea 100(%rdi), %rax; ret");
FUNCTION(calls, "push %rbx; call helper; pop %rbx; inc %rax; ret");
FUNCTION(is_short, "mov %edi, %eax; ret");
FUNCTION(doubles, "lea (%rdi, %rdi), %rax; nop; ret");
FUNCTION(hooks_from_ten,
         "0: cmp 1f - 0b(%r11), %rdi; jae 0b - 24; .pushsection .text, 1; 1: .quad 10; .popsection");
FUNCTION(loops_back, "xor %eax, %eax; 1: inc %eax; dec %edi; jnz 1b; ret");
FUNCTION(calls_by_register, "call *%rdi; nop; nop; nop; ret");

static int hook_count;

static long hook(long argument, Original original)
{
    hook_count++;
    return ((long (*)(long))original_function(original))(argument);
}

#define DETOUR(name)                                                                                         \
    {                                                                                                        \
        {(uintptr_t)(name), (uintptr_t)name##_end - (uintptr_t)(name)}, (void *)hook, #name,                 \
        {                                                                                                    \
            0                                                                                                \
        }                                                                                                    \
    }

static void moved_code_does_what_it_did(void **state)
{
    (void)state;
    Detour detours[] = {DETOUR(reads_data), DETOUR(branches), DETOUR(calls), DETOUR(is_short)};
    AddressRange text = {(uintptr_t)reads_data, (uintptr_t)is_short_end + 16 - (uintptr_t)reads_data};
    DetourSet set;
    const char *culprit = NULL;
    assert_int_equal(detours_prepare(detours, COUNT_OF(detours), text, &set, &culprit), LINKED_RECORDED);
    assert_false(detours_are_applied(&set));
    assert_true(detours_apply(&set, text));
    assert_true(detours_are_applied(&set));
    assert_int_equal(reads_data(2), 42);
    assert_int_equal(branches(1), 7);
    assert_int_equal(branches(0), 9);
    assert_int_equal(calls(5), 106);
    assert_int_equal(is_short(3), 3);
    assert_int_equal(hook_count, 5);
}

static void a_bypass_chooses_the_calls_that_reach_the_hook(void **state)
{
    (void)state;
    Detour detour = DETOUR(doubles);
    detour.bypass =
        (Bypass){(const uint8_t *)hooks_from_ten, (uintptr_t)hooks_from_ten_end - (uintptr_t)hooks_from_ten};
    DetourSet set;
    const char *culprit = NULL;
    assert_int_equal(detours_prepare(&detour, 1, detour.code, &set, &culprit), LINKED_RECORDED);
    assert_true(detours_apply(&set, detour.code));
    hook_count = 0;
    for (long i = 0; i < 13; i++)
        assert_int_equal(doubles(i), 2 * i);
    assert_int_equal(hook_count, 3);
}

static void one_function_that_cannot_move_stops_all(void **state)
{
    (void)state;
    Detour obstacles[] = {DETOUR(loops_back), DETOUR(calls_by_register)};
    for (size_t i = 0; i < COUNT_OF(obstacles); i++) {
        Detour detours[] = {DETOUR(helper), obstacles[i]};
        DetourSet set;
        const char *culprit = NULL;
        assert_int_equal(detours_prepare(detours, 2, detours[0].code, &set, &culprit), LINKED_IMMOVABLE);
        assert_string_equal(culprit, obstacles[i].name);
        assert_int_equal(set.patch_count, 0);
    }
}

/* Returns whether the decoder knows it. A line is an address, a tab, the bytes, a tab and the text. */
static bool check_line(char *line)
{
    char *cursor = NULL;
    uintptr_t address = strtoul(line, &cursor, 16);
    char *text = strrchr(line, '\t');
    *text++ = '\0';
    uint8_t bytes[2 * INSTRUCTION_MAX_BYTES] = {0};
    size_t count = 0;
    for (cursor += 2; *cursor && *cursor != ' '; cursor++)
        bytes[count++] = (uint8_t)strtoul(cursor, &cursor, 16);
    Instruction found;
    /* objdump joins fwait to the instruction after it. */
    if (bytes[0] == 0x9b || !instruction_decode(bytes, sizeof bytes, &found))
        return false;
    if (found.size_bytes != count || !found.displacement_offset != !strstr(text, "(%rip)"))
        fail_msg("%s %s", line, text);
    if (found.is_branch || found.displacement_offset) {
        *strstr(text, " <") = '\0';
        assert_int_equal(found.target - (uintptr_t)bytes + address, strtoul(strrchr(text, ' '), NULL, 16));
    }
    return true;
}

static void lengths_and_targets_in_libc_are_those_of_objdump(void **state)
{
    (void)state;
    Dl_info libc;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc));
    setenv("FILE", libc.dli_fname, true);
    FILE *listing = popen("objdump -d --insn-width=16 -j .text \"$FILE\"", "r"); // NOLINT(cert-env33-c)
    size_t count = 0;
    size_t known_count = 0;
    for (char line[1024]; fgets(line, sizeof line, listing);) {
        if (strstr(line, ":\t")) {
            count++;
            known_count += check_line(line);
        }
    }
    assert_int_equal(pclose(listing), 0);
    assert_true(count > 100000 && known_count > count - count / 1000);
}

int main(void)
{
    pages_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moved_code_does_what_it_did),
        cmocka_unit_test(a_bypass_chooses_the_calls_that_reach_the_hook),
        cmocka_unit_test(one_function_that_cannot_move_stops_all),
        cmocka_unit_test(lengths_and_targets_in_libc_are_those_of_objdump),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
int main(void)
{
    puts("1..0 # SKIP needs x86-64");
}
#endif
