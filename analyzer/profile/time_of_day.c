/* Adds a run's times to the wall clock's reading at its start. */
#include "analyzer/profile/time_of_day.h"

#include "analyzer/base/units.h"

/* From here on, people think of when something happened, and not of how long after the start. */
static const uint64_t LONG_RUN_NS = UINT64_C(600) * 1000000000;

/* NULL if the start is unknown. */
static GDateTime *local_time(const Profile *profile, uint64_t time_ns)
{
    uint64_t start_ns = profile_lead(profile)->run_start_unix_ns;
    uint64_t time_us = start_ns / 1000 + time_ns / 1000;
    g_autoptr(GDateTime) second =
        start_ns ? g_date_time_new_from_unix_local((gint64)(time_us / G_USEC_PER_SEC)) : NULL;
    return second ? g_date_time_add(second, (GTimeSpan)(time_us % G_USEC_PER_SEC)) : NULL;
}

static bool is_one_run(const Profile *profile)
{
    for (uint32_t i = 0; i < profile->process_count; i++)
        if (profile->processes[i].run_id != profile_lead(profile)->run_id)
            return false;
    return true;
}

static bool spans_days(const Profile *profile)
{
    g_autoptr(GDateTime) from = local_time(profile, profile->start_ns);
    g_autoptr(GDateTime) to = local_time(profile, profile->end_ns);
    return from && to &&
           (g_date_time_get_year(from) != g_date_time_get_year(to) ||
            g_date_time_get_day_of_year(from) != g_date_time_get_day_of_year(to));
}

/* NULL if the start is unknown. */
static char *format_time(const Profile *profile, uint64_t time_ns, const char *format)
{
    g_autoptr(GDateTime) time = local_time(profile, time_ns);
    return time ? g_date_time_format(time, format) : NULL;
}

char *time_of_day_start(const Profile *profile)
{
    g_autoptr(GDateTime) local = is_one_run(profile) ? local_time(profile, 0) : NULL;
    g_autoptr(GDateTime) utc = local ? g_date_time_to_utc(local) : NULL;
    return utc ? g_date_time_format(utc, "%FT%T.%fZ") : NULL;
}

char *time_of_day_span(const Profile *profile)
{
    if (profile->end_ns < LONG_RUN_NS || !is_one_run(profile))
        return NULL;
    g_autofree char *from = format_time(profile, profile->start_ns, "%F %T");
    g_autofree char *to = format_time(profile, profile->end_ns, spans_days(profile) ? "%F %T %Z" : "%T %Z");
    return from && to ? g_strconcat(from, " to ", to, NULL) : NULL;
}

MomentLabel time_of_day_moment(const Profile *profile, uint64_t time_ns)
{
    MomentLabel label;
    g_autofree char *clock = profile->end_ns < LONG_RUN_NS
                                 ? NULL
                                 : format_time(profile, time_ns, spans_days(profile) ? "%b %-d %R" : "%T");
    g_snprintf(label.text, sizeof label.text, "%s%s%s%s", label_duration(time_ns).text, clock ? " (" : "",
               clock ?: "", clock ? ")" : "");
    return label;
}
