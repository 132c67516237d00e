/* Reads a module's segments. */
#include "analyzer/symbols/module_image.h"

#include "analyzer/symbols/symbolizer_state.h"

#include <string.h>

static const ElfFile *file_of(Symbolizer *symbolizer, ModuleId module)
{
    const Lookup *lookup = symbolizer_module(symbolizer, module)->lookup;
    return lookup ? binary_file(lookup->binary) : NULL;
}

ModuleImage module_image_of(Symbolizer *symbolizer, ModuleId module)
{
    const ElfFile *file = file_of(symbolizer, module);
    ModuleImage image = {.first_address = file ? elf_file_first_address(file) : 0};
    GElf_Phdr segment;
    for (int i = 0; file && gelf_getphdr(file->elf, i, &segment); i++) {
        uint64_t alignment = MAX(segment.p_align, 1);
        if (segment.p_type == PT_GNU_EH_FRAME)
            image.unwind_table = segment.p_vaddr;
        else if (segment.p_type == PT_TLS)
            image.thread_local_bytes =
                segment.p_memsz + (-(segment.p_vaddr + segment.p_memsz) & (alignment - 1));
    }
    return image;
}

void module_image_read(Symbolizer *symbolizer, ModuleId module, uint64_t file_address, void *data,
                       size_t size_bytes)
{
    const ElfFile *file = file_of(symbolizer, module);
    size_t file_bytes = 0;
    const char *bytes = file ? elf_rawfile(file->elf, &file_bytes) : NULL;
    GElf_Phdr segment;
    for (int i = 0; bytes && gelf_getphdr(file->elf, i, &segment); i++) {
        uint64_t start = MAX(file_address, segment.p_vaddr);
        uint64_t end = MIN(file_address + size_bytes, segment.p_vaddr + segment.p_filesz);
        if (segment.p_type == PT_LOAD && start < end && segment.p_offset <= file_bytes &&
            segment.p_filesz <= file_bytes - segment.p_offset)
            memcpy((char *)data + (start - file_address),
                   bytes + segment.p_offset + (start - segment.p_vaddr), end - start);
    }
}

unsigned module_image_rust_version(Symbolizer *symbolizer, ModuleId module)
{
    static const char mark[] = "rustc version 1.";
    const ElfFile *file = file_of(symbolizer, module);
    const Elf_Data *data = file ? elf_file_section_bytes(file, ".comment", NULL) : NULL;
    const char *found = data ? memmem(data->d_buf, data->d_size, mark, strlen(mark)) : NULL;
    g_autofree char *text =
        found ? g_strndup(found, data->d_size - (size_t)(found - (char *)data->d_buf)) : NULL;
    return text ? (unsigned)g_ascii_strtoull(text + strlen(mark), NULL, 10) : 0;
}

const DataType *module_image_variable_type(Symbolizer *symbolizer, ModuleId module, uint64_t page_bytes,
                                           uint64_t offset, bool is_thread_local)
{
    uint64_t base = module_image_of(symbolizer, module).first_address & ~(page_bytes - 1);
    OpenModule *open = symbolizer_module(symbolizer, module);
    const DebugInfo *info =
        open->lookup && open->wants_lines ? binary_debug_info(open->lookup->binary) : NULL;
    if (!info)
        return NULL;
    open->fields = open->fields ?: field_names_new(debug_info_dwarf(info));
    return field_names_variable_type(open->fields, is_thread_local ? offset : base + offset, is_thread_local);
}
