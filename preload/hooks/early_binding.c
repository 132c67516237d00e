/* In a program that starts with the recorder: redirects the calls that the loader does not bind to a hook. */
#include "preload/hooks/exec.h"
#include "preload/hooks/extensions.h"
#include "preload/hooks/failed_new.h"
#include "preload/record/process.h"
#include "preload/sys/lookup.h"
#include "preload/sys/real.h"

/* A plugin opened with RTLD_DEEPBIND, and dlsym on libc's handle, search libc before our library. */
static void redirect_libc_allocator(void)
{
    static const char *const names[] = {"malloc",        "calloc",   "realloc", "free",   "posix_memalign",
                                        "aligned_alloc", "memalign", "valloc",  "pvalloc"};
    const struct link_map *own = lookup_module((const void *)redirect_libc_allocator);
    Redirection found[COUNT_OF(names)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct link_map *owner = NULL;
        Redirection redirection = {names[i], lookup_remember(names[i], &owner), lookup_in(own, names[i])};
        if (owner == real.libc)
            found[count++] = redirection;
    }
    redirect_exports(real.libc, found, count);
}

/* For functions of `owner` that we do not export. */
static void redirect_everywhere(const struct link_map *owner, const Redirection *redirections, size_t count)
{
    if (!count)
        return;
    for (const struct link_map *module = lookup_first_module(); module; module = module->l_next)
        redirect_imports(module, redirections, count);
    redirect_exempt_own_calls(owner, redirections, count);
    redirect_exports(owner, redirections, count);
}

static void install(void)
{
    /* Another allocator may itself look malloc up in libc, and must not get our hook. */
    if (real.allocator_module == real.libc)
        redirect_libc_allocator();
    Redirection extensions[EXTENSIONS_MAX_COUNT];
    redirect_everywhere(real.allocator_module, extensions, extensions_find_in_use(extensions));
    failed_new_install();
    Redirection spawns[EXEC_OPTIONAL_COUNT];
    redirect_everywhere(real.libc, spawns, exec_find_optional(spawns));
}

PROCESS_AT_START(install);
