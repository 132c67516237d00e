/*
 * An allocator's own operator new does not return when it fails: it runs the program's new-handler, throws or
 * aborts. So we redirect the call by which the allocator's module starts on that, and record the failure
 * there.
 */
#pragma once

/* Both do nothing under glibc's allocator, whose failures reach the C hooks. */
void failed_new_install(void);
void failed_new_remove(void);

struct link_map;

/* The same for good, in a module that came with the program and has an allocator linked in. */
void failed_new_install_in(const struct link_map *module);
