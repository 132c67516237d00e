/* Asks the kernel where the loader's name is relative or empty. */
#include "preload/record/module_path.h"

#include "preload/sys/dynamic.h"
#include "preload/sys/kernel.h"
#include "preload/sys/pages.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

/*
 * The kernel adds this to the path of a file that has been unlinked. The log has the path that it had, where
 * the user may put it back.
 */
static void remove_deleted_mark(char *path)
{
    static const char mark[] = " (deleted)";
    size_t length = strlen(path);
    char *tail = length >= sizeof mark ? path + length - strlen(mark) : NULL;
    if (tail && strcmp(tail, mark) == 0 && KERNEL(SYS_faccessat, AT_FDCWD, path, F_OK) != 0)
        *tail = '\0';
}

static bool add_link_target(Text *path, const char *link)
{
    char target[PATH_MAX];
    long length = KERNEL(SYS_readlinkat, AT_FDCWD, link, target, sizeof target - 1);
    if (length <= 0)
        return false;
    target[length] = '\0';
    remove_deleted_mark(target);
    text_add(path, target);
    return true;
}

/* The kernel knows the file of the first segment, even if the program has changed its directory since. */
static bool add_mapped_path(Text *path, const LoadedModule *module)
{
    Segments segments = dynamic_segments(module->map);
    const ElfW(Phdr) *segment = segments.headers;
    while (segment < segments.headers + segments.count && segment->p_type != PT_LOAD)
        segment++;
    if (segment == segments.headers + segments.count)
        return false;
    char buffer[96];
    Text link = text_over(buffer, sizeof buffer);
    text_add(&link, "/proc/self/map_files/");
    text_add_number(&link, (module->bias + segment->p_vaddr) & -page_bytes, 16, 1);
    text_add(&link, "-");
    text_add_number(&link, pages_round_up(module->bias + segment->p_vaddr + segment->p_filesz), 16, 1);
    return add_link_target(path, buffer);
}

void module_path_add(Text *path, const LoadedModule *module)
{
    const char *name = module->map->l_name;
    bool is_vdso = (uintptr_t)module->start == getauxval(AT_SYSINFO_EHDR);
    if (*name != '/' && !is_vdso) {
        if (add_mapped_path(path, module) || (!*name && add_link_target(path, "/proc/thread-self/exe")))
            return;
        name = *name || !getauxval(AT_EXECFN) ? name : (const char *)getauxval(AT_EXECFN);
        char directory[PATH_MAX] = "";
        if (*name != '/' && KERNEL(SYS_getcwd, directory, sizeof directory) > 0) {
            text_add(path, directory);
            text_add(path, "/");
        }
    }
    text_add(path, name);
}
