/* A process's mappings, from /proc/PID/smaps, or from /proc/PID/maps, which has no amounts. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    uint64_t device;
    uint64_t inode; /* 0 for no file */
} FileId;

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    FileId file;
    const char *name; /* a path, a label such as "[heap]", or "" */
    bool is_accessible;
    bool is_writable;
    bool is_code;
    bool is_shared;
    uint64_t rss_bytes;
    uint64_t pss_bytes;
    uint64_t anonymous_bytes;
    uint64_t huge_bytes;
    uint64_t lazy_free_bytes;
    uint64_t locked_bytes;
    uint64_t swapped_bytes;
} SmapsEntry;

typedef struct {
    char *text;
    GArray *entries; /* SmapsEntry, rising and disjoint */
    bool has_amounts;
} Smaps;

/* NULL if the file cannot be read, or if its process ended or ran another program meanwhile. */
Smaps *smaps_read(const char *path);
Smaps *smaps_read_maps(pid_t pid);
void smaps_free(Smaps *smaps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Smaps, smaps_free)

static inline const SmapsEntry *smaps_at(const Smaps *smaps, guint index)
{
    return &g_array_index(smaps->entries, SmapsEntry, index);
}

static inline bool file_id_equal(FileId a, FileId b)
{
    return a.inode == b.inode && a.device == b.device;
}
