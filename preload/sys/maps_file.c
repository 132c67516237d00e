/* The process's mappings. */
#include "preload/sys/maps_file.h"

#include "preload/sys/kernel.h"
#include "preload/sys/text.h"

#include <errno.h>
#include <linux/ioctl.h>

/* The argument of the kernel's PROCMAP_QUERY, which older headers lack. */
typedef struct {
    uint64_t size_bytes;
    uint64_t wanted_flags;
    uint64_t address;
    uint64_t start;
    uint64_t end;
    uint64_t flags;
    uint64_t page_bytes;
    uint64_t offset;
    uint64_t inode;
    uint32_t device[2];
    uint32_t name_bytes;
    uint32_t build_id_bytes;
    char *name;
    char *build_id;
} MappingQuery;

#define QUERY_MAPPING _IOWR('f', 17, MappingQuery)

enum { FLAG_READABLE = 1, FLAG_WRITABLE = 2, FLAG_EXECUTABLE = 4, FLAG_SHARED = 8, FLAG_OR_NEXT = 16 };

static const char *skip_field(const char *cursor)
{
    while (*cursor && *cursor != ' ')
        cursor++;
    while (*cursor == ' ')
        cursor++;
    return cursor;
}

/* A line is: start-end rwxp offset device inode name */
bool maps_file_parse(const char *line, MapsEntry *entry)
{
    uintptr_t start = text_read_number(&line, 16);
    if (*line++ != '-')
        return false;
    uintptr_t end = text_read_number(&line, 16);
    const char *rights = skip_field(line);
    const char *inode = skip_field(skip_field(skip_field(rights)));
    if (!*inode)
        return false;
    *entry = (MapsEntry){
        .start = start,
        .end = end,
        .is_readable = rights[0] == 'r',
        .is_writable = rights[1] == 'w',
        .is_executable = rights[2] == 'x',
        .is_file = *inode != '0' || rights[3] == 's',
        .name = skip_field(inode),
    };
    return true;
}

long maps_file_find(const ProcFile *maps, uintptr_t address, MapsEntry *entry, char name[PATH_MAX])
{
    MappingQuery query = {.size_bytes = sizeof query,
                          .wanted_flags = FLAG_READABLE | FLAG_OR_NEXT,
                          .address = address,
                          .name_bytes = PATH_MAX,
                          .name = name};
    name[0] = '\0';
    long result = KERNEL(SYS_ioctl, maps->fd, QUERY_MAPPING, &query);
    if (result == -ENAMETOOLONG) {
        query.name_bytes = 0;
        query.name = NULL;
        result = KERNEL(SYS_ioctl, maps->fd, QUERY_MAPPING, &query);
    }
    *entry = (MapsEntry){
        .start = query.start,
        .end = query.end,
        .is_readable = true,
        .is_writable = query.flags & FLAG_WRITABLE,
        .is_executable = query.flags & FLAG_EXECUTABLE,
        .is_file = query.inode || query.flags & FLAG_SHARED,
        .name = name,
    };
    /* A filter can make a call seem to succeed without running it. */
    return result == 0 && query.end <= address ? -EINVAL : result;
}
