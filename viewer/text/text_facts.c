/* Picks the facts that tell something, and puts the most telling first. */
#include "viewer/text/text_facts.h"

#include "analyzer/base/arrays.h"
#include "analyzer/diagnose/advice.h"
#include "analyzer/profile/wording.h"

enum { NOTABLE_ALLOCATOR_NS = 1000000, BYTES_PER_NOTABLE_WASTE = 8 };

#define ADD_FACT(facts, leads, ...) g_ptr_array_insert(facts, (leads) ? 0 : -1, g_strdup_printf(__VA_ARGS__))

static void add_origin(GPtrArray *facts, const Profile *profile, const Row *row)
{
    const char *call = profile_row_library_call(profile, row);
    if (call)
        ADD_TEXT(facts, "via %s", call);
    /* A bare "queue.rs:84" would pass for a file of the user's. */
    const Location *location = row->location;
    if (location && location->code_class == CODE_LIBRARY && location->crate &&
        !group_kind_is_component(row->kind))
        ADD_TEXT(facts, "in crate %s", location->crate);
    if (row->has_cut_stack)
        ADD_TEXT(facts, "stack cut");
    if (row->details.aligned_calls)
        g_ptr_array_add(facts, wording_alignment(row));
}

/* What a wide screen has columns for. */
static void add_typical(GPtrArray *facts, const Row *row, Figure sort, bool shows_growth)
{
    const Figures *self = &row->self;
    if (self->calls && (!shows_growth || sort == FIGURE_SIZE))
        ADD_FACT(facts, sort == FIGURE_SIZE, "size %s", label_typical_size(row).text);
    if (self->calls && self->short_lived_calls && !shows_growth)
        ADD_FACT(facts, sort == FIGURE_SHORT_LIVED, "%s short-lived",
                 label_share(self->short_lived_calls, self->calls).text);
    if (self->calls)
        ADD_FACT(facts, sort == FIGURE_LIFETIME, "lives %s", label_typical_lifetime(row).text);
    if (self->max_live_bytes != self->peak_bytes || sort == FIGURE_MAX_LIVE)
        ADD_FACT(facts, sort == FIGURE_MAX_LIVE, "max live %s", label_bytes(self->max_live_bytes).text);
}

/* Without older blocks, the gain is what the column of live bytes shows. */
static void add_gain(GPtrArray *facts, const Row *row, bool leads)
{
    int64_t gain = row_gain_bytes(row);
    if (gain && (leads || row->details.start_live_bytes))
        ADD_FACT(facts, leads, "%s %s", gain > 0 ? "gained" : "shrank by",
                 label_bytes((uint64_t)ABS(gain)).text);
    else if (leads)
        ADD_FACT(facts, leads, "no gain");
}

/* Any loss is worth a word, but a little spare room is not. */
static void add_waste(GPtrArray *facts, const Row *row, Figure sort, int place)
{
    for (Figure figure = FIGURE_DUPLICATE; figure >= FIGURE_LOST; figure--) {
        uint64_t bytes = waste_bytes(&row->details.waste, figure);
        if (bytes && (figure == FIGURE_LOST || figure == sort ||
                      bytes >= row->self.max_live_bytes / BYTES_PER_NOTABLE_WASTE))
            g_ptr_array_insert(facts, figure == sort ? 0 : place,
                               g_strconcat(label_bytes(bytes).text, " ", figure_words(figure)->name, NULL));
    }
}

static GPtrArray *collect_facts(const Analysis *analysis, const Row *row, FactLayout layout, bool has_unicode)
{
    GPtrArray *facts = g_ptr_array_new_with_free_func(g_free);
    const Profile *profile = analysis->profile;
    Figure sort = layout.sort;
    const Figures *self = &row->self;
    if (layout.is_inclusive && self->calls && self->calls != row->inclusive[FIGURE_CALLS])
        ADD_TEXT(facts, "itself %s calls, %s", label_count(self->calls).text, label_bytes(self->bytes).text);
    if (profile->sample_interval_bytes && self->calls)
        g_ptr_array_add(facts, wording_error(self, &row->details, has_unicode));
    add_origin(facts, profile, row);
    /* A rare realloc says little about a line. */
    const Growth *growth = details_growth(&row->details);
    bool shows_growth = growth && (growth->steps >= self->calls / 10 || sort == FIGURE_GROWTH);
    if (shows_growth)
        g_ptr_array_add(facts, wording_growth(&row->details));
    int advice_place = (int)facts->len;
    if (!layout.has_columns)
        add_typical(facts, row, sort, shows_growth);
    add_gain(facts, row, sort == FIGURE_GAIN);
    add_waste(facts, row, sort, advice_place);
    uint64_t duration_ns = 0;
    if (details_allocator_ns(&row->details, &duration_ns) &&
        (duration_ns >= NOTABLE_ALLOCATOR_NS || sort == FIGURE_TIME))
        ADD_FACT(facts, sort == FIGURE_TIME, "about %s in the allocator", label_duration(duration_ns).text);
    AdviceKind advice = advice_choose_beside(profile, row, analysis->diagnosis->findings);
    if (advice == ADVICE_HARMLESS && shows_growth) {
        g_ptr_array_insert(facts, advice_place, g_strdup("harmless"));
    } else if (advice != ADVICE_NONE && advice != ADVICE_HARMLESS) {
        g_autofree char *text = advice_text(profile, row, advice);
        g_ptr_array_insert(facts, advice_place + (sort != FIGURE_NONE && advice_place < (int)facts->len),
                           g_strconcat("try: ", text, NULL));
    }
    return facts;
}

void text_facts_print(Screen *screen, const Analysis *analysis, const Row *row, FactLayout layout)
{
    g_autoptr(GPtrArray) facts = collect_facts(analysis, row, layout, screen->has_unicode);
    for (guint i = 0; i < facts->len; i++) {
        const char *fact = g_ptr_array_index(facts, i);
        if (screen->column && screen->column + 3 + screen_text_width(fact) > screen->width) {
            if (layout.is_fitted)
                continue;
            screen_end_line(screen);
        }
        if (screen->column)
            screen_print(screen, STYLE_FAINT, screen->has_unicode ? " · " : "; ");
        screen_pad(screen, layout.indent);
        screen_print_fitted(screen, STYLE_FAINT, fact);
    }
    if (screen->column)
        screen_end_line(screen);
}
