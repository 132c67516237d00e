/*
 * The seccomp filters that the program has installed. A filter may kill the process for a call that the
 * program itself never makes, so each of our system calls is first put through a copy of it.
 */
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>

typedef struct SandboxFilter SandboxFilter;

/*
 * Takes in a filter that is about to be installed, using SANDBOX_FILTER_BYTES of `memory` for good. With no
 * program or no memory, every call is forbidden. One thread's filter is taken to bind them all.
 */
SandboxFilter *sandbox_add(const struct sock_fprog *program, void *memory);

enum { SANDBOX_FILTER_BYTES = BPF_MAXINSNS * sizeof(struct sock_filter) + 64 };

/* For a filter that the kernel refused. */
void sandbox_withdraw(SandboxFilter *filter);

bool sandbox_forbids(const struct seccomp_data *call);

/* Whether any call has been forbidden yet. */
bool sandbox_has_forbidden(void);
