/* Matches stacks against the texts, and numbers their groups. */
#include "analyzer/profile/selection.h"

#include "analyzer/symbols/own_line.h"
#include "analyzer/symbols/stack_search.h"

enum { UNASKED, DROPPED, KEPT };

struct Selection {
    SelectionOptions options;
    Symbolizer *symbolizer;
    StackSearch focus;
    IdMap answers; /* by stack */
    RowIndex groups;
    IdMap row_of_stack; /* where each stack is a group */
    RowId stack_row_count;
};

static bool mentions(const Location *location, const char *text)
{
    if (strstr(location->function, text))
        return true;
    if (!location->file)
        return strstr(location->module_path, text);
    g_autofree char *place = g_strdup_printf("%s:%u", location->file, location->line);
    /* "parse.c:12" names one line, and not line 120 too. */
    const char *colon = strrchr(text, ':');
    return colon && g_ascii_isdigit(colon[1]) ? g_str_has_suffix(place, text) : strstr(place, text) != NULL;
}

static bool is_in_focus(const void *text, const Location *location)
{
    return location->code_class != CODE_PROFILER && mentions(location, text);
}

Selection *selection_new(Symbolizer *symbolizer, const SelectionOptions *options)
{
    Selection *selection = g_new(Selection, 1);
    *selection = (Selection){*options, symbolizer, .focus = {is_in_focus, .context = options->focus},
                             .groups = row_index_make(options->group)};
    return selection;
}

void selection_free(Selection *selection)
{
    stack_search_clear(&selection->focus);
    id_map_clear(&selection->answers);
    row_index_clear(&selection->groups);
    id_map_clear(&selection->row_of_stack);
    g_free(selection);
}

const SelectionOptions *selection_options(const Selection *selection)
{
    return &selection->options;
}

static bool passes_filter(const Selection *selection, StackId stack)
{
    const char *text = selection->options.filter;
    const Location *location = own_line_find(selection->symbolizer, stack);
    if (!location)
        return false;
    const char *source = symbolizer_source_text(selection->symbolizer, location);
    return mentions(location, text) || (source && strstr(source, text));
}

bool selection_keeps(Selection *selection, StackId stack)
{
    const SelectionOptions *options = &selection->options;
    if (!selection_filters(options))
        return true;
    if (id_map_get(&selection->answers, stack) == UNASKED) {
        bool is_kept = (!options->focus ||
                        stack_search_find(&selection->focus, selection->symbolizer, stack).location) &&
                       (!options->filter || passes_filter(selection, stack));
        id_map_set(&selection->answers, stack, is_kept ? KEPT : DROPPED);
    }
    return id_map_get(&selection->answers, stack) == KEPT;
}

const Location *selection_group_location(const Selection *selection, StackId stack)
{
    /* The module of the own line would nearly always be the program. The caller's tells more. */
    return selection->options.group == GROUP_MODULE ? own_line_find_caller(selection->symbolizer, stack)
                                                    : own_line_find(selection->symbolizer, stack);
}

RowId selection_group(Selection *selection, StackId stack)
{
    GroupKind kind = selection->options.group;
    if (kind == GROUP_FUNCTION || kind == GROUP_MODULE)
        return row_index_add(&selection->groups, selection_group_location(selection, stack));
    if (kind == GROUP_STACK && !id_map_get(&selection->row_of_stack, stack))
        id_map_set(&selection->row_of_stack, stack, ++selection->stack_row_count);
    return id_map_get(&selection->row_of_stack, stack);
}
