/*
 * The tag that a program gives a thread's allocations. It lies in the thread's lane, and enters the log only
 * when the thread's next call is recorded, so neither a program without tags nor an unsampled call pays.
 */
#pragma once

#include <stddef.h>

/* Copies the name, which ends at a NUL or after so many bytes. NULL or "" is no tag. */
void tag_set(const char *name, size_t most_bytes);

/* Writes as much of the thread's tag as fits, and a NUL. */
void tag_save(char *buffer, size_t size_bytes);
