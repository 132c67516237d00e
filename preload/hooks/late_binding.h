/* Puts the hooks in the program's way when the library was loaded too late for the loader to do so. */
#pragma once

/* Notes what each hook stands in for. Call it once, from the constructor, where no module can come or go. */
void late_binding_prepare(void);

/* Both take the loader's locks, so neither may be called from a hook. Modules loaded between are covered. */
void late_binding_install(void);
void late_binding_remove(void);
