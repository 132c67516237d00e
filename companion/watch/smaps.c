/* Parses the kernel's list of mappings. */
#include "companion/watch/smaps.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* The file ends early, with no error, once its address space is gone. Then its start is unreadable too. */
static char *read_whole(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    GString *text = g_string_new(NULL);
    char buffer[16 << 10];
    ssize_t count = 0;
    while ((count = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof buffer))) > 0)
        g_string_append_len(text, buffer, count);
    bool is_whole = count == 0 && TEMP_FAILURE_RETRY(pread(fd, buffer, 1, 0)) == 1;
    close(fd);
    return g_string_free(text, !is_whole);
}

/* A line is: start-end rwxp offset major:minor inode name */
static bool parse_heading(char *line, SmapsEntry *entry)
{
    *entry = (SmapsEntry){.start = strtoull(line, &line, 16)};
    if (*line != '-')
        return false;
    entry->end = strtoull(line + 1, &line, 16);
    if (strnlen(line, 5) < 5)
        return false;
    entry->is_accessible = strncmp(line + 1, "---", 3) != 0;
    entry->is_writable = line[2] == 'w';
    entry->is_code = line[3] == 'x';
    entry->is_shared = line[4] == 's';
    entry->file_offset = strtoull(line + 5, &line, 16);
    unsigned major = (unsigned)strtoul(line, &line, 16);
    if (*line != ':')
        return false;
    entry->file.device = makedev(major, (unsigned)strtoul(line + 1, &line, 16));
    entry->file.inode = strtoull(line, &line, 10);
    entry->name = line + strspn(line, " ");
    return true;
}

static bool parse_amount(const char *line, SmapsEntry *entry)
{
    static const struct {
        const char *label;
        size_t offset;
    } fields[] = {
        {"Rss:", offsetof(SmapsEntry, rss_bytes)},
        {"Pss:", offsetof(SmapsEntry, pss_bytes)},
        {"Anonymous:", offsetof(SmapsEntry, anonymous_bytes)},
        {"AnonHugePages:", offsetof(SmapsEntry, huge_bytes)},
        {"ShmemPmdMapped:", offsetof(SmapsEntry, huge_bytes)},
        {"FilePmdMapped:", offsetof(SmapsEntry, huge_bytes)},
        {"LazyFree:", offsetof(SmapsEntry, lazy_free_bytes)},
        {"Locked:", offsetof(SmapsEntry, locked_bytes)},
        {"Swap:", offsetof(SmapsEntry, swapped_bytes)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (*line == *fields[i].label && g_str_has_prefix(line, fields[i].label)) {
            G_STRUCT_MEMBER(uint64_t, entry, fields[i].offset) +=
                strtoull(line + strlen(fields[i].label), NULL, 10) * 1024;
            return true;
        }
    }
    return false;
}

/* The list is not read at one moment, so a mapping that grew or merged can recur. The later counts. */
static void add_entry(GArray *entries, const SmapsEntry *entry)
{
    while (entries->len && g_array_index(entries, SmapsEntry, entries->len - 1).end > entry->start)
        g_array_set_size(entries, entries->len - 1);
    g_array_append_vals(entries, entry, 1);
}

Smaps *smaps_read(const char *path)
{
    char *text = read_whole(path);
    if (!text)
        return NULL;
    Smaps *smaps = g_new(Smaps, 1);
    *smaps = (Smaps){text, g_array_new(FALSE, FALSE, sizeof(SmapsEntry)), false};
    GArray *entries = smaps->entries;
    for (char *line; (line = strsep(&text, "\n"));) {
        SmapsEntry entry;
        if (g_ascii_isupper(*line) && entries->len)
            smaps->has_amounts |= parse_amount(line, &g_array_index(entries, SmapsEntry, entries->len - 1));
        else if (parse_heading(line, &entry))
            add_entry(entries, &entry);
    }
    return smaps;
}

Smaps *smaps_read_maps(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid);
    return smaps_read(path);
}

void smaps_free(Smaps *smaps)
{
    if (!smaps)
        return;
    g_free(smaps->text);
    g_array_unref(smaps->entries);
    g_free(smaps);
}
