/* Looks at a running process through /proc. */
#include "companion/attach/target.h"

#include "analyzer/base/error.h"
#include "analyzer/base/proc_file.h"
#include "companion/watch/process_facts.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { START_UP_TRIES = 50, START_UP_WAIT_US = 10000, SEARCH_STEP_BYTES = 64 << 10 };

char *target_path(const Target *target, const char *path)
{
    return process_path(target->live_tid, path);
}

static long status_number(pid_t tid, const char *name)
{
    ProcFile status;
    proc_file_read_status(&status, tid);
    return (long)proc_file_number(&status, name, 0);
}

static pid_t first_live_thread(pid_t pid)
{
    g_autoptr(GArray) threads = process_threads(pid);
    for (guint i = 0; i < threads->len; i++)
        if (process_thread_lives(g_array_index(threads, pid_t, i)))
            return g_array_index(threads, pid_t, i);
    return 0;
}

bool target_refuse(const Target *target, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_SYSTEM, "cannot attach to %s: %s", target->label,
                reason);
    return false;
}

static const char *refusal_cause(const Target *target)
{
    g_autofree char *scope = NULL;
    g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &scope, NULL, NULL);
    if (scope && *scope == '3')
        return "kernel.yama.ptrace_scope is 3, until the next boot; start the program with 'heapprof record'";
    if (geteuid() == 0)
        return "even for root; in a container, add the capability SYS_PTRACE";
    if (geteuid() != target->uid)
        return "the process belongs to another user; run heapprof as root";
    if (scope && *scope != '0')
        return "kernel.yama.ptrace_scope forbids it; run heapprof as root, or set that to 0 with sysctl";
    return "the process has changed its user or has privileges, or a sandbox forbids it; run heapprof as "
           "root";
}

void target_explain_refusal(const Target *target, GError **error)
{
    long tracer = status_number(target->live_tid, "TracerPid");
    if (tracer)
        target_refuse(target, error, "process %ld is tracing it; detach that debugger first", tracer);
    else
        target_refuse(target, error, "ptrace is not permitted: %s", refusal_cause(target));
}

static char *executable_link(const Target *target)
{
    return g_strdup_printf("/proc/%d/exe", target->live_tid);
}

static bool is_executable(const Target *target, const LiveModule *module)
{
    g_autofree char *link = executable_link(target);
    g_autofree char *executable = g_file_read_link(link, NULL);
    return g_strcmp0(module->path, executable) == 0;
}

static CodeKind kind_of(const Target *target, const LiveModule *module)
{
    g_autofree char *name = g_path_get_basename(module->path);
    if (g_str_has_prefix(name, "ld-linux") || g_str_has_prefix(name, "ld-2."))
        return CODE_LOADER;
    /* The vDSO is called only by the C library. */
    if (g_str_has_prefix(name, "[vdso"))
        return CODE_LIBC;
    if (!live_module_symbol(module, "malloc"))
        return CODE_PROGRAM;
    if (live_module_symbol(module, "gnu_get_libc_version"))
        return CODE_LIBC;
    if (is_executable(target, module))
        return CODE_PROGRAM;
    return g_str_has_prefix(name, "libheapprof") ? CODE_RECORDER : CODE_ALLOCATOR;
}

bool target_refresh(Target *target, GError **error)
{
    target->live_tid = first_live_thread(target->pid);
    LiveProcess *process = target->live_tid ? live_process_open(target->live_tid) : NULL;
    if (!process)
        return target_refuse(target, error, "it has ended");
    g_clear_pointer(&target->process, live_process_close);
    target->process = process;
    target->libc = target->recorder = NULL;
    g_array_set_size(target->kinds, 0);
    const GArray *modules = live_process_modules(process);
    for (guint i = 0; i < modules->len; i++) {
        const LiveModule *module = &g_array_index(modules, LiveModule, i);
        CodeKind kind = kind_of(target, module);
        g_array_append_val(target->kinds, kind);
        /* Mappings grow downwards, so of several copies the last is the one that came with the program. */
        if (kind == CODE_LIBC && *module->path == '/')
            target->libc = module;
        else if (kind == CODE_RECORDER)
            target->recorder = module;
    }
    target->libc_malloc = target->libc ? live_module_symbol(target->libc, "malloc") : 0;
    return true;
}

