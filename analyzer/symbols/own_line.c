/* Looks past the wrappers that only their place on a stack gives away. ownership.c knows those with names. */
#include "analyzer/symbols/own_line.h"

#include "analyzer/symbols/crates.h"
#include "analyzer/symbols/known_code.h"
#include "analyzer/symbols/symbolizer_state.h"

#include <string.h>

enum {
    MAX_WRAPPER_DEPTH = 5,
    MAX_HELPER_DEPTH = 2,
    MAX_INSIDE_DEPTH = 6,
};

static bool is_own(const void *context G_GNUC_UNUSED, const Location *location)
{
    return location->class_by_name == CODE_OWN;
}

static bool is_caller(const void *context G_GNUC_UNUSED, const Location *location)
{
    return location->class_by_name == CODE_OWN || location->class_by_name == CODE_LIBRARY;
}

static bool is_shown(const void *context G_GNUC_UNUSED, const Location *location)
{
    return location->class_by_name != CODE_PROFILER;
}

/* libc starts every thread, so it is beyond std on most stacks, and says nothing of them. */
static bool is_beyond_std(const void *context, const Location *location)
{
    return is_caller(context, location) && !crate_is_standard(location) &&
           symbolizer_module((Symbolizer *)context, location->module)->origin != ORIGIN_RUNTIME;
}

static bool is_purpose_in_std(const void *context, const Location *location)
{
    return is_caller(context, location) && crate_is_standard(location) &&
           !crate_allocates_for_caller(location);
}

static bool is_own_or_grows(const void *context, const Location *location)
{
    return is_own(context, location) ||
           (is_caller(context, location) && known_code_grows_buffer(location->short_function));
}

static StackMatch seek(Symbolizer *symbolizer, Sought sought, StackId stack)
{
    static LocationTest *const tests[SEARCH_COUNT] = {[SEEK_OWN] = is_own,
                                                      [SEEK_CALLER] = is_caller,
                                                      [SEEK_SHOWN] = is_shown,
                                                      [SEEK_BEYOND_STD] = is_beyond_std,
                                                      [SEEK_PURPOSE] = is_purpose_in_std,
                                                      [SEEK_GROWTH] = is_own_or_grows};
    StackSearch *search = &symbolizer->searches[sought];
    search->test = tests[sought];
    search->context = symbolizer;
    return stack_search_find(search, symbolizer, stack);
}

static StackNode node_of(const Symbolizer *symbolizer, StackId stack)
{
    return stack_table_stacks(symbolizer->stacks)[stack];
}

/* A wrapper that ends by jumping to a nameless function is on no stack, but the call to it names it. */
static bool calls_named_wrapper(Symbolizer *symbolizer, FrameId id)
{
    ResolvedFrame *resolved = symbolizer_frame(symbolizer, id);
    Frame frame = stack_table_frames(symbolizer->stacks)[id];
    Lookup *lookup = symbolizer_module(symbolizer, frame.module)->lookup;
    if (lookup && resolved->calls_wrapper == MEMO_UNREAD) {
        const char *name = lookup_imported_callee(lookup, frame.file_address)
                               ?: lookup_direct_callee(lookup, frame.file_address);
        bool is_wrapper =
            name && known_code_is_wrapper(&(Location){.function = name, .short_function = name}, false);
        resolved->calls_wrapper = is_wrapper ? MEMO_YES : MEMO_NO;
    }
    return resolved->calls_wrapper == MEMO_YES;
}

/* Directly, or through one nameless frame. */
static bool is_called_by_named_wrapper(Symbolizer *symbolizer, StackId stack)
{
    for (int i = 0; i < 2 && (stack = node_of(symbolizer, stack).parent) >= STACK_FIRST; i++) {
        const ResolvedFrame *caller = symbolizer_frame(symbolizer, node_of(symbolizer, stack).frame);
        if (caller->locations->class_by_name == CODE_WRAPPER ||
            calls_named_wrapper(symbolizer, node_of(symbolizer, stack).frame))
            return true;
        if (!caller->is_nameless)
            break;
    }
    return false;
}

/*
 * A stripped wrapper would gather all of a program's calls in one row. Among the frames that lead straight to
 * the allocator it shows by its shape: a named wrapper calls it, or it is small and has many callers.
 */
static bool has_shape_of_wrapper(Symbolizer *symbolizer, StackId stack)
{
    Frame frame = stack_table_frames(symbolizer->stacks)[node_of(symbolizer, stack).frame];
    const OpenModule *module = symbolizer_module(symbolizer, frame.module);
    Lookup *lookup = module->lookup;
    if (!lookup || module->origin == ORIGIN_RUNTIME || !lookup_is_known(lookup))
        return false;
    if (is_called_by_named_wrapper(symbolizer, stack))
        return true;
    ResolvedFrame *resolved = symbolizer_frame(symbolizer, node_of(symbolizer, stack).frame);
    if (resolved->is_small_helper == MEMO_UNREAD)
        resolved->is_small_helper = lookup_is_small_helper(lookup, frame.file_address) ? MEMO_YES : MEMO_NO;
    return resolved->is_small_helper == MEMO_YES;
}

static bool is_near_hook(Symbolizer *symbolizer, StackId stack)
{
    const StackTable *table = symbolizer->stacks;
    for (FrameId *id = &symbolizer->examined_count; *id < stack_table_frame_count(table); ++*id)
        if (stack_table_module(table, stack_table_frames(table)[*id].module)->role == MODULE_PROFILER)
            id_map_set(&symbolizer->is_hook, *id, true);
    const StackNode *nodes = stack_table_stacks(table);
    for (int i = 0;
         symbolizer->is_hook.length && i < MAX_INSIDE_DEPTH && (stack = nodes[stack].parent) >= STACK_FIRST;
         i++)
        if (id_map_get(&symbolizer->is_hook, nodes[stack].frame))
            return true;
    return false;
}

