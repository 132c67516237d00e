/* Opens ELF files and reads their sections. */
#include "analyzer/symbols/elf_file.h"

#include "analyzer/base/arrays.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum {
    COMPRESSION_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
    MAX_COMPRESSION_RATIO = 1000,
};

char *build_id_to_hex(const void *bytes, size_t length)
{
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < length; i++)
        g_string_append_printf(hex, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(hex, FALSE);
}

/* Takes `elf` and `descriptor`, even on failure. */
static ElfFile *adopt(const char *path, Elf *elf, int descriptor)
{
    if (!elf || elf_kind(elf) != ELF_K_ELF || gelf_getclass(elf) != ELFCLASS64) {
        elf_end(elf);
        close(descriptor);
        errno = ENOEXEC;
        return NULL;
    }
    ElfFile *file = g_new(ElfFile, 1);
    *file = (ElfFile){.path = g_strdup(path), .elf = elf, .descriptor = descriptor};
    const void *build_id;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &build_id);
    if (length > 0)
        file->build_id = build_id_to_hex(build_id, (size_t)length);
    return file;
}

ElfFile *elf_file_open(const char *path)
{
    /* Merely opening a device can have effects, so look first. */
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    if (!S_ISREG(status.st_mode) || status.st_size < (off_t)sizeof(Elf64_Ehdr)) {
        errno = ENOEXEC;
        return NULL;
    }
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    ElfFile *file = adopt(path, elf_begin(descriptor, ELF_C_READ_MMAP, NULL), descriptor);
    if (!file)
        return NULL;
    file->modified = status.st_mtim;
    file->inode = status.st_ino;
    /* A run can have more modules than we may have descriptors. */
    if (!elf_file_has_dwarf(file) && elf_cntl(file->elf, ELF_C_FDREAD) == 0) {
        close(descriptor);
        file->descriptor = -1;
    }
    return file;
}

bool elf_file_is_overwritten(const ElfFile *file)
{
    struct stat status;
    return stat(file->path, &status) == 0 && status.st_ino == file->inode &&
           (status.st_mtim.tv_sec != file->modified.tv_sec ||
            status.st_mtim.tv_nsec != file->modified.tv_nsec);
}

void elf_file_close(ElfFile *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_free(file->image);
    g_free(file->build_id);
    g_free(file->path);
    g_free(file);
}

Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header)
{
    GElf_Shdr unwanted;
    if (!header)
        header = &unwanted;
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS && header->sh_size &&
            g_strcmp0(elf_strptr(file->elf, names, header->sh_name), name) == 0)
            return section;
    }
    return NULL;
}

Elf_Data *elf_file_section_bytes(const ElfFile *file, const char *name, GElf_Shdr *header)
{
    Elf_Scn *section = elf_file_section(file, name, header);
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    return data && data->d_buf ? data : NULL;
}

Elf_Data *elf_file_symbols(const ElfFile *file, GElf_Shdr *header)
{
    Elf_Scn *section = elf_file_section(file, ".symtab", header) ?: elf_file_section(file, ".dynsym", header);
    return section ? elf_getdata(section, NULL) : NULL;
}

bool elf_file_section_contains(const ElfFile *file, const char *name, const char *text)
{
    Elf_Data *data = elf_file_section_bytes(file, name, NULL);
    return data && memmem(data->d_buf, data->d_size, text, strlen(text));
}

bool elf_file_has_dwarf(const ElfFile *file)
{
    return elf_file_section(file, ".debug_info", NULL) || elf_file_section(file, ".zdebug_info", NULL);
}

uint32_t elf_file_checksum(const ElfFile *file)
{
    size_t size_bytes = 0;
    const char *bytes = file->image ? NULL : elf_rawfile(file->elf, &size_bytes);
    return bytes ? (uint32_t)crc32_z(0, (const Bytef *)bytes, size_bytes) : file->stored_checksum;
}

ElfFile *elf_file_open_mini_debug_info(const ElfFile *file)
{
    Elf_Data *packed = elf_file_section_bytes(file, ".gnu_debugdata", NULL);
    int descriptor = packed ? memfd_create("debugdata", MFD_CLOEXEC) : -1;
    if (descriptor < 0)
        return NULL;
    /* libdw unpacks xz, but only from a descriptor. */
    bool is_written = write(descriptor, packed->d_buf, packed->d_size) == (ssize_t)packed->d_size;
    return adopt(file->path, is_written ? dwelf_elf_begin(descriptor) : NULL, descriptor);
}

