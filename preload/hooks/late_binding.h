/* Redirects the program's calls to the hooks when the library was loaded too late for the loader to do so. */
#pragma once

/* Finds the function behind each hook. Call it once, from the constructor, where no module can come or go. */
void late_binding_prepare(void);

/*
 * Both take the loader's locks, so neither may be called from a hook. A module that is loaded between the two
 * calls is redirected and restored too.
 */
void late_binding_install(void);
void late_binding_remove(void);
