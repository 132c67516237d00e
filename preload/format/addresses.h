/* What the recorder and its companion must agree on when they read the same address space. */
#pragma once

#include <linux/ioctl.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { ZONE_ALIGNMENT = 1 << 30 };

/* Where the recorder maps its own memory. */
typedef struct {
    uint64_t start;
    uint64_t size_bytes;
} Zone;

/* An eighth of the way down from the libraries: 16 TiB below them on x86-64, and above the heap. */
static inline Zone zone_of_recorder(uint64_t address_in_library)
{
    return (Zone){(address_in_library - address_in_library / 8) & -(uint64_t)ZONE_ALIGNMENT,
                  address_in_library / 64};
}

/* Whether a mapping has a name that the kernel gives shared memory. A file on another tmpfs is missed. */
static inline bool is_name_of_shared_memory(const char *name)
{
    static const char prefixes[][16] = {"/dev/zero (", "/dev/shm/", "/SYSV", "/memfd:", "[anon_shmem:"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t categories;
} PageScanRun;

/* The argument of the kernel's PAGEMAP_SCAN, which older headers lack. */
typedef struct {
    uint64_t size_bytes;
    uint64_t flags;
    uint64_t start;
    uint64_t end;
    uint64_t reached;
    PageScanRun *found;
    uint64_t most_runs;
    uint64_t most_pages;
    uint64_t inverted_categories;
    uint64_t required_categories;
    uint64_t any_categories;
    uint64_t reported_categories;
} PageScan;

#define SCAN_PAGES _IOWR('f', 16, PageScan)

enum { CATEGORY_PRESENT = 8, CATEGORY_SWAPPED = 16, CATEGORY_ZERO_PAGE = 32 };

/* Of an entry of the pagemap file. */
enum {
    PAGEMAP_PRESENT_BIT = 63,
    PAGEMAP_SWAPPED_BIT = 62,
    PAGEMAP_FILE_BIT = 61,
    PAGEMAP_GUARD_BIT = 58,
    PAGEMAP_EXCLUSIVE_BIT = 56
};
