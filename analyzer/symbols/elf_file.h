/* A 64-bit ELF file, mapped for reading. */
#pragma once

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char *path;
    char *build_id; /* lower-case hex, or NULL */
    struct timespec modified;
    uint64_t inode;
    Elf *elf;
    int descriptor; /* held for libdw, which finds the file's folder through it; -1 if there is none */
    char *image;    /* the bytes behind `elf`, if they are not the file's */
    uint32_t stored_checksum; /* only with an image */
} ElfFile;

/* NULL unless `path` is a regular ELF file; errno is then ENOEXEC for any other kind. Never blocks. */
ElfFile *elf_file_open(const char *path);
void elf_file_close(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_close)

/* Whether the file has been written to in place, which changes the mapped bytes. */
bool elf_file_is_overwritten(const ElfFile *file);

/* The named section, if it has contents. `header` may be NULL. */
Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header);
Elf_Data *elf_file_section_bytes(const ElfFile *file, const char *name, GElf_Shdr *header);
bool elf_file_section_contains(const ElfFile *file, const char *name, const char *text);
bool elf_file_has_dwarf(const ElfFile *file);

/* The full table of symbols if it has one, or else the dynamic one; or NULL. */
Elf_Data *elf_file_symbols(const ElfFile *file, GElf_Shdr *header);

/* The CRC-32 of the file as it is stored, as a debuglink has it. */
uint32_t elf_file_checksum(const ElfFile *file);

/* The file of symbols inside .gnu_debugdata, or NULL. */
ElfFile *elf_file_open_mini_debug_info(const ElfFile *file);

/* Unpacks zstd sections, which older libdw cannot. Replaces `elf`; false if they are damaged. */
bool elf_file_unpack_zstd(ElfFile *file);

typedef struct {
    uint64_t start; /* a file address */
    uint64_t size_bytes;
} Extent;

/* The function around an address, padding included, by the unwind table; empty if unknown. */
Extent elf_file_function(const ElfFile *file, uint64_t file_address);

char *build_id_to_hex(const void *bytes, size_t length);

/* The file address of the first segment that is loaded. */
uint64_t elf_file_first_address(const ElfFile *file);