CodeKind target_code_at(const Target *target, uint64_t address)
{
    for (guint i = 0; i < target->allocator_code->len; i++) {
        CodeRange code = g_array_index(target->allocator_code, CodeRange, i);
        if (address >= code.start && address < code.end)
            return CODE_ALLOCATOR;
    }
    const LiveModule *first = &g_array_index(live_process_modules(target->process), LiveModule, 0);
    const LiveModule *module = live_process_module_at(target->process, address);
    return module ? g_array_index(target->kinds, CodeKind, module - first) : CODE_PROGRAM;
}

static bool has_loader(const Target *target)
{
    for (guint i = 0; i < target->kinds->len; i++)
        if (g_array_index(target->kinds, CodeKind, i) == CODE_LOADER)
            return true;
    return false;
}

static bool check_state(const Target *target, GError **error)
{
    ProcFile status;
    proc_file_read_status(&status, target->live_tid);
    if (target->pid == getpid())
        return target_refuse(target, error, "that is this command; name the program to record");
    if (!proc_file_number(&status, "VmSize", 0))
        return target_refuse(target, error, "it is part of the kernel, and has no heap");
    if (*proc_file_text(&status, "State") == 'T')
        return target_refuse(target, error, "it is stopped; let it go on with 'kill -CONT %d'", target->pid);
    if (proc_file_number(&status, "Seccomp", 0) == 1)
        return target_refuse(target, error, "its strict seccomp mode allows no recorder to run");
    if (strstr(proc_file_text(&status, "x86_Thread_features"), "shstk"))
        return target_refuse(target, error, "it runs with a shadow stack; start it with 'heapprof record'");
    return true;
}

static bool open_memory(Target *target, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", target->live_tid);
    target->memory_fd = open(path, O_RDWR | O_CLOEXEC);
    if (target->memory_fd < 0 && errno != EACCES && errno != EPERM)
        return target_refuse(target, error, "%s: %s", path, g_strerror(errno));
    if (target->memory_fd < 0)
        target_explain_refusal(target, error);
    return target->memory_fd >= 0;
}

/* The loader of a program that has only just started may not have mapped the C library yet. */
static bool read_modules(Target *target, GError **error)
{
    for (int tries = 0; target_refresh(target, error); tries++) {
        if (target->libc || !has_loader(target) || tries == START_UP_TRIES)
            return true;
        g_usleep(START_UP_WAIT_US);
    }
    return false;
}

static bool check_program(const Target *target, GError **error)
{
    unsigned char identity[EI_NIDENT] = {0};
    if (!target->libc || !has_loader(target))
        return target_refuse(target, error,
                             "it is statically linked, or does not use glibc, so it cannot load the "
                             "recorder; link it dynamically with glibc");
    if (target_read(target, target->libc->start, identity, sizeof identity) &&
        identity[EI_CLASS] != ELFCLASS64)
        return target_refuse(target, error, "it is a 32-bit program; build it for 64 bits");
    if (!live_module_symbol(target->libc, "_dl_find_object"))
        return target_refuse(target, error, "its glibc is too old; the recorder needs 2.35 or later");
    g_autofree char *link = executable_link(target);
    const GArray *modules = live_process_modules(target->process);
    for (guint i = 0; i < modules->len; i++) {
        const LiveModule *module = &g_array_index(modules, LiveModule, i);
        if (is_executable(target, module) && live_module_symbol(module, "malloc") &&
            !allocator_code_find(module, link, target->allocator_code))
            return target_refuse(target, error,
                                 "it has a malloc of its own linked in, which is unknown or has no symbols; "
                                 "install its debug file, or link the allocator as a shared library");
    }
    return true;
}

