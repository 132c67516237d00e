/* Hooks on an allocator's own calls of std::get_new_handler, std::set_new_handler and abort. */
#include "preload/hooks/failed_new.h"

#include "preload/record/failures.h"
#include "preload/sys/lookup.h"
#include "preload/sys/real.h"
#include "preload/sys/redirect.h"

#include <string.h>

typedef enum { GET_HANDLER, SET_HANDLER, ABORT, SIGN_COUNT } Sign;

static Redirection to_hooks[SIGN_COUNT];

/* One type does for all three, since an argument or a result that a function lacks is only a register. */
#define DEFINE_HOOK(name, sign)                                                                              \
    static void *name(void *argument)                                                                        \
    {                                                                                                        \
        record_failure(FAILURE_OF_BLOCK, failure_pending_bytes, CALLER_REGISTERS);                           \
        return ((void *(*)(void *))to_hooks[sign].from)(argument);                                           \
    }

DEFINE_HOOK(hook_get_handler, GET_HANDLER)
DEFINE_HOOK(hook_set_handler, SET_HANDLER)
DEFINE_HOOK(hook_abort, ABORT)

static Redirection find(const char *name, void *(*hook)(void *))
{
    void *earlier = lookup_earlier(name);
    return (Redirection){name, earlier ? earlier : lookup_next(name, NULL), (void *)hook};
}

static void note_handler_import(const Reference *reference, void *asks_for_handler)
{
    if (strcmp(reference->name, to_hooks[GET_HANDLER].name) == 0 ||
        strcmp(reference->name, to_hooks[SET_HANDLER].name) == 0)
        *(bool *)asks_for_handler = true;
}

static void find_handler_functions(void)
{
    if (!to_hooks[GET_HANDLER].from)
        to_hooks[GET_HANDLER] = find("_ZSt15get_new_handlerv", hook_get_handler);
    if (!to_hooks[SET_HANDLER].from)
        to_hooks[SET_HANDLER] = find("_ZSt15set_new_handlerPFvvE", hook_set_handler);
}

void failed_new_install_in(const struct link_map *module)
{
    find_handler_functions();
    redirect_imports(module, to_hooks, ABORT);
}

void failed_new_install(void)
{
    if (!real.allocator.size_bytes)
        return;
    find_handler_functions();
    /* An allocator that asks for the handler has only other reasons to abort, such as a damaged heap. */
    bool asks_for_handler = false;
    lookup_each_reference(real.allocator_module, REFERENCES_TO_IMPORTS, note_handler_import,
                          &asks_for_handler);
    if (!asks_for_handler)
        to_hooks[ABORT] = find("abort", hook_abort);
    redirect_imports(real.allocator_module, to_hooks, SIGN_COUNT);
}

void failed_new_remove(void)
{
    for (const Redirection *hooked = to_hooks; hooked < to_hooks + SIGN_COUNT; hooked++)
        if (hooked->from)
            redirect_bound_imports(real.allocator_module,
                                   &(Redirection){hooked->name, hooked->to, hooked->from}, 1);
}
