/*
 * Unwinds with libunwind, which reads the rules through the functions here. Those
 * of libunwind-ptrace open the modules' files, which may have been replaced or lie in a container.
 */
#include "companion/attach/unwinder.h"

#include <dwarf.h>
#include <errno.h>
#include <libunwind.h>
#include <string.h>
#include <sys/mman.h>

/* libunwind exports this for readers of other processes, but its headers leave it out. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t address, unw_dyn_info_t *table,
                        unw_proc_info_t *info, int needs_rules, void *argument);

/*
 * libunwind tries mincore as it starts, for stacks of its own process, which we never ask it about. systemd's
 * usual filter kills for that call, so the command has one that fails without asking the kernel.
 */
int mincore(G_GNUC_UNUSED void *start, G_GNUC_UNUSED size_t length, G_GNUC_UNUSED unsigned char *vector)
{
    errno = ENOSYS;
    return -1;
}

enum { CACHED_BYTES = 4096 };

struct Unwinder {
    UnwindSource source;
    unw_addr_space_t space;
    const struct user_regs_struct *registers;
    /* libunwind asks for one word at a time, even to read one byte. */
    uint64_t cached_address;
    bool has_cached;
    uint8_t cached[CACHED_BYTES];
};

/* The start of .eh_frame_hdr, in the one form that linkers write. A sorted table of offset pairs follows. */
typedef struct {
    uint8_t version;
    uint8_t frames_encoding;
    uint8_t count_encoding;
    uint8_t table_encoding;
    int32_t frames_offset;
    uint32_t count;
} TableHeader;

static bool is_known_form(const TableHeader *header)
{
    return header->version == 1 && header->frames_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
           header->count_encoding == DW_EH_PE_udata4 &&
           header->table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4);
}

static int find_procedure(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *info, int needs_rules,
                          void *argument)
{
    const UnwindSource *source = &((const Unwinder *)argument)->source;
    UnwindTable found = source->find_table(source->context, address);
    uint64_t header_address = found.header_address;
    TableHeader header;
    if (!header_address || !source->read(source->context, header_address, &header, sizeof header) ||
        !is_known_form(&header))
        return -UNW_ENOINFO;
    unw_dyn_info_t table = {
        .start_ip = found.start,
        .end_ip = found.end,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = header_address,
                  .table_data = header_address + sizeof header,
                  .table_len = header.count},
    };
    return search_unwind_table(space, address, &table, info, needs_rules, argument);
}

/* libunwind frees what its own search returned. */
static void release_procedure(G_GNUC_UNUSED unw_addr_space_t space, G_GNUC_UNUSED unw_proc_info_t *info,
                              G_GNUC_UNUSED void *argument)
{
}

static int find_no_generated_rules(G_GNUC_UNUSED unw_addr_space_t space, G_GNUC_UNUSED unw_word_t *list,
                                   G_GNUC_UNUSED void *argument)
{
    return -UNW_ENOINFO;
}

static int read_word(G_GNUC_UNUSED unw_addr_space_t space, unw_word_t address, unw_word_t *value,
                     int is_write, void *argument)
{
    Unwinder *unwinder = argument;
    uint64_t offset = address % CACHED_BYTES;
    if (is_write)
        return -UNW_EINVAL;
    if (offset + sizeof *value > CACHED_BYTES)
        return unwinder->source.read(unwinder->source.context, address, value, sizeof *value) ? 0
                                                                                              : -UNW_EINVAL;
    if (!unwinder->has_cached || unwinder->cached_address != address - offset) {
        unwinder->cached_address = address - offset;
        unwinder->has_cached =
            unwinder->source.read(unwinder->source.context, address - offset, unwinder->cached, CACHED_BYTES);
    }
    memcpy(value, unwinder->cached + offset, sizeof *value);
    return unwinder->has_cached ? 0 : -UNW_EINVAL;
}

static int read_register(G_GNUC_UNUSED unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                         int is_write, void *argument)
{
    const struct user_regs_struct *from = ((const Unwinder *)argument)->registers;
    /* In the order of their DWARF numbers, which libunwind uses too. */
    const unw_word_t values[] = {from->rax, from->rdx, from->rcx, from->rbx, from->rsi, from->rdi,
                                 from->rbp, from->rsp, from->r8,  from->r9,  from->r10, from->r11,
                                 from->r12, from->r13, from->r14, from->r15, from->rip};
    if (is_write || (size_t)number >= G_N_ELEMENTS(values))
        return -UNW_EBADREG;
    *value = values[number];
    return 0;
}

Unwinder *unwinder_new(UnwindSource source)
{
    unw_accessors_t accessors = {
        .find_proc_info = find_procedure,
        .put_unwind_info = release_procedure,
        .get_dyn_info_list_addr = find_no_generated_rules,
        .access_mem = read_word,
        .access_reg = read_register,
    };
    Unwinder *unwinder = g_new0(Unwinder, 1);
    unwinder->source = source;
    unwinder->space = unw_create_addr_space(&accessors, 0);
    if (!unwinder->space)
        g_error("no memory is left for libunwind");
    unw_set_caching_policy(unwinder->space, UNW_CACHE_GLOBAL);
    return unwinder;
}

void unwinder_free(Unwinder *unwinder)
{
    unw_destroy_addr_space(unwinder->space);
    g_free(unwinder);
}

static ThreadFrame read_frame(unw_cursor_t *cursor, uint64_t address)
{
    static const unw_regnum_t saved[FRAME_SAVED_REGISTERS] = {UNW_X86_64_RBX, UNW_X86_64_RBP, UNW_X86_64_R12,
                                                              UNW_X86_64_R13, UNW_X86_64_R14, UNW_X86_64_R15};
    ThreadFrame frame = {.address = address};
    unw_get_reg(cursor, UNW_REG_SP, &frame.sp);
    for (size_t i = 0; i < FRAME_SAVED_REGISTERS; i++)
        unw_get_reg(cursor, saved[i], &frame.saved[i]);
    return frame;
}

void unwinder_walk(Unwinder *unwinder, const struct user_regs_struct *registers, ThreadStack *stack)
{
    unwinder->registers = registers;
    unwinder->has_cached = false;
    stack->count = 0;
    stack->is_in_handler = stack->has_failed = false;
    unw_cursor_t cursor;
    unw_word_t address = 0;
    bool has_frame = unw_init_remote(&cursor, unwinder->space, unwinder) == 0;
    while (has_frame && stack->count < THREAD_STACK_MAX_FRAMES &&
           unw_get_reg(&cursor, UNW_REG_IP, &address) == 0) {
        stack->frames[stack->count++] = read_frame(&cursor, address);
        int result = unw_step(&cursor);
        has_frame = result > 0;
        stack->has_failed = result < 0;
        stack->is_in_handler |= unw_is_signal_frame(&cursor) > 0;
    }
}