/* A linked-in operator new can fail, or call malloc, in its hook. Its frames are in the user's module. */
static StackId skip_allocator_insides(Symbolizer *symbolizer, StackId stack)
{
    while (stack >= STACK_FIRST && is_near_hook(symbolizer, stack)) {
        const ResolvedFrame *frame = symbolizer_frame(symbolizer, node_of(symbolizer, stack).frame);
        const Location *function = &frame->locations[frame->count - 1];
        if (function->code_class != CODE_PROFILER && !known_code_may_be_allocators(function->short_function))
            break;
        stack = node_of(symbolizer, stack).parent;
    }
    return stack;
}

static StackId skip_nameless_wrappers(Symbolizer *symbolizer, StackId stack)
{
    stack = skip_allocator_insides(symbolizer, stack);
    for (int depth = 0; !symbolizer->options.no_default_wrappers && depth < MAX_WRAPPER_DEPTH; depth++) {
        StackMatch match = seek(symbolizer, SEEK_CALLER, stack);
        if (!match.location)
            break;
        const ResolvedFrame *frame = symbolizer_frame(symbolizer, node_of(symbolizer, match.stack).frame);
        if (!frame->is_nameless || !has_shape_of_wrapper(symbolizer, match.stack))
            break;
        frame->locations->code_class = CODE_WRAPPER;
        stack = node_of(symbolizer, match.stack).parent;
    }
    return stack;
}

/* A function that a GlobalAlloc calls is a part of it, whether or not it was inlined. */
static bool serves_rust_allocator(Symbolizer *symbolizer, StackId stack)
{
    for (int i = 0; i < MAX_HELPER_DEPTH && (stack = node_of(symbolizer, stack).parent) >= STACK_FIRST; i++) {
        const ResolvedFrame *caller = symbolizer_frame(symbolizer, node_of(symbolizer, stack).frame);
        for (uint32_t j = 0; j < caller->count; j++)
            if (caller->locations[j].class_by_name == CODE_ALLOCATOR ||
                strstr(caller->locations[j].function, "::GlobalAlloc>::"))
                return true;
    }
    return false;
}

/* Returns the innermost own location that the user's patterns claim all the same, or NULL. */
static const Location *mark_as_wrapper(Symbolizer *symbolizer, StackId stack)
{
    const ResolvedFrame *frame = symbolizer_frame(symbolizer, node_of(symbolizer, stack).frame);
    const Location *claimed = NULL;
    for (uint32_t i = frame->count; i-- > 0;) {
        Location *location = &frame->locations[i];
        if (location->class_by_name == CODE_OWN)
            location->code_class = ownership_apply_patterns(&symbolizer->options, location, CODE_WRAPPER);
        claimed = location->code_class == CODE_OWN ? location : claimed;
    }
    return claimed;
}

static const Location *seek_past_wrappers(Symbolizer *symbolizer, Sought sought, StackId stack)
{
    for (stack = skip_nameless_wrappers(symbolizer, stack);;) {
        StackMatch match = seek(symbolizer, sought, stack);
        const Location *location = match.location;
        if (!location || location->class_by_name != CODE_OWN || location->language != LANGUAGE_RUST ||
            symbolizer->options.no_default_wrappers || !serves_rust_allocator(symbolizer, match.stack))
            return location;
        if ((location = mark_as_wrapper(symbolizer, match.stack)))
            return location;
        stack = node_of(symbolizer, match.stack).parent;
    }
}

const Location *own_line_find_caller(Symbolizer *symbolizer, StackId stack)
{
    return seek_past_wrappers(symbolizer, SEEK_CALLER, stack);
}

const Location *own_line_find_beyond_std(Symbolizer *symbolizer, StackId stack)
{
    return seek_past_wrappers(symbolizer, SEEK_BEYOND_STD, stack);
}

/* All of Rust's allocations pass through a few lines of std, which would gather every library in one row. */
static const Location *find_library_line(Symbolizer *symbolizer, StackId stack, const Location *caller)
{
    if (!crate_is_standard(caller) || symbolizer->options.has_first_line_rules)
        return caller;
    return own_line_find_beyond_std(symbolizer, stack)
               ?: seek(symbolizer, SEEK_PURPOSE, stack).location ?: caller;
}

const Location *own_line_find(Symbolizer *symbolizer, StackId stack)
{
    const Location *caller = own_line_find_caller(symbolizer, stack);
    if (caller && caller->class_by_name == CODE_OWN)
        return caller;
    const Location *own = seek_past_wrappers(symbolizer, SEEK_OWN, stack);
    if (own || caller)
        return own ? own : find_library_line(symbolizer, stack, caller);
    return seek(symbolizer, SEEK_SHOWN, stack).location;
}

bool own_line_grows_buffer(Symbolizer *symbolizer, StackId stack)
{
    StackMatch match = seek(symbolizer, SEEK_GROWTH, stack);
    if (!match.location)
        return false;
    /* A million stacks may end in one frame, whose name is read only once. */
    FrameId frame = node_of(symbolizer, match.stack).frame;
    if (id_map_get(&symbolizer->growth_of_frame, frame) == MEMO_UNREAD)
        id_map_set(&symbolizer->growth_of_frame, frame,
                   known_code_grows_buffer(match.location->short_function) ? MEMO_YES : MEMO_NO);
    return id_map_get(&symbolizer->growth_of_frame, frame) == MEMO_YES;
}
