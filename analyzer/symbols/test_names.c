/* Follows each stack from its root inwards, through the harness's marker to the first function beyond it. */
#include "analyzer/symbols/test_names.h"

#include "analyzer/base/id_map.h"
#include "analyzer/symbols/crates.h"

#include <string.h>

#define UNNAMED_TEST "(a test without debug information)"

/* What is known at a stack. From FIRST_TEST on, it indexes the names. */
enum { UNVISITED, CUT, OUTSIDE, IN_HARNESS, FIRST_TEST };

struct TestNames {
    Symbolizer *symbolizer;
    IdMap state_of_stack;
    GPtrArray *names;
    GArray *unvisited; /* StackId; scratch */
};

TestNames *test_names_new(Symbolizer *symbolizer)
{
    TestNames *names = g_new(TestNames, 1);
    *names = (TestNames){symbolizer, .names = g_ptr_array_new_with_free_func(g_free),
                         .unvisited = g_array_new(FALSE, FALSE, sizeof(StackId))};
    for (StackId root = 0; root < STACK_FIRST; root++)
        id_map_set(&names->state_of_stack, root, root == STACK_ROOT ? OUTSIDE : CUT);
    return names;
}

void test_names_free(TestNames *names)
{
    if (!names)
        return;
    id_map_clear(&names->state_of_stack);
    g_ptr_array_unref(names->names);
    g_array_unref(names->unvisited);
    g_free(names);
}

/* A crate of the user's may be called "test" too. */
static bool is_in_harness(const Location *location)
{
    return g_strcmp0(location->crate, "test") == 0 && location->class_by_name != CODE_OWN;
}

/* #[test] hands the harness a closure named for the test: "NAME::{{closure}}" or "NAME::{closure#0}". */
static char *name_by_closure(const Location *location)
{
    const char *start = location->function + (*location->function == '<');
    const char *end = strstr(start, "::{");
    return end ? g_strndup(start, (size_t)(end - start)) : NULL;
}

/* Returns the name, or NULL if the location is still on the way to the test. */
static char *name_test(const Location *location)
{
    if (is_in_harness(location))
        return NULL;
    if (crate_is_standard(location)) {
        /* Without inline frames, the test may have become a part of the call_once that runs it. */
        bool may_hide_test = !location_has_line(location) && strstr(location->function, "call_once");
        return may_hide_test ? g_strdup(UNNAMED_TEST) : NULL;
    }
    /* With line tables only, the closure has no name but the test has a bare one. */
    if (*location->function == '{')
        return NULL;
    if (!location->file || strstr(location->function, "::"))
        return name_by_closure(location) ?: g_strdup(location->short_function);
    g_autofree char *file = g_path_get_basename(location->file);
    return g_strdup_printf("%s (%s)", location->short_function, file);
}

static bool is_unnamed(const TestNames *names, uint32_t state)
{
    return state >= FIRST_TEST && g_str_equal(names->names->pdata[state - FIRST_TEST], UNNAMED_TEST);
}

static uint32_t add_name(TestNames *names, char *name)
{
    g_ptr_array_add(names->names, name);
    return FIRST_TEST + names->names->len - 1;
}

static uint32_t cross_frame(TestNames *names, uint32_t state, FrameId frame, bool is_below_harness)
{
    size_t count = 0;
    if (state >= FIRST_TEST && !(is_below_harness && is_unnamed(names, state)))
        return state;
    const Location *locations = symbolizer_resolve(names->symbolizer, frame, &count);
    char *name = NULL;
    if (state >= FIRST_TEST)
        return (name = name_by_closure(&locations[count - 1])) ? add_name(names, name) : state;
    while (count-- > 0) {
        const Location *location = &locations[count];
        if (state == IN_HARNESS && (name = name_test(location)))
            return add_name(names, name);
        if (is_in_harness(location) && strstr(location->function, "__rust_begin_short_backtrace"))
            state = IN_HARNESS;
    }
    return state;
}

static uint32_t state_of(TestNames *names, StackId stack)
{
    const StackNode *nodes = stack_table_stacks(symbolizer_stacks(names->symbolizer));
    IdMap *states = &names->state_of_stack;
    g_array_set_size(names->unvisited, 0);
    for (StackId outer = stack; id_map_get(states, outer) == UNVISITED; outer = nodes[outer].parent)
        g_array_append_val(names->unvisited, outer);
    for (guint i = names->unvisited->len; i-- > 0;) {
        StackId inner = g_array_index(names->unvisited, StackId, i);
        StackId outer = nodes[inner].parent;
        id_map_set(states, inner,
                   cross_frame(names, id_map_get(states, outer), nodes[inner].frame,
                               id_map_get(states, nodes[outer].parent) < FIRST_TEST));
    }
    return id_map_get(states, stack);
}

const char *test_names_find(TestNames *names, StackId stack)
{
    uint32_t state = state_of(names, stack);
    return state >= FIRST_TEST ? names->names->pdata[state - FIRST_TEST] : NULL;
}

bool test_names_is_cut(TestNames *names, StackId stack)
{
    return state_of(names, stack) == CUT;
}
