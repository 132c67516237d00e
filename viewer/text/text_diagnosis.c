/* The top of the text report: the verdict, what RSS is made of, and the findings. */
#include "analyzer/base/units.h"
#include "analyzer/profile/holder_wording.h"
#include "analyzer/profile/memory_wording.h"
#include "analyzer/profile/time_of_day.h"
#include "analyzer/profile/wording.h"
#include "viewer/text/text.h"

enum {
    SPARKLINE_WIDTH = 20,
    WIDE_SPARKLINE_WIDTH = 40,
    WIDE_SCREEN = 120,
    NAMED_PART_SHARE = 20,
    BRIEF_FINDINGS = 2
};

/* Both lines have one scale, unless much of the live heap is not resident. */
static void print_sparkline(Screen *screen, const History *history, bool is_rss)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const plain_bars[] = {"_", ".", ",", "-", "=", "+", "*", "#"};
    uint32_t width = screen->width >= WIDE_SCREEN ? WIDE_SPARKLINE_WIDTH : SPARKLINE_WIDTH;
    uint64_t top_bytes = 1;
    for (uint32_t i = 0; i < history->levels->len; i++)
        top_bytes = MAX(top_bytes, MAX(history_level(history, i)->rss_bytes,
                                       is_rss ? 0 : history_level(history, i)->live_bytes));
    screen_print(screen, STYLE_PLAIN, "  %-4s ", is_rss ? "RSS" : "live");
    g_autoptr(GString) line = g_string_new(NULL);
    for (uint32_t cell = 0; cell < width; cell++) {
        uint32_t first = cell * history->levels->len / width;
        uint64_t high_bytes = 0;
        for (uint32_t i = first; i < MAX(first + 1, (cell + 1) * history->levels->len / width); i++)
            high_bytes = MAX(high_bytes, is_rss ? history_level(history, i)->rss_bytes
                                                : history_level(history, i)->live_bytes);
        int height = (int)((double)high_bytes / (double)top_bytes * 7 + 0.5);
        g_string_append(line, screen->has_unicode ? bars[height] : plain_bars[height]);
    }
    screen_print(screen, STYLE_PLACE, "%s ", line->str);
}

/* The parts are in the unit of the whole, and rounded so that they add up to it. */
static void print_parts(Screen *screen, const RssPoint *point)
{
    bool is_huge = point->rss_bytes >= (uint64_t)10 << 30;
    int decimals = is_huge || point->rss_bytes < 10 << 20;
    double unit = (is_huge ? 0x1p30 : 0x1p20) / (decimals ? 10 : 1);
    double scale = decimals ? 10 : 1;
    int64_t whole = (int64_t)((double)point->rss_bytes / unit + 0.5);
    screen_print(screen, STYLE_STRONG, "%.*f %s", decimals, (double)whole / scale, is_huge ? "GiB" : "MiB");
    int indent = screen->column;
    uint64_t named_bytes = 0;
    int64_t shown = 0;
    for (RssPart part = 0; part <= PART_COUNT; part++) {
        bool is_rest = part == PART_COUNT;
        if (!is_rest && part != PART_LIVE && point->parts[part] <= point->rss_bytes / NAMED_PART_SHARE)
            continue;
        named_bytes = is_rest ? point->rss_bytes : named_bytes + point->parts[part];
        int64_t amount = (int64_t)((double)named_bytes / unit + 0.5) - shown;
        shown += amount;
        if (!amount && part != PART_LIVE)
            continue;
        g_autofree char *term =
            g_strdup_printf(" %c %.*f %s", part == PART_LIVE ? '=' : '+', decimals, (double)amount / scale,
                            is_rest ? "other" : rss_part_name(part));
        if (screen->column + screen_text_width(term) > screen->width) {
            screen_end_line(screen);
            screen_pad(screen, indent);
        }
        screen_print(screen, STYLE_PLAIN, "%s", term);
    }
}