/* The unpacked size of a zstd section; 0 for any other. */
static size_t zstd_section_bytes(Elf_Scn *section, GElf_Shdr *header)
{
    GElf_Chdr compression;
    if (!gelf_getshdr(section, header) || !(header->sh_flags & SHF_COMPRESSED) ||
        !gelf_getchdr(section, &compression) || compression.ch_type != COMPRESSION_ZSTD ||
        compression.ch_size / MAX_COMPRESSION_RATIO > header->sh_size)
        return 0;
    return compression.ch_size;
}

/* Unpacks each section to the end of `image`, a copy of the file, and points its header there. */
static bool append_unpacked_sections(Elf *elf, char *image, size_t file_bytes)
{
    GElf_Ehdr file_header;
    if (!gelf_getehdr(elf, &file_header) || file_header.e_shoff > file_bytes)
        return false;
    size_t end = file_bytes;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        size_t bytes = zstd_section_bytes(section, &header);
        if (!bytes)
            continue;
        Elf_Data *packed = elf_rawdata(section, NULL);
        size_t header_offset = file_header.e_shoff + elf_ndxscn(section) * sizeof header;
        if (!packed || header_offset + sizeof header > file_bytes ||
            ZSTD_decompress(image + end, bytes, (char *)packed->d_buf + sizeof(Elf64_Chdr),
                            packed->d_size - sizeof(Elf64_Chdr)) != bytes)
            return false;
        header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
        header.sh_offset = end;
        header.sh_size = bytes;
        header.sh_addralign = 1;
        memcpy(image + header_offset, &header, sizeof header);
        end += bytes;
    }
    return true;
}

bool elf_file_unpack_zstd(ElfFile *file)
{
    size_t unpacked_bytes = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        unpacked_bytes += zstd_section_bytes(section, &header);
    if (!unpacked_bytes)
        return true;
    size_t file_bytes;
    const char *original = elf_rawfile(file->elf, &file_bytes);
    g_autofree char *image = original ? g_try_malloc(file_bytes + unpacked_bytes) : NULL;
    if (!image)
        return false;
    memcpy(image, original, file_bytes);
    if (!append_unpacked_sections(file->elf, image, file_bytes))
        return false;
    Elf *elf = elf_memory(image, file_bytes + unpacked_bytes);
    if (!elf)
        return false;
    file->stored_checksum = elf_file_checksum(file);
    elf_end(file->elf);
    file->elf = elf;
    file->image = g_steal_pointer(&image);
    return true;
}

static int64_t word_at(const uint8_t *bytes)
{
    int32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

Extent elf_file_function(const ElfFile *file, uint64_t file_address)
{
    /* The one layout that linkers write: a header, then sorted pairs of function and unwind entry. */
    enum { HEADER_BYTES = 12, PAIR_BYTES = 8 };
    static const uint8_t layout[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                     DW_EH_PE_datarel | DW_EH_PE_sdata4};
    GElf_Shdr header;
    Elf_Data *data = elf_file_section_bytes(file, ".eh_frame_hdr", &header);
    if (!data || data->d_size < HEADER_BYTES || memcmp(data->d_buf, layout, sizeof layout) != 0)
        return (Extent){0};
    const uint8_t *pairs = (const uint8_t *)data->d_buf + HEADER_BYTES;
    size_t count = (data->d_size - HEADER_BYTES) / PAIR_BYTES;
    int64_t offset = (int64_t)(file_address - header.sh_addr);
    size_t low = FIRST_INDEX(count, word_at(pairs + at * PAIR_BYTES) > offset);
    GElf_Shdr text;
    if (low == 0 || !elf_file_section(file, ".text", &text))
        return (Extent){0};
    uint64_t start = header.sh_addr + (uint64_t)word_at(pairs + (low - 1) * PAIR_BYTES);
    uint64_t end = low < count ? header.sh_addr + (uint64_t)word_at(pairs + low * PAIR_BYTES)
                               : text.sh_addr + text.sh_size;
    return file_address < end ? (Extent){start, end - start} : (Extent){0};
}

uint64_t elf_file_first_address(const ElfFile *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            return segment.p_vaddr;
    return 0;
}
