/* Looks for reasons to doubt a run or a comparison. */
#include "analyzer/compare/caveats.h"

#include "analyzer/base/arrays.h"
#include "analyzer/base/error.h"

#include <inttypes.h>

/* Such an option moves allocations between lines, and leaves the totals alone. */
static bool is_attribution_option(const char *option)
{
    return g_str_has_prefix(option, "--own=") || g_str_has_prefix(option, "--not-own=") ||
           g_str_has_prefix(option, "--wrapper=") || g_str_equal(option, "--no-default-wrappers");
}

static char *join_options(const GPtrArray *options, bool of_attribution)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < options->len; i++)
        if (is_attribution_option(options->pdata[i]) == of_attribution)
            g_string_append_printf(text, "%s%s", text->len ? " " : "", (const char *)options->pdata[i]);
    return g_string_free(text, FALSE);
}

bool caveats_check_scope(const Digest *digest, const GPtrArray *options, const char *whose, GError **error)
{
    g_autofree char *own = join_options(digest->options, false);
    g_autofree char *other = join_options(options, false);
    if (g_str_equal(own, other))
        return true;
    return FAIL(error, BAD_INPUT,
                "%s was saved with %s, but %s has %s; use the same options for both, or save it again",
                digest->name, *own ? own : "no filter", whose, *other ? other : "no filter");
}

const char *caveats_shortfall(const Digest *digest)
{
    if (!digest->is_complete)
        return "is incomplete";
    if (digest->is_empty)
        return "holds no allocation";
    return digest->ending;
}

/* A warning that the `other` run has too is left to that one. `prefix` says which run a note is about. */
static void add_run_notes(const Digest *digest, const char *prefix, const Digest *other, GPtrArray *notes)
{
    const char *name = digest->name;
    if (caveats_shortfall(digest))
        ADD_TEXT(notes, "%s %s, so its figures may be too low", name, caveats_shortfall(digest));
    if (digest->exit_status)
        ADD_TEXT(notes, "%sthe program exited with status %d, so it may not have done all its work", prefix,
                 digest->exit_status);
    if (digest->sample_interval_bytes)
        ADD_TEXT(notes,
                 "%s was sampled about every %" PRIu64
                 " bytes, so its heap figures are estimates that vary from run to run",
                 name, digest->sample_interval_bytes);
    if (digest->is_selected && !digest->totals[FIGURE_CALLS])
        ADD_TEXT(notes, "%sno allocation passes the filters", prefix);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; other && i < other->warnings->len; i++)
        g_hash_table_add(known, other->warnings->pdata[i]);
    for (guint i = 0; i < digest->warnings->len; i++)
        if (!g_hash_table_contains(known, digest->warnings->pdata[i]))
            ADD_TEXT(notes, "%s%s", prefix, (const char *)digest->warnings->pdata[i]);
}

void caveats_of_run(const Digest *digest, GPtrArray *notes)
{
    add_run_notes(digest, "", NULL, notes);
}

/* The share of its calls that have no function name, from 0 to 1. */
static double nameless_share(const Digest *digest)
{
    double calls = 0;
    for (guint i = 0; i < digest->lines->len; i++)
        if (digest_line_is_nameless(digest_line(digest, i)))
            calls += (double)digest_line(digest, i)->values[FIGURE_CALLS];
    return calls / (double)MAX(digest->totals[FIGURE_CALLS], 1);
}

static bool differ_in_first_word(const char *a, const char *b)
{
    return a && b && (strcspn(a, " ") != strcspn(b, " ") || strncmp(a, b, strcspn(a, " ")) != 0);
}

static bool ran_program_of(const Digest *digest, const Digest *other)
{
    g_autofree char *name = program_stable_name(other->executable);
    return g_ptr_array_find_with_equal_func(digest->programs, name, g_str_equal, NULL);
}

static GHashTable *name_files(const Digest *digest)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < digest->lines->len; i++)
        if (digest_line(digest, i)->file)
            g_hash_table_add(names, g_path_get_basename(digest_line(digest, i)->file));
    return names;
}

/* Whether both have source files, and no two of those have one name. */
static bool have_other_sources(const Digest *before, const Digest *after)
{
    g_autoptr(GHashTable) old_names = name_files(before);
    g_autoptr(GHashTable) new_names = name_files(after);
    g_autoptr(GList) names = g_hash_table_get_keys(new_names);
    for (const GList *link = names; link; link = link->next)
        if (g_hash_table_contains(old_names, link->data))
            return false;
    return names && g_hash_table_size(old_names);
}

static void add_identity_notes(const Digest *before, const Digest *after, GPtrArray *notes)
{
    bool has_other_name = before->executable && after->executable && !ran_program_of(before, after) &&
                          !ran_program_of(after, before);
    if (has_other_name)
        ADD_TEXT(notes, "%s may be of another program: it ran %s, and %s ran %s", before->name,
                 before->executable, after->name, after->executable);
    else if (have_other_sources(before, after))
        ADD_TEXT(notes, "%s may be of another program: it has no source file in common with %s", before->name,
                 after->name);
    const Digest *newer = before->has_peaks_of_largest ? after : before;
    if (before->has_peaks_of_largest != after->has_peaks_of_largest && newer->is_peak_elsewhere)
        ADD_TEXT(notes,
                 "%s has the peak heap of the process with the highest RSS, and %s that of any process; save "
                 "it again",
                 (newer == after ? before : after)->name, newer->name);
}

void caveats_of_pair(const Digest *before, const Digest *after, GPtrArray *notes)
{
    if (g_str_equal(before->name, after->name))
        ADD_TEXT(notes, "%s is compared with itself; a directory stands for its newest run only",
                 after->name);
    add_identity_notes(before, after, notes);
    g_autofree char *old_prefix = g_strconcat(before->name, ": ", NULL);
    g_autofree char *new_prefix = g_strconcat(after->name, ": ", NULL);
    add_run_notes(before, old_prefix, after, notes);
    add_run_notes(after, new_prefix, NULL, notes);
    g_autofree char *old_options = join_options(before->options, true);
    g_autofree char *new_options = join_options(after->options, true);
    if (!g_str_equal(old_options, new_options))
        ADD_TEXT(notes, "lines may not match: the old ones were chosen with %s, and the new ones with %s",
                 *old_options ? old_options : "the defaults", *new_options ? new_options : "the defaults");
    /* Logs that come second were read by the rules of the first. */
    if (after->is_saved && before->has_first_line_rules != after->has_first_line_rules)
        ADD_TEXT(notes,
                 "lines may not match: %s was saved when generated code and Rust's std had rows of their own",
                 (before->has_first_line_rules ? before : after)->name);
    if (differ_in_first_word(before->allocator, after->allocator))
        ADD_TEXT(notes, "the allocator changed from %s to %s", before->allocator, after->allocator);
    double old_share = nameless_share(before);
    double new_share = nameless_share(after);
    if (!before->is_saved && old_share > new_share + 0.5)
        ADD_TEXT(notes,
                 "the old run's lines are lost without its binary, though its totals hold. Before the next "
                 "rebuild, save them: heapprof report --json --top 0 LOGS > old.json");
    else if (old_share > 0.01 || new_share > 0.01)
        ADD_TEXT(notes, "code with no names is paired by its order and its figures, which is a guess");
}