/* The parts are told only where they differ from the moment's. */
static void print_peak(Screen *screen, const Analysis *analysis)
{
    const RssPeak *peak = &analysis->diagnosis->peak;
    const RssPoint *moment = analysis->diagnosis->moment;
    uint64_t changed_bytes = 0;
    for (RssPart part = 0; part < PART_COUNT; part++)
        changed_bytes += amount_distance(peak->point.parts[part], moment->parts[part]);
    screen_print(screen, STYLE_PLAIN, "  peak ");
    if (changed_bytes > peak->point.rss_bytes / NAMED_PART_SHARE)
        print_parts(screen, &peak->point);
    else
        screen_print(screen, STYLE_PLAIN, "about the same");
    const Row *row = profile_line(analysis->profile, peak->row);
    g_autofree char *place = row ? wording_place(row->location, 0) : NULL;
    g_autofree char *when =
        g_strdup_printf(" at %s%s%s%s", time_of_day_moment(analysis->profile, peak->point.time_ns).text,
                        peak->point.census || !rss_point_is_exact(moment) ? "" : " (estimated)",
                        place ? ", most held by " : "", place ? place : "");
    if (screen->column + screen_text_width(when) > screen->width) {
        screen_end_line(screen);
        screen_pad(screen, (int)strlen("  peak"));
    }
    screen_print_fitted(screen, STYLE_FAINT, when);
    screen_end_line(screen);
}

/* Frees the sentence, which may be NULL. */
static void print_fact(Screen *screen, char *sentence)
{
    if (!sentence)
        return;
    screen_pad(screen, 2);
    screen_print_hanging(screen, STYLE_PLAIN, sentence, 2);
    g_free(sentence);
}

static void print_memory(Screen *screen, const Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    const Diagnosis *diagnosis = analysis->diagnosis;
    const RssPoint *moment = diagnosis->moment;
    print_sparkline(screen, profile_lead(profile)->history, true);
    print_parts(screen, moment);
    screen_end_line(screen);
    print_sparkline(screen, profile_lead(profile)->history, false);
    screen_print(screen, STYLE_STRONG, "%s", label_bytes(moment->live_bytes).text);
    screen_print_line(screen, STYLE_FAINT, " at %s, %s%s", time_of_day_moment(profile, moment->time_ns).text,
                      diagnosis->is_before_teardown ? "before teardown" : "the last reading",
                      rss_point_is_exact(moment) ? "" : " (estimated)");
}

static void print_place(Screen *screen, const Profile *profile, RowId row)
{
    if (row != ROW_NONE) {
        const Location *location = profile_line(profile, row)->location;
        g_autofree char *place = wording_place(location, 0);
        const char *source = profile_source_text(profile, location);
        screen_print_fitted(screen, STYLE_PLACE, place);
        screen_print_aside(screen, STYLE_PLAIN, source);
    }
    screen_end_line(screen);
}

static void print_sentence(Screen *screen, const char *label, const char *text)
{
    if (!text)
        return;
    screen_pad(screen, 4);
    screen_print(screen, STYLE_STRONG, "%s", label);
    screen_print_hanging(screen, STYLE_PLAIN, text, 4);
}

static void print_callers(Screen *screen, const Finding *finding)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < MOST_CALLERS && finding->callers[i]; i++) {
        g_autofree char *place = wording_place(finding->callers[i], 0);
        g_string_append_printf(text, "%s%s", i ? ", from " : "reached from ", place);
    }
    print_sentence(screen, "", text->len ? text->str : NULL);
}

static void print_holder(Screen *screen, const Finding *finding)
{
    g_autofree char *text =
        finding->holder.step_count ? holder_wording(&finding->holder, screen->has_unicode) : NULL;
    g_autofree char *label = g_strconcat(label_bytes(finding->holder.retained_bytes).text,
                                         root_is_lost(finding->holder.root) ? " " : " held by ", NULL);
    print_sentence(screen, label, text);
}

static void print_explanation(Screen *screen, const Finding *finding)
{
    print_sentence(screen, "", finding->evidence);
    print_sentence(screen, "Try: ", finding->advice);
    print_sentence(screen, "No help: ", finding->futile);
}

static void print_replay_hint(Screen *screen, const Profile *profile)
{
    g_autofree char *option = profile->lead == profile->largest
                                  ? NULL
                                  : g_strdup_printf(" --process %u", profile_lead(profile)->pid);
    g_autofree char *text =
        g_strdup_printf("'heapprof replay%s' tries other allocators %s.", option ? option : "",
                        profile->sample_interval_bytes ? "on an exact log" : "and settings");
    print_sentence(screen, "Compare: ", text);
}

