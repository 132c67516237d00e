/*
 * Finds symbols in the loaded modules by reading their tables. dlsym would take the loader's lock, change
 * what dlerror returns, and call malloc when it fails.
 */
#pragma once

#include <link.h>
#include <stdbool.h>

/* The default version of a symbol that `module` itself defines, or NULL. */
const ElfW(Sym) * lookup_symbol(const struct link_map *module, const char *name);
void *lookup_in(const struct link_map *module, const char *name);

/* The definition that the program would use without our library, or NULL. `owner` may be NULL. */
void *lookup_next(const char *name, const struct link_map **owner);

/* A definition that comes before ours and so hides it, or NULL. */
void *lookup_earlier(const char *name);

/* The module's own definition, if that is the one that the program would use; or else NULL. */
void *lookup_in_use(const struct link_map *module, const char *name);

/* The module that holds an address, or NULL. */
const struct link_map *lookup_module(const void *address);

/* The program; the other modules follow it through l_next. */
const struct link_map *lookup_first_module(void);

/* Whether we come after libc, as we do when dlopen loads us. The loader then binds nothing to our hooks. */
bool lookup_is_late(void);

enum { LOOKUP_MAX_REMEMBERED = 128 };

/* Like lookup_next(), which from then on gives this answer without reading any module. NULL if full. */
void *lookup_remember(const char *name, const struct link_map **owner);

/* Whether a module refers to a symbol that it does not define. */
bool lookup_imports(const struct link_map *module, const char *name);

/* Visits the functions that our library exports. */
void lookup_each_own_function(void (*visit)(const char *name, void *function));

/* A word in a module that the loader fills with a symbol's address. */
typedef struct {
    const struct link_map *module;
    const char *name;
    void **slot;
    bool is_call; /* the loader may fill it as late as the first call */
} Reference;

typedef enum { REFERENCES_TO_IMPORTS = 1, REFERENCES_TO_OWN = 2 } ReferenceKinds;

void lookup_each_reference(const struct link_map *module, ReferenceKinds kinds,
                           void (*visit)(const Reference *reference, void *context), void *context);

/* Whether it is a call that leads into its own module, as one does until the loader binds it. */
bool lookup_is_unbound(const Reference *reference);
