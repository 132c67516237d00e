/* To print a backtrace, Rust loads the debug information of the program and its libraries, and keeps it. */
#include "analyzer/diagnose/rules.h"

static bool is_resolving(const Profile *profile, StackId stack)
{
    g_autoptr(GPtrArray) locations = g_ptr_array_new();
    profile_stack_locations(profile, stack, locations);
    for (guint i = 0; i < locations->len; i++) {
        const char *function = ((const Location *)locations->pdata[i])->function;
        /* The first is std's copy of the second crate. */
        if (strstr(function, "backtrace_rs::symbolize::") || strstr(function, "backtrace::symbolize::"))
            return true;
    }
    return false;
}

/* Whether most of what a line holds is that. */
static bool is_debug_information(const Evidence *evidence, RowId row)
{
    const StackLevels *stacks = evidence_stacks_at(evidence, evidence->moment_index);
    uint64_t bytes = 0;
    uint64_t all_bytes = 0;
    for (uint32_t i = 0; stacks && i < stacks->count; i++) {
        const StackLevel *level = &stacks->levels[i];
        all_bytes += level->row == row ? level->bytes : 0;
        bytes += level->row == row && is_resolving(evidence->profile, level->stack) ? level->bytes : 0;
    }
    return bytes > amount_scaled(all_bytes, MOST_SHARE);
}

/* This is a better reason for the growth than any other remark has. */
static void remark(Evidence *evidence)
{
    for (guint i = 0; i < evidence->moment->lines->len; i++) {
        const LineLevel *line = &g_array_index(evidence->moment->lines, LineLevel, i);
        if (line->live_bytes < LEAST_LEAK_BYTES || !is_debug_information(evidence, line->row))
            continue;
        g_autofree char *place = evidence_place(evidence, line->row);
        g_clear_pointer(&evidence->remark, g_free);
        evidence_remark(evidence, "%s is debug information, which Rust loaded for a backtrace at %s.",
                        label_bytes(line->live_bytes).text, place);
        return;
    }
}

void backtrace_excuse(Evidence *evidence)
{
    for (guint i = evidence->findings->len; i-- > 0;) {
        const Finding *finding = &g_array_index(evidence->findings, Finding, i);
        if (finding->cause >= CAUSE_LEAK && is_debug_information(evidence, finding->row))
            g_array_remove_index(evidence->findings, i);
    }
    remark(evidence);
}
