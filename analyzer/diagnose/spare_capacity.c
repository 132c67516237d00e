/* Bloat that only a scan shows: live blocks that are resident, and mostly unused. */
#include "analyzer/diagnose/rules.h"

static void add_bloat(Evidence *evidence, RowBytes line, uint64_t all_bytes)
{
    static const char *const containers[CONTAINER_KIND_COUNT] = {NULL,      "Vec or String", "VecDeque",
                                                                 "HashMap", "std::vector",   "std::string"};
    const char *container =
        containers[wastes_of_line(profile_lead(evidence->profile)->scans.wastes, line.row).container];
    Label live = label_bytes(rss_point_line(evidence->moment, line.row).live_bytes);
    evidence_withdraw(evidence, CAUSE_PLATEAU, line.row);
    Finding *finding = evidence_add(evidence, CAUSE_BLOAT, URGENCY_NORMAL, line.row, line.bytes);
    finding->cause_bytes = all_bytes;
    finding->mechanism = "spare-capacity";
    finding->summary =
        g_strdup_printf("%s of %s resident lies in live blocks, and is not in use.",
                        label_bytes(all_bytes).text, label_bytes(evidence->moment->rss_bytes).text);
    finding->evidence =
        container
            ? g_strdup_printf("At two scans, %s of its %s lay beyond the length of its %s.",
                              label_bytes(line.bytes).text, live.text, container)
            : g_strdup_printf("At two scans, %s of its %s was the ends of blocks, which held only zeroes.",
                              label_bytes(line.bytes).text, live.text);
    finding->advice =
        g_strdup(container ? "call shrink_to_fit() once it has drained, or is full for good."
                           : "ask for only as much as is used, or shrink each block with realloc.");
    finding->futile = "malloc_trim, since these blocks are live.";
}

/* A buffer that is filled again and again may be empty at any one scan. */
void spare_capacity_find(Evidence *evidence)
{
    const ProcessScans *scans = &profile_lead(evidence->profile)->scans;
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(RowBytes));
    uint64_t all_bytes = 0;
    for (guint i = 0; scans->wastes && !evidence_is_brief(evidence) && i < evidence->moment->lines->len;
         i++) {
        const LineLevel *line = &g_array_index(evidence->moment->lines, LineLevel, i);
        if (line->resident_bytes < RSS_DRIFT_BYTES)
            continue;
        uint64_t bytes =
            MIN(wastes_of_line(scans->wastes, line->row).amounts.unused_bytes, line->resident_bytes);
        if (bytes && wastes_of_line(scans->earlier_wastes, line->row).amounts.unused_bytes >= bytes / 2) {
            g_array_append_val(lines, ((RowBytes){line->row, bytes}));
            all_bytes += bytes;
        }
    }
    if (!evidence_is_dominant(evidence, all_bytes))
        return;
    evidence_keep_greatest(lines, all_bytes);
    for (guint i = 0; i < lines->len; i++)
        add_bloat(evidence, g_array_index(lines, RowBytes, i), all_bytes);
}
