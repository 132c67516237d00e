/* Goes through /proc/PID/fd. It opens none of the files, and does not wait for a file server. */
#include "companion/watch/memory_files.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/arrays.h"
#include "companion/watch/process_facts.h"
#include "preload/format/layout.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

typedef struct {
    FileId id;
    uint64_t bytes;
    char *name;
} OpenFile;

/* A line is: id parent major:minor root place options ... - type source options */
static GArray *list_memory_devices(pid_t pid)
{
    GArray *devices = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autofree char *text = process_text(pid, "mountinfo");
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (!strstr(line, " - tmpfs ") && !strstr(line, " - ramfs "))
            continue;
        g_auto(GStrv) fields = g_strsplit_set(line, " :", 5);
        if (g_strv_length(fields) < 5)
            continue;
        uint64_t device =
            makedev((unsigned)strtoul(fields[2], NULL, 10), (unsigned)strtoul(fields[3], NULL, 10));
        g_array_append_val(devices, device);
    }
    return devices;
}

/* `*devices` is filled when it is first needed. Only file systems with no disk have the major number 0. */
static bool is_memory_device(pid_t pid, uint64_t device, GArray **devices)
{
    if (major(device))
        return false;
    if (!*devices)
        *devices = list_memory_devices(pid);
    for (guint i = 0; i < (*devices)->len; i++)
        if (g_array_index(*devices, uint64_t, i) == device)
            return true;
    return false;
}

bool memory_files_are_on(pid_t pid, uint64_t device)
{
    g_autoptr(GArray) devices = NULL;
    return is_memory_device(pid, device, &devices);
}

static bool describe(pid_t pid, int folder, const char *fd, GArray **devices, OpenFile *file)
{
    char name[PATH_MAX];
    ssize_t length = readlinkat(folder, fd, name, sizeof name - 1);
    name[MAX(length, 0)] = '\0';
    if (g_str_has_suffix(name, " (deleted)"))
        *strrchr(name, ' ') = '\0';
    struct statx status;
    if (*name != '/' || g_str_has_suffix(name, LOG_SUFFIX) ||
        statx(folder, fd, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_NLINK | STATX_INO | STATX_BLOCKS, &status) !=
            0 ||
        !S_ISREG(status.stx_mode) || !status.stx_blocks)
        return false;
    FileId id = {makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino};
    bool is_memfd = !status.stx_nlink && g_str_has_prefix(name, "/memfd:");
    if (!is_memfd && !is_memory_device(pid, id.device, devices))
        return false;
    /* The link's own mode tells how the file was opened. */
    struct stat link;
    if (status.stx_nlink &&
        (fstatat(folder, fd, &link, AT_SYMLINK_NOFOLLOW) != 0 || !(link.st_mode & S_IWUSR)))
        return false;
    *file = (OpenFile){id, status.stx_blocks * 512, g_strdup(name + is_memfd)};
    return true;
}

static int compare_ids(const void *first, const void *second)
{
    const FileId *a = first;
    const FileId *b = second;
    return a->inode != b->inode ? COMPARE(a->inode, b->inode) : COMPARE(a->device, b->device);
}

static void open_file_clear(void *file)
{
    g_free(((OpenFile *)file)->name);
}

/* Sorted, with each file once. */
static GArray *list_files(pid_t pid, DIR *folder)
{
    GArray *files = array_of(sizeof(OpenFile), open_file_clear);
    g_autoptr(GArray) devices = NULL;
    OpenFile file;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (*entry->d_name != '.' && describe(pid, dirfd(folder), entry->d_name, &devices, &file))
            g_array_append_val(files, file);
    g_array_sort(files, compare_ids);
    for (guint i = files->len; i > 1; i--)
        if (file_id_equal(g_array_index(files, OpenFile, i - 1).id, g_array_index(files, OpenFile, i - 2).id))
            g_array_remove_index(files, i - 1);
    return files;
}

bool memory_files_read(pid_t pid, const Smaps *smaps, MemoryFiles *result)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    g_autoptr(GArray) files = list_files(pid, folder);
    closedir(folder);
    /* A process that is ending loses this link before it closes its files. */
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", pid);
    if (readlink(program, &(char){0}, 1) < 0)
        return false;
    for (guint i = 0; files->len && i < smaps->entries->len; i++) {
        const SmapsEntry *entry = smaps_at(smaps, i);
        OpenFile *file = bsearch(&entry->file, files->data, files->len, sizeof *file, compare_ids);
        if (file && !smaps->has_amounts)
            return false;
        if (file)
            file->bytes = amount_less(file->bytes, amount_less(entry->rss_bytes, entry->anonymous_bytes));
    }
    *result = (MemoryFiles){0};
    const OpenFile *largest = NULL;
    for (guint i = 0; i < files->len; i++) {
        const OpenFile *file = &g_array_index(files, OpenFile, i);
        result->bytes += file->bytes;
        largest = file->bytes > (largest ? largest->bytes : 0) ? file : largest;
    }
    if (largest)
        *result = (MemoryFiles){result->bytes, largest->bytes, g_strdup(largest->name)};
    return true;
}
