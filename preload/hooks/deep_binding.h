/* Catches the calls that look in libc first: those of an RTLD_DEEPBIND plugin, and dlsym on libc's handle. */
#pragma once

/* Points libc's own symbols for malloc and its family at our hooks. Call it once, at the start. */
void deep_binding_install(void);
