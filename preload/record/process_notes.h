/* What a process tells the log about itself and its children, apart from its events. */
#pragma once

#include <stdint.h>

/* Writes a chunk that has no payload. */
void process_note_fact(uint32_t kind);

/*
 * Notes a program that the process starts, or execs if `pid` is its own. `flags` are those of ChildPayload.
 */
void process_note_child(uint32_t pid, const char *path, uint32_t flags);

/* Writes a chunk about another process. A forked child does not join the log for that. */
void process_note_other(uint32_t kind, const void *payload, uint32_t size_bytes);
