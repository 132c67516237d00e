/* Finds and reads a module's symbol table. Nothing in the file is trusted to be in range. */
#include "preload/patch/symbol_file.h"

#include "preload/sys/dynamic.h"
#include "preload/sys/kernel.h"
#include "preload/sys/pages.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/*
 * Pages that were read are dropped this often, or a large table would raise the program's peak of RSS. Names
 * lie at random. Of the table only what is past is dropped, since the kernel maps pages ahead.
 */
enum { NAMES_BETWEEN_DROPS = 8192, SYMBOLS_BETWEEN_DROPS = 32768 };

static bool holds(const SymbolFile *file, uint64_t offset, uint64_t size_bytes)
{
    return offset <= file->size_bytes && size_bytes <= file->size_bytes - offset;
}

static bool has_contents(const SymbolFile *file, const ElfW(Shdr) * section)
{
    return section->sh_type != SHT_NOBITS && section->sh_size && !(section->sh_flags & SHF_COMPRESSED) &&
           holds(file, section->sh_offset, section->sh_size);
}

/* The string at an offset of a section, or "". */
static const char *string_at(const SymbolFile *file, size_t index, size_t offset)
{
    const ElfW(Shdr) *section = &file->sections[index < file->section_count ? index : 0];
    bool is_sound = has_contents(file, section) && offset < section->sh_size &&
                    !file->bytes[section->sh_offset + section->sh_size - 1];
    return is_sound ? file->bytes + section->sh_offset + offset : "";
}

static bool read_sections(SymbolFile *file)
{
    const ElfW(Ehdr) *header = (const void *)file->bytes;
    if (!holds(file, 0, sizeof *header) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_shoff % sizeof(uint64_t) || !header->e_shnum ||
        !holds(file, header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr))))
        return false;
    file->sections = (const void *)(file->bytes + header->e_shoff);
    file->section_count = header->e_shnum;
    for (const ElfW(Shdr) *section = file->sections; section < file->sections + header->e_shnum; section++)
        if (section->sh_type == SHT_SYMTAB && has_contents(file, section) &&
            section->sh_offset % sizeof(uint64_t) == 0)
            file->table = section;
    return true;
}

/* Without a build id, the module's own file is known by its segments, and later by each function's code. */
static bool is_of_module(const SymbolFile *file, const LoadedModule *module)
{
    size_t id_bytes = 0;
    const uint8_t *id = module_build_id(module, &id_bytes);
    for (const ElfW(Shdr) *section = file->sections; id && section < file->sections + file->section_count;
         section++)
        if (section->sh_type == SHT_NOTE && has_contents(file, section) &&
            memmem(file->bytes + section->sh_offset, section->sh_size, id, id_bytes))
            return true;
    const ElfW(Ehdr) *header = (const void *)file->bytes;
    Segments loaded = dynamic_segments(module->map);
    size_t bytes = loaded.count * sizeof *loaded.headers;
    return !id && bytes && holds(file, header->e_phoff, bytes) &&
           memcmp(file->bytes + header->e_phoff, loaded.headers, bytes) == 0;
}

