/* Redirects a running program's calls to the hooks, and back. */
#include "preload/hooks/late_binding.h"

#include "preload/hooks/exec.h"
#include "preload/hooks/extensions.h"
#include "preload/hooks/failed_new.h"
#include "preload/sys/lookup.h"
#include "preload/sys/real.h"
#include "preload/sys/text.h"

#include <dlfcn.h>

enum { MAX_REDIRECTIONS = LOOKUP_MAX_REMEMBERED + EXTENSIONS_MAX_COUNT + EXEC_OPTIONAL_COUNT };

static Redirection to_hooks[MAX_REDIRECTIONS];
static Redirection from_hooks[MAX_REDIRECTIONS];
static size_t count;
static size_t extension_count; /* these come first */

/*
 * We redirect only the functions of libc and the allocator, because any other module may be unloaded. Another
 * module that defines one of these names, such as the C++ runtime, reaches a hook through its own imports.
 */
static void add_hook(const char *name, void *hook)
{
    /* A thread can stay in a wait for good, and none may be inside a hook when we detach. */
    if (text_after(name, "wait"))
        return;
    const struct link_map *owner = NULL;
    void *original = lookup_remember(name, &owner);
    if (original && (owner == real.libc || owner == real.allocator_module))
        to_hooks[count++] = (Redirection){name, original, hook};
}

void late_binding_prepare(void)
{
    count = extension_count = extensions_find_in_use(to_hooks);
    count += exec_find_optional(to_hooks + count);
    lookup_each_own_function(add_hook);
    for (size_t i = 0; i < count; i++)
        from_hooks[i] = (Redirection){to_hooks[i].name, to_hooks[i].to, to_hooks[i].from};
}

/* Runs once, under dl_iterate_phdr, whose lock keeps modules from being added or removed meanwhile. */
static int redirect_modules(struct dl_phdr_info *unused_info, size_t unused_size, void *redirections)
{
    (void)unused_info, (void)unused_size;
    const struct link_map *own = lookup_module((const void *)redirect_modules);
    const struct link_map *loader = lookup_module((const void *)real.loader.start);
    for (const struct link_map *module = lookup_first_module(); module; module = module->l_next) {
        size_t first = module == real.allocator_module ? extension_count : 0;
        if (module != own && lookup_module(module->l_ld) == module)
            redirect_bound_imports(module, (Redirection *)redirections + first, count - first);
    }
    /* The loader keeps pointers of its own to malloc and free. */
    if (loader)
        redirect_constant_pointers(loader, redirections, count);
    return 1;
}

static void redirect_all(Redirection *redirections)
{
    redirect_exports(real.libc, redirections, count);
    redirect_exports(real.allocator_module, redirections, count);
    /* dladdr takes the loader's lock, so it waits for any dlopen that may have bound the old symbols. */
    Dl_info unused;
    dladdr((const void *)redirect_all, &unused);
    dl_iterate_phdr(redirect_modules, redirections);
}

void late_binding_install(void)
{
    redirect_exempt_own_calls(real.allocator_module, to_hooks, extension_count);
    redirect_all(to_hooks);
    failed_new_install();
}

void late_binding_remove(void)
{
    failed_new_remove();
    redirect_all(from_hooks);
}
