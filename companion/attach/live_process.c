/* Reads a running process's modules with libdw. */
#include "companion/attach/live_process.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

struct LiveProcess {
    pid_t pid;
    Dwfl *dwfl;
    GArray *modules;
};

/* The path is the process's own, and may mean another file to us. A device is never opened. */
static int find_elf(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base, char **file_name,
                    Elf **elf)
{
    const LiveProcess *process = *context;
    g_autofree char *path = g_strdup_printf("/proc/%d/root%s", process->pid, name);
    struct stat status;
    if (*name == '/' && stat(path, &status) == 0) {
        int fd = S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
        if (fd >= 0 || !S_ISREG(status.st_mode))
            return fd;
    }
    /* This is the name under which libdw reads a module from memory. */
    g_autofree char *in_memory = g_strdup_printf("[vdso: %d]", process->pid);
    return dwfl_linux_proc_find_elf(module, context, in_memory, base, file_name, elf);
}

static int find_no_debug_file(G_GNUC_UNUSED Dwfl_Module *module, G_GNUC_UNUSED void **context,
                              G_GNUC_UNUSED const char *name, G_GNUC_UNUSED Dwarf_Addr base,
                              G_GNUC_UNUSED const char *file_name, G_GNUC_UNUSED const char *link,
                              G_GNUC_UNUSED GElf_Word checksum, G_GNUC_UNUSED char **debug_file_name)
{
    return -1;
}

static int add_module(Dwfl_Module *handle, void **context, const char *name, Dwarf_Addr start, void *argument)
{
    LiveProcess *process = argument;
    LiveModule module = {.path = name, .start = start, .handle = handle};
    dwfl_module_info(handle, NULL, NULL, &module.end, NULL, NULL, NULL, NULL);
    g_array_append_val(process->modules, module);
    *context = process;
    return DWARF_CB_OK;
}

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    bool is_code;
    const char *path;
} Mapping;

/* A line is: start-end rwxp offset device inode path */
static Mapping mapping_parse(const char *line)
{
    Mapping mapping = {.path = ""};
    char *cursor = NULL;
    mapping.start = g_ascii_strtoull(line, &cursor, 16);
    if (*cursor != '-')
        return mapping;
    mapping.end = g_ascii_strtoull(cursor + 1, &cursor, 16);
    mapping.is_code = cursor[3] == 'x';
    mapping.file_offset = g_ascii_strtoull(cursor + 5, &cursor, 16);
    mapping.path = cursor + strcspn(cursor, "/[");
    return mapping;
}

/*
 * A module is a run of mappings of one file, with code among them. A program that prints backtraces also maps
 * its libraries as plain data, perhaps right beside the real ones, so libdw's own grouping will not do.
 */
static bool report_modules(const LiveProcess *process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", process->pid);
    g_autofree char *maps = NULL;
    if (!g_file_get_contents(path, &maps, NULL, NULL))
        return false;
    g_auto(GStrv) lines = g_strsplit(maps, "\n", -1);
    Mapping module = {.path = ""};
    for (char **line = lines; *line; line++) {
        Mapping mapping = mapping_parse(*line);
        if (g_str_equal(mapping.path, module.path) && (mapping.file_offset || mapping.is_code)) {
            module.end = mapping.end;
            module.is_code |= mapping.is_code;
            continue;
        }
        if (module.is_code && !module.file_offset &&
            (*module.path == '/' || g_str_equal(module.path, "[vdso]")))
            dwfl_report_module(process->dwfl, module.path, module.start, module.end);
        module = mapping;
    }
    return dwfl_report_end(process->dwfl, NULL, NULL) == 0;
}

LiveProcess *live_process_open(pid_t pid)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = find_elf, .find_debuginfo = find_no_debug_file};
    LiveProcess *process = g_new(LiveProcess, 1);
    *process = (LiveProcess){pid, dwfl_begin(&callbacks), g_array_new(FALSE, FALSE, sizeof(LiveModule))};
    if (process->dwfl && report_modules(process) &&
        dwfl_getmodules(process->dwfl, add_module, process, 0) == 0 &&
        dwfl_linux_proc_attach(process->dwfl, pid, true) == 0)
        return process;
    live_process_close(process);
    return NULL;
}

void live_process_close(LiveProcess *process)
{
    dwfl_end(process->dwfl);
    g_array_unref(process->modules);
    g_free(process);
}

const GArray *live_process_modules(const LiveProcess *process)
{
    return process->modules;
}

uint64_t live_module_symbol(const LiveModule *module, const char *name)
{
    int count = dwfl_module_getsymtab(module->handle);
    size_t length = strlen(name);
    for (int i = count > 0 ? dwfl_module_getsymtab_first_global(module->handle) : 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        const char *found = dwfl_module_getsym_info(module->handle, i, &symbol, &address, NULL, NULL, NULL);
        /* A full symbol table spells the version into the name. */
        if (found && symbol.st_shndx != SHN_UNDEF && strncmp(found, name, length) == 0 &&
            (!found[length] || g_str_has_prefix(found + length, "@@")))
            return address;
    }
    return 0;
}

typedef struct {
    LiveFrame *frames;
    size_t count;
    size_t capacity;
} Walk;

static int add_frame(Dwfl_Frame *frame, void *argument)
{
    Walk *walk = argument;
    Dwarf_Addr address = 0;
    bool is_activation = false;
    if (walk->count == walk->capacity || !dwfl_frame_pc(frame, &address, &is_activation))
        return DWARF_CB_ABORT;
    walk->frames[walk->count] = (LiveFrame){address, is_activation && walk->count > 0};
    walk->count++;
    return DWARF_CB_OK;
}

size_t live_process_stack(LiveProcess *process, pid_t tid, LiveFrame *frames, size_t capacity)
{
    Walk walk = {frames, 0, capacity};
    dwfl_getthread_frames(process->dwfl, tid, add_frame, &walk);
    return walk.count;
}
