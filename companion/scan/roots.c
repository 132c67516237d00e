/* Decides which root each pointer outside the blocks belongs to, if to any. */
#include "companion/scan/roots.h"

#include "analyzer/base/arrays.h"
#include "analyzer/holders/reach.h"
#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/crates.h"
#include "analyzer/symbols/own_line.h"
#include "analyzer/symbols/variables.h"
#include "companion/scan/thread_frames.h"

/* Of stack frames, the outer ones come first: an inner one mostly works on what they own. */
enum { RANK_STATIC, RANK_THREAD_LOCAL, RANK_MAPPING, RANK_OUTERMOST_FRAME };
enum { RANK_UNKNOWN_STACK = RANK_DOUBTFUL, RANK_OLDER_HEAP, RANK_UNKNOWN_MEMORY };

enum { THREAD_LOCAL_SLACK_BYTES = 64 };

typedef struct {
    Snapshot *snapshot;
    Symbolizer *symbolizer;
    GArray *roots;
    GHashTable *numbers; /* a Root to its number plus one */
    GArray *edges;       /* LooseEdge */
    GPtrArray *frames;   /* by thread: an array of StackFrame */
    const LoadedModule *program;
    uint64_t thread_local_bytes; /* of all modules */
    Variable variable;           /* the last static one that was found */
    const LoadedModule *variable_module;
    Root last;
    uint32_t last_number;
} Gathering;

static guint hash_root(const void *key)
{
    const Root *root = key;
    return (guint)(hash_number(root->offset ^ (uint64_t)root->module << 40 ^ (uint64_t)root->stack << 20) >>
                   32) +
           root->rank;
}

static gboolean is_same_root(const void *first, const void *second)
{
    const Root *a = first;
    const Root *b = second;
    return a->rank == b->rank && a->kind == b->kind && a->name == b->name && a->module == b->module &&
           a->offset == b->offset && a->stack == b->stack && a->thread_stack == b->thread_stack;
}

static void add_edge(Gathering *gathering, Root root, Edge edge, uint64_t offset)
{
    if (edge == EDGE_NONE)
        return;
    if (!gathering->last_number || !is_same_root(&root, &gathering->last)) {
        gathering->last = root;
        gathering->last_number = GPOINTER_TO_UINT(g_hash_table_lookup(gathering->numbers, &root));
    }
    if (!gathering->last_number) {
        gathering->last_number = g_array_append_val(gathering->roots, root)->len;
        g_hash_table_insert(gathering->numbers, g_memdup2(&root, sizeof root),
                            GUINT_TO_POINTER(gathering->last_number));
    }
    LooseEdge loose = {gathering->snapshot->search.index->count + gathering->last_number - 1, edge,
                       (uint16_t)MIN(offset / sizeof(uint64_t), EDGE_PLACE_UNKNOWN)};
    g_array_append_val(gathering->edges, loose);
}

static void add_static(Gathering *gathering, const LoadedModule *module, const RootPointer *pointer)
{
    uint64_t offset = pointer->address - module->start;
    const Variable *variable = &gathering->variable;
    if (module != gathering->variable_module || offset - variable->offset >= variable->size_bytes)
        gathering->variable =
            variables_find(gathering->symbolizer, module->id, WINDOW_PAGE_BYTES, offset, false);
    gathering->variable_module = module;
    add_edge(gathering,
             (Root){ROOT_STATIC, RANK_STATIC, variable->name, module->id, .offset = variable->offset},
             pointer->edge, offset - variable->offset);
}

/* The program's variables lie just below the control block. Where a library's lie, only the loader knows. */
static void add_thread_local(Gathering *gathering, const ControlBlock *block, const RootPointer *pointer)
{
    const LoadedModule *program = gathering->program;
    uint64_t offset = pointer->address - (block->address - (program ? program->image.thread_local_bytes : 0));
    Variable variable =
        program && offset < program->image.thread_local_bytes
            ? variables_find(gathering->symbolizer, program->id, WINDOW_PAGE_BYTES, offset, true)
            : (Variable){0};
    Root root = {ROOT_THREAD_LOCAL, RANK_THREAD_LOCAL, variable.name,
                 variable.name ? program->id : MODULE_NONE, .offset = variable.offset};
    add_edge(gathering, root, pointer->edge, offset - variable.offset);
}