static bool map_file(SymbolFile *file, const LoadedModule *module, const char *path)
{
    *file = (SymbolFile){.bias = module->bias};
    int fd = kernel_open_high(path, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return false;
    struct stat status = {0};
    KERNEL(SYS_fstat, fd, &status);
    file->size_bytes = (size_t)status.st_size;
    file->bytes = S_ISREG(status.st_mode) ? pages_map_to_read(fd, file->size_bytes) : NULL;
    KERNEL(SYS_close, fd);
    if (file->bytes && read_sections(file) && is_of_module(file, module))
        return true;
    symbol_file_close(file);
    return false;
}

static bool open_table(SymbolFile *file, const LoadedModule *module, const Text *path)
{
    if (!path->is_cut && map_file(file, module, path->data) && file->table)
        return true;
    symbol_file_close(file);
    return false;
}

static void add_debug_link(const SymbolFile *file, Text *link)
{
    const ElfW(Ehdr) *header = (const void *)file->bytes;
    for (const ElfW(Shdr) *section = file->sections; section < file->sections + file->section_count;
         section++)
        if (has_contents(file, section) &&
            strcmp(string_at(file, header->e_shstrndx, section->sh_name), ".gnu_debuglink") == 0)
            text_add_bytes(link, file->bytes + section->sh_offset,
                           strnlen(file->bytes + section->sh_offset, section->sh_size));
}

static bool open_debug_file(SymbolFile *file, const LoadedModule *module, const char *module_path,
                            const char *link)
{
    size_t id_bytes = 0;
    const uint8_t *id = module_build_id(module, &id_bytes);
    if (!id)
        return false;
    char buffer[PATH_MAX];
    Text path = text_over(buffer, sizeof buffer);
    text_add(&path, "/usr/lib/debug/.build-id/");
    for (size_t i = 0; i < id_bytes; i++) {
        text_add_number(&path, id[i], 16, 2);
        text_add(&path, i ? "" : "/");
    }
    text_add(&path, ".debug");
    if (open_table(file, module, &path))
        return true;
    for (int is_in_folder = false; *link && is_in_folder <= true; is_in_folder++) {
        path = text_over(buffer, sizeof buffer);
        text_add_bytes(&path, module_path, (size_t)(text_file_name(module_path) - module_path));
        text_add(&path, is_in_folder ? ".debug/" : "");
        text_add(&path, link);
        if (open_table(file, module, &path))
            return true;
    }
    return false;
}

bool symbol_file_open(SymbolFile *file, const LoadedModule *module, const char *path)
{
    char buffer[NAME_MAX + 1];
    Text link = text_over(buffer, sizeof buffer);
    /* The kernel still has the program's file after a new build has taken its place. */
    if (map_file(file, module, path) ||
        (!module->map->l_prev && map_file(file, module, "/proc/thread-self/exe"))) {
        if (file->table)
            return true;
        add_debug_link(file, &link);
        symbol_file_close(file);
    }
    return open_debug_file(file, module, path, link.data);
}

void symbol_file_close(SymbolFile *file)
{
    pages_unmap((void *)file->bytes, file->size_bytes);
    *file = (SymbolFile){0};
}

/* Every process that might have an allocator runs this over all its symbols, and few are of the types. */
static const ElfW(Sym) * skip_other_types(const ElfW(Sym) * entry, const ElfW(Sym) * end, unsigned types)
{
#pragma GCC unroll 4
    for (; entry < end; entry++)
        if (types >> ELF64_ST_TYPE(entry->st_info) & 1)
            break;
    return entry;
}

static void drop_pages(const SymbolFile *file, const void *end)
{
    KERNEL(SYS_madvise, file->bytes, (size_t)((const char *)end - file->bytes) & -page_bytes, MADV_DONTNEED);
}

void symbol_file_visit(const SymbolFile *file, unsigned types, void (*visit)(const Symbol *, void *context),
                       void *context)
{
    const ElfW(Sym) *entry = (const void *)(file->bytes + file->table->sh_offset);
    size_t name_count = 0;
    for (const ElfW(Sym) *last = entry + file->table->sh_size / sizeof *entry; entry < last;) {
        const ElfW(Sym) *end = last - entry > SYMBOLS_BETWEEN_DROPS ? entry + SYMBOLS_BETWEEN_DROPS : last;
        for (; (entry = skip_other_types(entry, end, types)) < end; entry++) {
            bool is_local = ELF64_ST_BIND(entry->st_info) == STB_LOCAL;
            if (entry->st_shndx != SHN_UNDEF)
                visit(&(Symbol){string_at(file, file->table->sh_link, entry->st_name),
                                {file->bias + entry->st_value, entry->st_size},
                                is_local,
                                !is_local && ELF64_ST_VISIBILITY(entry->st_other) == STV_DEFAULT,
                                entry->st_shndx},
                      context);
            if (++name_count % NAMES_BETWEEN_DROPS == 0)
                drop_pages(file, file->bytes + file->size_bytes);
        }
        if (end < last)
            drop_pages(file, end);
    }
}

bool symbol_file_has_same_code(const SymbolFile *file, const Symbol *symbol)
{
    if (symbol->section >= file->section_count)
        return false;
    const ElfW(Shdr) *section = &file->sections[symbol->section];
    uint64_t offset = section->sh_offset + (symbol->extent.start - file->bias - section->sh_addr);
    return section->sh_type == SHT_NOBITS ||
           (holds(file, offset, symbol->extent.size_bytes) &&
            memcmp(file->bytes + offset, (const void *)symbol->extent.start, symbol->extent.size_bytes) == 0);
}
