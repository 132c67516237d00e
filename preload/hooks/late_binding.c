/* Redirects a running program's calls to the hooks, and back. */
#include "preload/hooks/late_binding.h"

#include "preload/hooks/extensions.h"
#include "preload/sys/lookup.h"
#include "preload/sys/real.h"

#include <dlfcn.h>

enum { MAX_REDIRECTIONS = LOOKUP_MAX_REMEMBERED + EXTENSIONS_MAX_COUNT };

static Redirection to_hooks[MAX_REDIRECTIONS];
static Redirection from_hooks[MAX_REDIRECTIONS];
static size_t count;
static const struct link_map *libc;

/*
 * Only libc and the allocator are sure to stay loaded. Whatever else defines one of these names, such as the
 * C++ runtime, reaches a hook through its own imports.
 */
static void add_hook(const char *name, void *hook)
{
    const struct link_map *owner = NULL;
    void *original = lookup_remember(name, &owner);
    if (original && (owner == libc || owner == real.allocator_module))
        to_hooks[count++] = (Redirection){name, original, hook};
}

void late_binding_prepare(void)
{
    lookup_next("gnu_get_libc_version", &libc);
    count = extensions_find(to_hooks);
    lookup_each_own_function(add_hook);
    for (size_t i = 0; i < count; i++)
        from_hooks[i] = (Redirection){to_hooks[i].name, to_hooks[i].to, to_hooks[i].from};
}

/* dl_iterate_phdr serves only for its lock, which keeps the list of modules as it is. */
static int redirect_modules(struct dl_phdr_info *unused_info, size_t unused_size, void *redirections)
{
    (void)unused_info, (void)unused_size;
    const struct link_map *own = lookup_module((const void *)redirect_modules);
    const struct link_map *loader = lookup_module((const void *)real.loader.start);
    for (const struct link_map *module = lookup_first_module(); module; module = module->l_next)
        if (module != own && lookup_module(module->l_ld) == module)
            redirect_bound_imports(module, redirections, count);
    /* The loader keeps pointers of its own to malloc and free. */
    if (loader)
        redirect_constant_pointers(loader, redirections, count);
    return 1;
}

static void redirect_all(Redirection *redirections)
{
    redirect_exports(libc, redirections, count);
    redirect_exports(real.allocator_module, redirections, count);
    /* This waits for a dlopen that is under way, and may have bound the old symbols, to finish. */
    Dl_info unused;
    dladdr((const void *)redirect_all, &unused);
    dl_iterate_phdr(redirect_modules, redirections);
}

void late_binding_install(void)
{
    redirect_all(to_hooks);
}

void late_binding_remove(void)
{
    redirect_all(from_hooks);
}