static int compare_blocks(const void *first, const void *second)
{
    return COMPARE(((const ControlBlock *)first)->address, ((const ControlBlock *)second)->address);
}

/* The first that ends above an address, or NULL. */
static const ControlBlock *next_control_block(const Gathering *gathering, uint64_t address)
{
    const GArray *blocks = gathering->snapshot->control_blocks;
    size_t low = FIRST_INDEX(blocks->len,
                             g_array_index(blocks, ControlBlock, at).address + CONTROL_BLOCK_BYTES > address);
    return low < blocks->len ? &g_array_index(blocks, ControlBlock, low) : NULL;
}

static Root root_of_frame(const GArray *frames, guint index)
{
    return (Root){ROOT_STACK, RANK_OUTERMOST_FRAME + frames->len - 1 - index,
                  .stack = g_array_index(frames, StackFrame, index).stack,
                  .thread_stack = g_array_index(frames, StackFrame, 0).stack};
}

/* Above the outermost frame that was found, a thread's stack is of unknown use. */
static void add_on_stack(Gathering *gathering, guint thread, const RootPointer *pointer)
{
    const GArray *frames = gathering->frames->pdata[thread];
    guint index = 0;
    while (index + 1 < frames->len &&
           g_array_index(frames, StackFrame, index + 1).frame.sp <= pointer->address)
        index++;
    add_edge(gathering,
             index + 1 < frames->len ? root_of_frame(frames, index)
                                     : (Root){ROOT_STACK, .rank = RANK_UNKNOWN_STACK},
             pointer->edge, UINT64_MAX);
}

static void add_in_area(Gathering *gathering, const RootArea *area, const RootPointer *pointer)
{
    Root root = {ROOT_MAPPING, .rank = RANK_UNKNOWN_MEMORY};
    if (area->kind == AREA_MAPPING)
        root = (Root){ROOT_MAPPING, RANK_MAPPING, .stack = area->source};
    else if (area->kind == AREA_STACK)
        root = (Root){ROOT_STACK, .rank = RANK_UNKNOWN_STACK};
    else if (area->kind == AREA_HEAP)
        root = (Root){ROOT_MAPPING, RANK_OLDER_HEAP, .name = "the older heap"};
    add_edge(gathering, root, pointer->edge, UINT64_MAX);
}

static void add_pointer(Gathering *gathering, const RootPointer *pointer)
{
    const RootAreas *areas = &gathering->snapshot->areas;
    const RootArea *area =
        pointer->range < areas->areas->len ? &g_array_index(areas->areas, RootArea, pointer->range) : NULL;
    const ControlBlock *block = next_control_block(gathering, pointer->address);
    bool is_in_block = block && pointer->address >= block->address;
    if (area && area->kind == AREA_STATIC)
        add_static(gathering, &g_array_index(areas->modules, LoadedModule, area->source), pointer);
    /* The argument stays there, though the thread may only borrow it, or have freed it. */
    else if (is_in_block && pointer->address - block->address >= CONTROL_BLOCK_KEYS_END_BYTES)
        add_edge(gathering, (Root){ROOT_STACK, .rank = RANK_UNKNOWN_STACK}, pointer->edge, UINT64_MAX);
    else if (is_in_block ||
             (block && block->is_alive && block->address - pointer->address <= gathering->thread_local_bytes))
        add_thread_local(gathering, block, pointer);
    else if (!area)
        add_on_stack(gathering, pointer->range - areas->areas->len, pointer);
    /* glibc keeps the stacks of threads that have ended. */
    else if (area->kind != AREA_STACK || !block || block->is_alive || block->address >= area->end)
        add_in_area(gathering, area, pointer);
}

static void add_registers(Gathering *gathering, const ThreadCopy *thread, const GArray *frames)
{
    const PointerSearch *search = &gathering->snapshot->search;
    const struct user_regs_struct *from = &thread->registers;
    const uint64_t words[] = {from->rax, from->rbx, from->rcx, from->rdx, from->rsi, from->rdi,
                              from->rbp, from->rsp, from->r8,  from->r9,  from->r10, from->r11,
                              from->r12, from->r13, from->r14, from->r15};
    Root innermost = frames->len ? root_of_frame(frames, 0) : (Root){ROOT_STACK, .rank = RANK_UNKNOWN_STACK};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        add_edge(gathering, innermost, pointer_search_edge(search, words[i]), UINT64_MAX);
    for (guint index = 0; index < frames->len; index++)
        for (size_t i = 0; i < FRAME_SAVED_REGISTERS; i++)
            add_edge(gathering, root_of_frame(frames, index),
                     pointer_search_edge(search, g_array_index(frames, StackFrame, index).frame.saved[i]),
                     UINT64_MAX);
}

