/* Words the states of pages, static data, memory files and copies. */
#include "analyzer/profile/memory_wording.h"

#include "analyzer/base/units.h"
#include "analyzer/profile/wording.h"

enum { LEAST_SHOWN_BYTES = 4 << 20, SHOWN_SHARE = 20, SHOWN_LINES = 2 };

static bool is_shown(uint64_t bytes, uint64_t whole_bytes)
{
    return bytes >= MAX(LEAST_SHOWN_BYTES, whole_bytes / SHOWN_SHARE);
}

static void add_clause(GPtrArray *clauses, const RssPoint *point, uint64_t bytes, const char *what)
{
    if (is_shown(bytes, point->rss_bytes))
        g_ptr_array_add(clauses, g_strdup_printf("%s %s", label_bytes(bytes).text, what));
}

/* Empties the list. */
static void add_sentence(GString *text, const char *opening, GPtrArray *clauses)
{
    for (guint i = 0; i < clauses->len; i++) {
        bool is_last = i + 1 == clauses->len;
        g_string_append_printf(text, "%s%s%s",
                               !i        ? opening
                               : is_last ? " and "
                                         : ", ",
                               (const char *)clauses->pdata[i], is_last ? ". " : "");
    }
    g_ptr_array_set_size(clauses, 0);
}

char *memory_wording_states(const RssPoint *point)
{
    const MemoryFacts *facts = &point->facts;
    const KnownAmount *states = facts->states;
    GString *text = g_string_new(NULL);
    g_autoptr(GPtrArray) clauses = g_ptr_array_new_with_free_func(g_free);
    add_clause(clauses, point, states[STATE_SHARED].value, "is shared memory");
    add_clause(clauses, point, point->static_data.bytes.value, "is static data");
    add_clause(clauses, point, states[STATE_HUGE].value, "is in huge pages");
    add_clause(clauses, point, states[STATE_LAZY_FREE].value, "is lazily freed");
    add_clause(clauses, point, states[STATE_LOCKED].value,
               facts->smaps_age_ns.is_known ? "is locked" : "at most is locked");
    add_sentence(text, "Of RSS, ", clauses);
    add_clause(clauses, point, states[STATE_SWAPPED].value, "is in swap");
    add_clause(clauses, point, facts->memory_file_bytes.value, "is in memory files");
    add_sentence(text, "Outside RSS, ", clauses);
    g_strchomp(text->str);
    return g_string_free(text, !text->len);
}

char *memory_wording_copies(const Profile *profile)
{
    const ProfileProcess *parent = profile->processes;
    for (const ProfileProcess *process = parent; process < profile->processes + profile->process_count;
         process++)
        if (process->copies && (!parent->copies || process->copies->bytes > parent->copies->bytes))
            parent = process;
    const ForkCopies *copies = parent->copies;
    if (!copies || !is_shown(copies->bytes, profile_largest(profile)->peak_rss_bytes))
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "After pid %u forked, writes had %s%s of its pages copied by %s", parent->pid,
                    copies->compared_count < copies->child_count ? "at least " : "",
                    label_bytes(copies->bytes).text, label_duration(copies->time_ns).text);
    for (size_t i = 0; i < SHOWN_LINES && copies->lines[i].bytes > copies->bytes / SHOWN_SHARE; i++) {
        g_autofree char *place = wording_place(profile_line(profile, copies->lines[i].row)->location, 0);
        g_string_append_printf(text, "%s %s from %s", i ? "," : ":", label_bytes(copies->lines[i].bytes).text,
                               place);
    }
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}
