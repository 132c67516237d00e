/* Sends calls to a function elsewhere. */
#include "preload/sys/redirect.h"

#include "preload/sys/dynamic.h"
#include "preload/sys/kernel.h"
#include "preload/sys/lookup.h"
#include "preload/sys/pages.h"

#include <string.h>
#include <sys/mman.h>

/* What the loader left a page as. It makes only whole pages of the relocated part read-only. */
static int protection_of(const struct link_map *module, uintptr_t address)
{
    Segments segments = dynamic_segments(module);
    int protection = PROT_NONE;
    for (const ElfW(Phdr) *segment = segments.headers; segment < segments.headers + segments.count;
         segment++) {
        uintptr_t start = module->l_addr + segment->p_vaddr;
        uintptr_t end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO && address >= (start & -page_bytes) &&
            address < (end & -page_bytes))
            return PROT_READ;
        if (segment->p_type == PT_LOAD && address >= start && address < end)
            protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

static void store(const struct link_map *module, uintptr_t address, uintptr_t value)
{
    int protection = protection_of(module, address);
    bool is_locked = !(protection & PROT_WRITE);
    uintptr_t page = address & -page_bytes;
    if (protection == PROT_NONE ||
        (is_locked && KERNEL(SYS_mprotect, page, page_bytes, protection | PROT_WRITE)))
        return;
    __atomic_store_n((uintptr_t *)address, value, __ATOMIC_RELEASE);
    if (is_locked)
        KERNEL(SYS_mprotect, page, page_bytes, protection);
}

static void redirect_slots(const struct link_map *module, bool are_calls, bool is_bound_only,
                           const Redirection *redirections, size_t count)
{
    DynamicTables tables = dynamic_tables(module);
    Relocations relocations = are_calls ? tables.of_calls : tables.of_data;
    for (size_t i = 0; relocations.entries && i < relocations.size_bytes / sizeof(ElfW(Rela)); i++) {
        const ElfW(Rela) *relocation = &relocations.entries[i];
        const ElfW(Sym) *symbol = &tables.symbols[ELF64_R_SYM(relocation->r_info)];
        uintptr_t slot = module->l_addr + relocation->r_offset;
        if (symbol == tables.symbols || (symbol->st_shndx != SHN_UNDEF && !is_bound_only) ||
            slot % sizeof(void *))
            continue;
        const char *name = tables.names + symbol->st_name;
        for (const Redirection *entry = redirections; entry < redirections + count; entry++) {
            if (!entry->from || *name != *entry->name || strcmp(name, entry->name) != 0)
                continue;
            void *target = *(void **)slot;
            if (target == entry->from || (are_calls && !is_bound_only && lookup_module(target) == module))
                store(module, slot, (uintptr_t)entry->to);
        }
    }
}

void redirect_imports(const struct link_map *module, const Redirection *redirections, size_t count)
{
    redirect_slots(module, false, false, redirections, count);
    redirect_slots(module, true, false, redirections, count);
}

void redirect_bound_imports(const struct link_map *module, const Redirection *redirections, size_t count)
{
    redirect_slots(module, false, true, redirections, count);
    redirect_slots(module, true, true, redirections, count);
}

void redirect_constant_pointers(const struct link_map *module, const Redirection *redirections, size_t count)
{
    Segments segments = dynamic_segments(module);
    for (size_t i = 0; i < segments.count; i++) {
        if (segments.headers[i].p_type != PT_GNU_RELRO)
            continue;
        uintptr_t start = module->l_addr + segments.headers[i].p_vaddr;
        uintptr_t end = start + segments.headers[i].p_memsz;
        for (uintptr_t slot = start & -sizeof slot; slot + sizeof slot <= end; slot += sizeof slot)
            for (const Redirection *entry = redirections; entry < redirections + count; entry++)
                if (entry->from && *(void **)slot == entry->from)
                    store(module, slot, (uintptr_t)entry->to);
    }
}

void redirect_exports(const struct link_map *module, const Redirection *redirections, size_t count)
{
    for (const Redirection *entry = redirections; entry < redirections + count; entry++) {
        const ElfW(Sym) *symbol = entry->from ? lookup_symbol(module, entry->name) : NULL;
        if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
            module->l_addr + symbol->st_value == (uintptr_t)entry->from)
            store(module, (uintptr_t)&symbol->st_value, (uintptr_t)entry->to - module->l_addr);
    }
}