static void survey_modules(Gathering *gathering)
{
    const GArray *modules = gathering->snapshot->areas.modules;
    for (guint i = 0; i < modules->len; i++) {
        const LoadedModule *module = &g_array_index(modules, LoadedModule, i);
        if (stack_table_module(symbolizer_stacks(gathering->symbolizer), module->id)->role == MODULE_PROGRAM)
            gathering->program = module;
        if (module->image.thread_local_bytes)
            gathering->thread_local_bytes += module->image.thread_local_bytes + THREAD_LOCAL_SLACK_BYTES;
    }
}

GArray *roots_add_to_graph(Snapshot *snapshot)
{
    PointerSearch *search = &snapshot->search;
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(hash_root, is_same_root, g_free, NULL);
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(LooseEdge));
    g_autoptr(GPtrArray) frames =
        thread_frames_find(snapshot->threads, &snapshot->areas, snapshot->plan.follower->shared);
    Gathering gathering = {snapshot,
                           snapshot->plan.follower->shared->symbolizer,
                           g_array_new(FALSE, FALSE, sizeof(Root)),
                           numbers,
                           edges,
                           .frames = frames};
    survey_modules(&gathering);
    g_array_sort(snapshot->control_blocks, compare_blocks);
    for (guint i = 0; i < search->root_pointers->len; i++)
        add_pointer(&gathering, &g_array_index(search->root_pointers, RootPointer, i));
    g_array_set_size(search->root_pointers, 0);
    for (guint i = 0; i < frames->len; i++)
        add_registers(&gathering, &g_array_index(snapshot->threads, ThreadCopy, i), frames->pdata[i]);
    pointer_graph_extend(&search->graph, search->index->count + gathering.roots->len);
    pointer_graph_merge(&search->graph, edges);
    return gathering.roots;
}

static const Location *locations_at(StackId stack, Symbolizer *symbolizer, size_t *count)
{
    return symbolizer_resolve(symbolizer, stack_table_stacks(symbolizer_stacks(symbolizer))[stack].frame,
                              count);
}

static bool is_standard(const Location *location, Symbolizer *symbolizer)
{
    return crate_is_standard(location) || g_str_has_prefix(location->short_function, "std::") ||
           module_origin(stack_table_module(symbolizer_stacks(symbolizer), location->module)) ==
               ORIGIN_RUNTIME;
}

/* The function that a thread was started to run, which is its outermost outside the standard libraries. */
static const char *name_thread(StackId stack, Symbolizer *symbolizer)
{
    const char *name = NULL;
    for (; stack >= STACK_FIRST; stack = stack_table_stacks(symbolizer_stacks(symbolizer))[stack].parent) {
        size_t count = 0;
        const Location *locations = locations_at(stack, symbolizer, &count);
        for (size_t i = 0; i < count; i++)
            name = is_standard(&locations[i], symbolizer) ? name : locations[i].short_function;
    }
    return name;
}

/*
 * A library's frame only works for its caller. Of inlined functions, the outermost has the frame. The frames
 * that start a thread keep what its closure has captured.
 */
static const char *name_frame(const Root *root, Symbolizer *symbolizer)
{
    const Location *function = NULL;
    for (StackId stack = root->stack; stack >= STACK_FIRST;
         stack = stack_table_stacks(symbolizer_stacks(symbolizer))[stack].parent) {
        size_t count = 0;
        const Location *locations = locations_at(stack, symbolizer, &count);
        function = function ?: &locations[count - 1];
        while (count-- > 0)
            if (locations[count].code_class == CODE_OWN)
                return locations[count].short_function;
    }
    if (!function)
        return NULL;
    return (is_standard(function, symbolizer) ? name_thread(root->thread_stack, symbolizer) : NULL)
               ?: function->short_function;
}

const char *root_name(const Root *root, Symbolizer *symbolizer)
{
    if (root->kind == ROOT_STACK)
        return name_frame(root, symbolizer);
    const Location *maker = root->stack >= STACK_FIRST ? own_line_find(symbolizer, root->stack) : NULL;
    return maker ? maker->short_function : root->name;
}
