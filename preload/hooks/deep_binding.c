/* Catches the calls that look in libc before they look in the preloaded libraries. */
#include "preload/hooks/deep_binding.h"

#include "preload/sys/lookup.h"
#include "preload/sys/real.h"
#include "preload/sys/redirect.h"

void deep_binding_install(void)
{
    static const char *const names[] = {"malloc",        "calloc",   "realloc", "free",   "posix_memalign",
                                        "aligned_alloc", "memalign", "valloc",  "pvalloc"};
    const struct link_map *own = lookup_module((const void *)deep_binding_install);
    const struct link_map *libc = NULL;
    lookup_next("gnu_get_libc_version", &libc);
    /* Another allocator may itself look these up in libc, and must not get us back. */
    for (size_t i = 0; libc == real.allocator_module && i < COUNT_OF(names); i++) {
        const struct link_map *owner = NULL;
        Redirection redirection = {names[i], lookup_remember(names[i], &owner), lookup_in(own, names[i])};
        if (owner == libc)
            redirect_exports(libc, &redirection, 1);
    }
}