/* Says whose finding it is, unless that is the lead alone. */
static void print_processes(Screen *screen, const Profile *profile, const Finding *finding, bool has_bytes)
{
    if (finding->process_count > 1 &&
        (has_bytes || finding->cause == CAUSE_CHURN || finding->cause == CAUSE_FAILURE))
        screen_print(screen, STYLE_PLAIN, "in %s processes, ", label_count(finding->process_count).text);
    else if (finding->process_count > 1)
        screen_print(screen, STYLE_PLAIN, "%s in %s processes: ", label_bytes(finding->bytes).text,
                     label_count(finding->process_count).text);
    else if (finding->process != profile->lead)
        screen_print(screen, STYLE_PLAIN, "in pid %u, ", profile->processes[finding->process].pid);
}

static void print_findings(Screen *screen, const Analysis *analysis, bool is_fitted)
{
    const Profile *profile = analysis->profile;
    const GArray *findings = analysis->diagnosis->findings;
    for (guint i = 0; i < findings->len && (!is_fitted || i <= BRIEF_FINDINGS); i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        bool has_heading = i || finding->row != ROW_NONE || finding->process_count > 1;
        if (has_heading)
            screen_pad(screen, 2);
        if (i)
            screen_print(screen, STYLE_WARNING, "also %s%s%s: ", cause_name(finding->cause),
                         finding->cause == CAUSE_CHURN ? "" : ", ",
                         finding->cause == CAUSE_CHURN ? "" : label_bytes(finding->bytes).text);
        print_processes(screen, profile, finding, i > 0);
        if (has_heading)
            print_place(screen, profile, finding->row);
        if (!i || !is_fitted || finding->row == g_array_index(findings, Finding, 0).row)
            print_callers(screen, finding);
        if (!i || !is_fitted ||
            !holder_is_same(&finding->holder, &g_array_index(findings, Finding, 0).holder))
            print_holder(screen, finding);
        if (!i || !is_fitted || finding->row == ROW_NONE)
            print_explanation(screen, finding);
        if (!i && (finding->cause == CAUSE_FRAGMENTATION || finding->cause == CAUSE_RETENTION) &&
            !finding->is_of_pool && finding->row != ROW_NONE)
            print_replay_hint(screen, profile);
    }
}

static void print_verdict(Screen *screen, const Analysis *analysis, bool with_memory)
{
    const Diagnosis *diagnosis = analysis->diagnosis;
    g_autofree char *verdict = g_ascii_strup(cause_name(diagnosis->verdict), -1);
    if (diagnosis->moment || diagnosis->findings->len)
        screen_print(screen, diagnosis->verdict >= CAUSE_HEALTHY ? STYLE_STRONG : STYLE_HOT, "%s  ", verdict);
    const Profile *profile = analysis->profile;
    g_autofree char *lead = wording_process(profile_lead(profile));
    g_autofree char *summary = profile->process_count > 1 && diagnosis->findings->len
                                   ? g_strconcat(lead, ": ", diagnosis->summary, NULL)
                                   : g_strdup(diagnosis->summary);
    screen_print_wrapped(screen, STYLE_PLAIN, summary);
    if (diagnosis->moment && with_memory)
        print_memory(screen, analysis);
}

void text_verdict_print(Screen *screen, const Analysis *analysis, bool with_memory)
{
    const Profile *profile = analysis->profile;
    print_verdict(screen, analysis, with_memory);
    const GArray *findings = analysis->diagnosis->findings;
    if (findings->len && g_array_index(findings, Finding, 0).row != ROW_NONE) {
        screen_print(screen, STYLE_FAINT, "  look at ");
        print_place(screen, profile, g_array_index(findings, Finding, 0).row);
        print_holder(screen, &g_array_index(findings, Finding, 0));
    }
}

void text_diagnosis_print(Screen *screen, const Analysis *analysis, bool is_fitted)
{
    print_verdict(screen, analysis, true);
    if (analysis->diagnosis->moment) {
        print_peak(screen, analysis);
        print_fact(screen, memory_wording_states(analysis->diagnosis->moment));
        print_fact(screen, memory_wording_copies(analysis->profile));
    }
    if (analysis->diagnosis->findings->len)
        screen_end_line(screen);
    print_findings(screen, analysis, is_fitted);
}
