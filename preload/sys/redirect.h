/* Sends calls to a function elsewhere after the loader has done its work. */
#pragma once

#include <link.h>
#include <stdbool.h>

typedef struct {
    const char *name;
    void *from; /* NULL to skip this entry */
    void *to;
} Redirection;

/* Changes the slots of `module` that lead to `from`, or would once they are bound. */
void redirect_imports(const struct link_map *module, const Redirection *redirections, size_t count);

/* Changes only the slots that lead to `from` already, among them those for the module's own functions. */
void redirect_bound_imports(const struct link_map *module, const Redirection *redirections, size_t count);

/* Changes every pointer to `from` in the part of the module that became read-only after relocation. */
void redirect_constant_pointers(const struct link_map *module, const Redirection *redirections, size_t count);

/*
 * Binds the module's calls to its own functions to `from` now, so that redirect_exports() cannot change them.
 * Each of the allocator's inner calls would otherwise give a block another chance to be sampled.
 */
void redirect_exempt_own_calls(const struct link_map *module, const Redirection *redirections, size_t count);

/* Changes the symbols of the module that defines them, for lookups to come: dlopen, dlsym, lazy binding. */
void redirect_exports(const struct link_map *module, const Redirection *redirections, size_t count);
