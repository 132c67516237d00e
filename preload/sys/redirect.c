/* Sends calls to a function elsewhere. */
#include "preload/sys/redirect.h"

#include "preload/sys/dynamic.h"
#include "preload/sys/kernel.h"
#include "preload/sys/lookup.h"
#include "preload/sys/pages.h"

#include <string.h>
#include <sys/mman.h>

/* The protection that the loader gave a page. It makes only whole pages of the relocated part read-only. */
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

/* Writes words into a module. Read-only pages stay writable until the writer moves on or ends. */
typedef struct {
    const struct link_map *module;
    uintptr_t open_start;
    uintptr_t open_end;
    int protection; /* what the open pages go back to */
} Writer;

static void writer_end(Writer *writer)
{
    if (writer->open_end)
        KERNEL(SYS_mprotect, writer->open_start, writer->open_end - writer->open_start, writer->protection);
    writer->open_start = writer->open_end = 0;
}

static bool writer_open(Writer *writer, uintptr_t address)
{
    uintptr_t page = address & -page_bytes;
    int protection = protection_of(writer->module, address);
    if (protection & PROT_WRITE || (page >= writer->open_start && page < writer->open_end))
        return true;
    if (protection == PROT_NONE || KERNEL(SYS_mprotect, page, page_bytes, protection | PROT_WRITE))
        return false;
    if (protection != writer->protection ||
        (page != writer->open_end && page + page_bytes != writer->open_start))
        writer_end(writer);
    writer->open_start = page == writer->open_end ? writer->open_start : page;
    writer->open_end = page < writer->open_end ? writer->open_end : page + page_bytes;
    writer->protection = protection;
    return true;
}

static void writer_store(Writer *writer, uintptr_t address, uintptr_t value)
{
    if (*(uintptr_t *)address != value && writer_open(writer, address))
        __atomic_store_n((uintptr_t *)address, value, __ATOMIC_RELEASE);
}

typedef struct {
    void *(*new_target)(const Reference *reference, const Redirection *entry); /* NULL to leave the slot */
    const Redirection *redirections;
    size_t count;
    Writer writer;
} Change;

static void change_reference(const Reference *reference, void *argument)
{
    Change *change = argument;
    for (size_t i = 0; i < change->count; i++) {
        const Redirection *entry = &change->redirections[i];
        if (!entry->from || *reference->name != *entry->name || strcmp(reference->name, entry->name) != 0)
            continue;
        void *target = change->new_target(reference, entry);
        if (target)
            writer_store(&change->writer, (uintptr_t)reference->slot, (uintptr_t)target);
    }
}

static void change_references(const struct link_map *module, ReferenceKinds kinds, Change change)
{
    change.writer.module = module;
    lookup_each_reference(module, kinds, change_reference, &change);
    writer_end(&change.writer);
}

static void *hook_if_bound(const Reference *reference, const Redirection *entry)
{
    return *reference->slot == entry->from ? entry->to : NULL;
}

static void *hook_unless_bound_elsewhere(const Reference *reference, const Redirection *entry)
{
    return lookup_is_unbound(reference) ? entry->to : hook_if_bound(reference, entry);
}

static void *original_if_unbound(const Reference *reference, const Redirection *entry)
{
    return lookup_is_unbound(reference) ? entry->from : NULL;
}

void redirect_imports(const struct link_map *module, const Redirection *redirections, size_t count)
{
    change_references(module, REFERENCES_TO_IMPORTS,
                      (Change){hook_unless_bound_elsewhere, redirections, count, {0}});
}

void redirect_bound_imports(const struct link_map *module, const Redirection *redirections, size_t count)
{
    change_references(module, REFERENCES_TO_IMPORTS | REFERENCES_TO_OWN,
                      (Change){hook_if_bound, redirections, count, {0}});
}

void redirect_exempt_own_calls(const struct link_map *module, const Redirection *redirections, size_t count)
{
    if (count)
        change_references(module, REFERENCES_TO_OWN, (Change){original_if_unbound, redirections, count, {0}});
}

void redirect_constant_pointers(const struct link_map *module, const Redirection *redirections, size_t count)
{
    Writer writer = {.module = module};
    Segments segments = dynamic_segments(module);
    for (size_t i = 0; i < segments.count; i++) {
        if (segments.headers[i].p_type != PT_GNU_RELRO)
            continue;
        uintptr_t start = module->l_addr + segments.headers[i].p_vaddr;
        uintptr_t end = start + segments.headers[i].p_memsz;
        for (uintptr_t slot = start & -sizeof slot; slot + sizeof slot <= end; slot += sizeof slot)
            for (const Redirection *entry = redirections; entry < redirections + count; entry++)
                if (entry->from && *(void **)slot == entry->from)
                    writer_store(&writer, slot, (uintptr_t)entry->to);
    }
    writer_end(&writer);
}

void redirect_exports(const struct link_map *module, const Redirection *redirections, size_t count)
{
    Writer writer = {.module = module};
    for (const Redirection *entry = redirections; entry < redirections + count; entry++) {
        const ElfW(Sym) *symbol = entry->from ? lookup_symbol(module, entry->name) : NULL;
        if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
            module->l_addr + symbol->st_value == (uintptr_t)entry->from)
            writer_store(&writer, (uintptr_t)&symbol->st_value, (uintptr_t)entry->to - module->l_addr);
    }
    writer_end(&writer);
}
