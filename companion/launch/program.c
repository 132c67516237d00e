/* Looks at a program before it starts, for what would keep the recorder out of it. */
#include "companion/launch/program.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { SCRIPT_LINE_BYTES = 256, MAX_SCRIPT_DEPTH = 4 }; /* the kernel's own limits */

static bool read_at(const char *path, off_t offset, void *buffer, size_t size)
{
    memset(buffer, 0, size);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    ssize_t count = pread(fd, buffer, size, offset);
    close(fd);
    return count > 0;
}

static char *interpreter_of(const char *path)
{
    char line[SCRIPT_LINE_BYTES + 1] = "";
    if (!read_at(path, 0, line, SCRIPT_LINE_BYTES) || !g_str_has_prefix(line, "#!"))
        return NULL;
    const char *start = line + 2 + strspn(line + 2, " \t");
    return g_strndup(start, strcspn(start, " \t\n"));
}

static bool is_static(const char *path, const Elf64_Ehdr *header)
{
    /* The loader itself, run as a command, names no interpreter either. */
    g_autofree char *name = g_path_get_basename(path);
    if (g_str_has_prefix(name, "ld-") || g_str_equal(name, "ld.so"))
        return false;
    for (unsigned i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        off_t offset = (off_t)(header->e_phoff + i * sizeof segment);
        if (!read_at(path, offset, &segment, sizeof segment) || segment.p_type == PT_INTERP)
            return false;
    }
    return header->e_phnum > 0;
}

/* Names what puts the loader into its secure mode, in which it ignores LD_PRELOAD. */
static const char *privilege_of(const char *path)
{
    struct stat file;
    struct statvfs mount;
    if (stat(path, &file) != 0 || statvfs(path, &mount) != 0 || (mount.f_flag & ST_NOSUID))
        return NULL;
    if ((file.st_mode & S_ISUID) && file.st_uid != getuid())
        return "is setuid";
    if ((file.st_mode & S_ISGID) && (file.st_mode & S_IXGRP) && file.st_gid != getgid())
        return "is setgid";
    if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
        return "has file capabilities";
    return NULL;
}

char *program_obstacle(const char *command)
{
    g_autofree char *path = strchr(command, '/') ? g_strdup(command) : g_find_program_in_path(command);
    if (!path || access(path, X_OK) != 0)
        return NULL;
    for (int depth = 0; depth < MAX_SCRIPT_DEPTH; depth++) {
        char *interpreter = interpreter_of(path);
        if (!interpreter)
            break;
        g_free(path);
        path = interpreter;
    }
    const char *privilege = privilege_of(path);
    if (privilege)
        return g_strdup_printf("%s %s, so the loader ignores LD_PRELOAD; profile a plain copy of it, "
                               "or run heapprof as the user that it becomes",
                               path, privilege);
    Elf64_Ehdr header;
    if (!read_at(path, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return g_strdup_printf("%s is a 32-bit program, which cannot load the recorder; build it for 64 bits",
                               path);
    if (is_static(path, &header))
        return g_strdup_printf(
            "%s is statically linked, so its calls cannot be recorded; link it dynamically "
            "(no -static; in Rust, a -gnu target without crt-static)",
            path);
    return NULL;
}

char *program_start_problem(const char *command, int error_number)
{
    bool is_here = g_file_test(command, G_FILE_TEST_IS_REGULAR);
    g_autofree char *path = g_find_program_in_path(command);
    if (error_number == ENOENT && path) {
        g_autofree char *interpreter = interpreter_of(path);
        return g_strdup_printf("%s: its interpreter %s is missing", command,
                               interpreter ? interpreter : "(the dynamic loader)");
    }
    if (error_number == ENOENT && is_here && !strchr(command, '/'))
        return g_strdup_printf("%s: not found on PATH; did you mean ./%s?", command, command);
    if (error_number == ENOENT)
        return g_strdup_printf("%s: program not found; check its name and path", command);
    if (g_file_test(command, G_FILE_TEST_IS_DIR))
        return g_strdup_printf("%s: is a directory, not a program", command);
    if (error_number == EACCES && is_here)
        return g_strdup_printf("%s: not executable; try 'chmod +x'", command);
    return g_strdup_printf("%s: cannot be run: %s", command, g_strerror(error_number));
}

int program_start_status(int error_number)
{
    return error_number == ENOENT ? 127 : 126;
}
