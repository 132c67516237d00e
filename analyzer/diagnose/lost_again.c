/* A leak whatever the curve looks like: a line whose blocks are lost again and again. */
#include "analyzer/diagnose/rules.h"

/* Whether the blocks were made over much of the run, or in stretches with a rest between them. */
static bool is_spread(uint64_t births)
{
    int count = __builtin_popcountll(births);
    int span = births ? SCAN_BIRTH_BITS - __builtin_clzll(births) - __builtin_ctzll(births) : 0;
    return count >= SCAN_BIRTH_BITS * LITTLE_SHARE ||
           span - count >= CLAMP(count, SCAN_BIRTH_BITS * DRIFT_SHARE, SCAN_BIRTH_BITS * SLIGHT_SHARE);
}

static bool is_leak_already(const Evidence *evidence, RowId row)
{
    for (guint i = 0; i < evidence->findings->len; i++)
        if (g_array_index(evidence->findings, Finding, i).row == row &&
            g_array_index(evidence->findings, Finding, i).cause == CAUSE_LEAK)
            return true;
    return false;
}

static void add_leak(Evidence *evidence, RowBytes line, uint64_t all_bytes)
{
    evidence_withdraw(evidence, CAUSE_PLATEAU, line.row);
    Finding *finding = evidence_add(
        evidence, CAUSE_LEAK, evidence_is_notable(evidence, all_bytes) ? URGENCY_GROWING : URGENCY_NORMAL,
        line.row, line.bytes);
    Waste lost = wastes_of_line(profile_lead(evidence->profile)->scans.wastes, line.row).amounts;
    finding->cause_bytes = all_bytes;
    finding->mechanism = "lost";
    finding->summary =
        g_strdup_printf("%s was lost as the program ran, and more of the same work will lose more.",
                        label_bytes(all_bytes).text);
    finding->evidence =
        g_strdup_printf("Nothing points to %s of its blocks, which it made at different times.",
                        label_count(lost.lost_blocks).text);
    finding->advice = g_strdup("find the path on which these blocks are never freed.");
    finding->futile = FUTILE_ALLOCATOR;
}

/* A loss that only the exit shows may be of blocks that main had in use to the end. */
void lost_again_find(Evidence *evidence)
{
    const ProcessScans *scans = &profile_lead(evidence->profile)->scans;
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(RowBytes));
    uint64_t all_bytes = 0;
    for (guint i = 0; scans->wastes && !evidence_is_brief(evidence) && i < evidence->moment->lines->len;
         i++) {
        const LineLevel *line = &g_array_index(evidence->moment->lines, LineLevel, i);
        StackWaste lost = line->resident_bytes >= LEAST_LEAK_BYTES ? wastes_of_line(scans->wastes, line->row)
                                                                   : (StackWaste){0};
        uint64_t bytes = MIN(lost.amounts.lost_bytes, line->resident_bytes);
        if (bytes >= LEAST_LEAK_BYTES && is_spread(lost.lost_births) &&
            wastes_of_line(scans->earlier_wastes, line->row).amounts.lost_bytes &&
            !is_leak_already(evidence, line->row)) {
            g_array_append_val(lines, ((RowBytes){line->row, bytes}));
            all_bytes += bytes;
        }
    }
    evidence_keep_greatest(lines, all_bytes);
    for (guint i = 0; i < lines->len; i++)
        add_leak(evidence, g_array_index(lines, RowBytes, i), all_bytes);
}