Target *target_open(pid_t pid, GError **error)
{
    /* The id of any thread stands for its process. */
    pid_t process_id = (pid_t)status_number(pid, "Tgid");
    pid_t live_tid = process_id ? first_live_thread(process_id) : 0;
    g_autofree char *name = live_tid ? process_text(process_id, "comm") : NULL;
    if (!name) {
        g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_INPUT,
                    "cannot attach to process %d: no such process; find its id with 'pgrep NAME'", pid);
        return NULL;
    }
    g_autoptr(Target) target = g_new(Target, 1);
    *target = (Target){
        .pid = process_id,
        .live_tid = live_tid,
        .name = g_strdup(g_strchomp(name)),
        .uid = (uid_t)status_number(live_tid, "Uid"),
        .memory_fd = -1,
        .kinds = g_array_new(FALSE, FALSE, sizeof(CodeKind)),
        .allocator_code = g_array_new(FALSE, FALSE, sizeof(CodeRange)),
    };
    target->label = g_strdup_printf("process %d (%s)", target->pid, target->name);
    bool is_fit = check_state(target, error) && open_memory(target, error) && read_modules(target, error) &&
                  check_program(target, error);
    return is_fit ? g_steal_pointer(&target) : NULL;
}

void target_close(Target *target)
{
    if (target->memory_fd >= 0)
        close(target->memory_fd);
    g_clear_pointer(&target->process, live_process_close);
    g_array_unref(target->kinds);
    g_array_unref(target->allocator_code);
    g_free(target->name);
    g_free(target->label);
    g_free(target);
}

bool target_read(const Target *target, uint64_t address, void *data, size_t size_bytes)
{
    return pread(target->memory_fd, data, size_bytes, (off_t)address) == (ssize_t)size_bytes;
}

bool target_write(const Target *target, uint64_t address, const void *data, size_t size_bytes)
{
    return pwrite(target->memory_fd, data, size_bytes, (off_t)address) == (ssize_t)size_bytes;
}

bool target_is_alive(const Target *target)
{
    /* An address that is not mapped gives an error; an image that is gone gives the end of the file. */
    char byte = 0;
    return pread(target->memory_fd, &byte, 1, 0) != 0;
}

static uint64_t find_in_range(const Target *target, uint64_t start, uint64_t end, const void *bytes,
                              size_t size_bytes)
{
    g_autofree char *code = g_malloc(SEARCH_STEP_BYTES + size_bytes);
    for (uint64_t at = start; at < end; at += SEARCH_STEP_BYTES) {
        size_t length = MIN(SEARCH_STEP_BYTES + size_bytes, end - at);
        const char *found =
            target_read(target, at, code, length) ? memmem(code, length, bytes, size_bytes) : NULL;
        if (found)
            return at + (uint64_t)(found - code);
    }
    return 0;
}

uint64_t target_find_in_libc(const Target *target, const void *bytes, size_t size_bytes)
{
    uint64_t base = target->libc->start;
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    if (!target_read(target, base, &header, sizeof header))
        return 0;
    for (size_t i = 0; i < header.e_phnum; i++)
        if (target_read(target, base + header.e_phoff + i * sizeof segment, &segment, sizeof segment) &&
            segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            return find_in_range(target, base + segment.p_vaddr, base + segment.p_vaddr + segment.p_filesz,
                                 bytes, size_bytes);
    return 0;
}

static bool read_target(const void *target, uint64_t address, void *data, size_t size_bytes)
{
    return target_read(target, address, data, size_bytes);
}

static UnwindTable find_table(const void *target, uint64_t address)
{
    const LiveModule *module = live_process_module_at(((const Target *)target)->process, address);
    return module ? (UnwindTable){module->start, module->end, live_module_segment(module, PT_GNU_EH_FRAME)}
                  : (UnwindTable){0};
}

UnwindSource target_unwind_source(const Target *target)
{
    return (UnwindSource){read_target, find_table, target};
}
