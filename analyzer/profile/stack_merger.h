/*
 * Brings a profile's stacks down to a given number, and keeps every own line's totals exact. Light stacks of
 * one line are merged, those that share the most callers first, until the group is heavy enough to stand
 * alone.
 */
#pragma once

#include "analyzer/base/figure.h"
#include "analyzer/profile/profile.h"

typedef struct {
    StackId stack; /* the one stack or, if there are several, the callers that they share */
    RowId line;
    uint32_t stack_count;
    uint32_t first_member; /* for stack_merger_member and stack_merger_next */
} StackGroup;

#define MEMBER_NONE UINT32_MAX

typedef struct StackMerger StackMerger;

/* Weighs a stack by its shares of `figures`, and leaves out one that has none. Borrows the profile. */
StackMerger *stack_merger_new(const Profile *profile, FigureSet figures);
void stack_merger_free(StackMerger *merger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackMerger, stack_merger_free)

/* At most `most` StackGroups, but at least one for each line. Their members last until the next call. */
GArray *stack_merger_groups(StackMerger *merger, size_t most);

const StackTotal *stack_merger_member(const StackMerger *merger, uint32_t member);

/* The next member of the same group, or MEMBER_NONE. */
uint32_t stack_merger_next(const StackMerger *merger, uint32_t member);
