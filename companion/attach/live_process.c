/* Reads the symbols of a running process's modules with libdw. */
#include "companion/attach/live_process.h"

#include "companion/watch/process_facts.h"
#include "companion/watch/smaps.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

struct LiveProcess {
    pid_t pid;
    Dwfl *dwfl;
    GArray *modules;
};

/* Opens a module's path under the process's own root, unless it is a device. */
static int find_elf(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base, char **file_name,
                    Elf **elf)
{
    const LiveProcess *process = *context;
    g_autofree char *path = process_path(process->pid, name);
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

static bool continues(const SmapsEntry *module, const SmapsEntry *next)
{
    return g_str_equal(next->name, module->name) && (next->file_offset || next->is_code);
}

/*
 * A module is a run of mappings of one file, with code among them. A program that prints backtraces also maps
 * its libraries as plain data, perhaps right beside the real ones, so libdw's own grouping will not do.
 */
static bool report_modules(const LiveProcess *process)
{
    g_autoptr(Smaps) mappings = smaps_read_maps(process->pid);
    if (!mappings)
        return false;
    for (guint i = 0; i < mappings->entries->len;) {
        SmapsEntry module = *smaps_at(mappings, i++);
        for (; i < mappings->entries->len && continues(&module, smaps_at(mappings, i)); i++) {
            module.end = smaps_at(mappings, i)->end;
            module.is_code |= smaps_at(mappings, i)->is_code;
        }
        if (module.is_code && !module.file_offset &&
            (*module.name == '/' || g_str_equal(module.name, "[vdso]")))
            dwfl_report_module(process->dwfl, module.name, module.start, module.end);
    }
    return dwfl_report_end(process->dwfl, NULL, NULL) == 0;
}

LiveProcess *live_process_open(pid_t pid)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = find_elf, .find_debuginfo = find_no_debug_file};
    LiveProcess *process = g_new(LiveProcess, 1);
    *process = (LiveProcess){pid, dwfl_begin(&callbacks), g_array_new(FALSE, FALSE, sizeof(LiveModule))};
    if (process->dwfl && report_modules(process) &&
        dwfl_getmodules(process->dwfl, add_module, process, 0) == 0)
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

const LiveModule *live_process_module_at(const LiveProcess *process, uint64_t address)
{
    for (guint i = 0; i < process->modules->len; i++) {
        const LiveModule *module = &g_array_index(process->modules, LiveModule, i);
        if (address >= module->start && address < module->end)
            return module;
    }
    return NULL;
}

uint64_t live_module_segment(const LiveModule *module, uint32_t type)
{
    GElf_Addr bias = 0;
    Elf *elf = dwfl_module_getelf(module->handle, &bias);
    GElf_Phdr segment;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == type)
            return bias + segment.p_vaddr;
    return 0;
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
