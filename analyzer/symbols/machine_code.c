/* Recognises the few encodings of a call and of a linkage stub. It is no disassembler. */
#include "analyzer/symbols/machine_code.h"

#include <string.h>

enum {
    OFFSET_BYTES = 4,
    FUNCTION_ALIGNMENT = 16,
};

#define CALL_DIRECT "\xe8"
#define JUMP_DIRECT "\xe9"
#define CALL_THROUGH_SLOT "\xff\x15"

struct MachineCode {
    const ElfFile *file;
    bool is_x86_64;
    GHashTable *imports; /* the address of a slot of the global offset table to its symbol; made on demand */
    uint8_t *caller_counts; /* for each aligned stretch of .text; likewise */
};

MachineCode *machine_code_new(const ElfFile *file)
{
    GElf_Ehdr header;
    MachineCode *code = g_new(MachineCode, 1);
    *code = (MachineCode){
        .file = file, .is_x86_64 = file && gelf_getehdr(file->elf, &header) && header.e_machine == EM_X86_64};
    return code;
}

void machine_code_free(MachineCode *code)
{
    g_clear_pointer(&code->imports, g_hash_table_unref);
    g_free(code->caller_counts);
    g_free(code);
}

/* NULL unless one section of code holds them all. */
static const uint8_t *bytes_at(const MachineCode *code, uint64_t address, size_t count)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; code->is_x86_64 && (section = elf_nextscn(code->file->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
            address - header.sh_addr >= header.sh_size)
            continue;
        const Elf_Data *data = elf_getdata(section, NULL);
        uint64_t offset = address - header.sh_addr;
        if (data && data->d_buf && offset < data->d_size && count <= data->d_size - offset)
            return (const uint8_t *)data->d_buf + offset;
    }
    return NULL;
}

static uint64_t offset_at(const uint8_t *bytes)
{
    int32_t offset = 0;
    memcpy(&offset, bytes, sizeof offset);
    return (uint64_t)(int64_t)offset;
}

/* If the bytes at `address` are `opcode` and then an offset, the address that it leads to; else 0. */
static uint64_t operand_at(const MachineCode *code, uint64_t address, const char *opcode)
{
    size_t length = strlen(opcode);
    const uint8_t *bytes = bytes_at(code, address, length + OFFSET_BYTES);
    if (!bytes || memcmp(bytes, opcode, length) != 0)
        return 0;
    return address + length + OFFSET_BYTES + offset_at(bytes + length);
}

static void add_imports(MachineCode *code, const char *section_name)
{
    GElf_Shdr header;
    Elf_Scn *symbol_section = elf_file_section(code->file, ".dynsym", &header);
    Elf_Scn *section = elf_file_section(code->file, section_name, NULL);
    Elf_Data *symbols = symbol_section ? elf_getdata(symbol_section, NULL) : NULL;
    Elf_Data *relocations = section && symbols ? elf_getdata(section, NULL) : NULL;
    GElf_Rela relocation;
    for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++) {
        GElf_Sym symbol;
        int index = (int)GELF_R_SYM(relocation.r_info);
        if (index && gelf_getsym(symbols, index, &symbol) && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            g_hash_table_insert(code->imports, GSIZE_TO_POINTER(relocation.r_offset),
                                elf_strptr(code->file->elf, header.sh_link, symbol.st_name));
    }
}

uint64_t machine_code_direct_callee(const MachineCode *code, uint64_t file_address)
{
    return operand_at(code, file_address + 1 - OFFSET_BYTES - strlen(CALL_DIRECT), CALL_DIRECT);
}

const char *machine_code_imported_callee(MachineCode *code, uint64_t file_address)
{
    /* A jump through a slot: plain, after endbr64, and with the bnd prefix as well. */
    static const char *const stubs[] = {"\xff\x25", "\xf3\x0f\x1e\xfa\xff\x25",
                                        "\xf3\x0f\x1e\xfa\xf2\xff\x25"};
    uint64_t offset_address = file_address + 1 - OFFSET_BYTES;
    uint64_t slot = operand_at(code, offset_address - strlen(CALL_THROUGH_SLOT), CALL_THROUGH_SLOT);
    uint64_t stub = machine_code_direct_callee(code, file_address);
    for (size_t i = 0; stub && !slot && i < G_N_ELEMENTS(stubs); i++)
        slot = operand_at(code, stub, stubs[i]);
    if (!slot)
        return NULL;
    if (!code->imports) {
        code->imports = g_hash_table_new(NULL, NULL);
        add_imports(code, ".rela.plt");
        add_imports(code, ".rela.dyn");
    }
    return g_hash_table_lookup(code->imports, GSIZE_TO_POINTER(slot));
}

static const uint8_t *text_of(const MachineCode *code, GElf_Shdr *header)
{
    bool has_text = code->is_x86_64 && elf_file_section(code->file, ".text", header);
    return has_text ? bytes_at(code, header->sh_addr, header->sh_size) : NULL;
}

/* A byte of another instruction can look like a call, but then seldom leads anywhere within the section. */
static uint8_t *count_callers(const uint8_t *text, size_t size_bytes)
{
    uint8_t *counts = g_malloc0(size_bytes / FUNCTION_ALIGNMENT + 1);
    const uint8_t *end = text + size_bytes - MIN(size_bytes, OFFSET_BYTES);
    for (const uint8_t *at = text; (at = memchr(at, CALL_DIRECT[0], (size_t)(end - at))); at++) {
        uint64_t target = (uint64_t)(at - text) + 1 + OFFSET_BYTES + offset_at(at + 1);
        if (target < size_bytes && counts[target / FUNCTION_ALIGNMENT] < UINT8_MAX)
            counts[target / FUNCTION_ALIGNMENT]++;
    }
    return counts;
}

unsigned machine_code_caller_count(MachineCode *code, uint64_t file_address)
{
    GElf_Shdr header;
    const uint8_t *text = text_of(code, &header);
    if (!text || file_address - header.sh_addr >= header.sh_size)
        return 0;
    if (!code->caller_counts)
        code->caller_counts = count_callers(text, header.sh_size);
    return code->caller_counts[(file_address - header.sh_addr) / FUNCTION_ALIGNMENT];
}

GArray *machine_code_find_callers(const MachineCode *code, GHashTable *targets)
{
    GArray *callers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    GElf_Shdr header = {0};
    const uint8_t *text = text_of(code, &header);
    const uint8_t *end = text ? text + header.sh_size - MIN(header.sh_size, OFFSET_BYTES) : NULL;
    for (const char *opcode = CALL_DIRECT JUMP_DIRECT; text && *opcode; opcode++) {
        for (const uint8_t *at = text; (at = memchr(at, *opcode, (size_t)(end - at))); at++) {
            uint64_t address = header.sh_addr + (uint64_t)(at - text);
            if (g_hash_table_contains(targets,
                                      GSIZE_TO_POINTER(address + 1 + OFFSET_BYTES + offset_at(at + 1))))
                g_array_append_val(callers, address);
        }
    }
    return callers;
}
