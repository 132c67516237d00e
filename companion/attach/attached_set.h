/*
 * The processes that one command records by attaching. A thread keeps their recordings going, because a wait
 * for one process's safe point can outlast the others' patience.
 */
#pragma once

#include "companion/attach/attachment.h"
#include "companion/attach/target.h"

typedef struct AttachedSet AttachedSet;

/* Borrows the plan. NULL if no thread can be started. */
AttachedSet *attached_set_new(const AttachmentPlan *plan, GError **error);

/* Starts to record, and takes over the target if that succeeds. `directory` is our path to the logs. */
bool attached_set_add(AttachedSet *set, Target *target, const char *directory, GError **error);

/* Detaches from those whose log has ended. Returns how many are still recorded. */
guint attached_set_tidy(AttachedSet *set);

bool attached_set_has(const AttachedSet *set, pid_t pid);

/* Detaches from all. */
void attached_set_free(AttachedSet *set);
