/* Looks for linked-in allocators in each module, sends their entry points to hooks, and tells the log. */
#include "preload/hooks/linked.h"

#include "preload/hooks/extensions.h"
#include "preload/hooks/failed_new.h"
#include "preload/record/failures.h"
#include "preload/record/linked_heaps.h"
#include "preload/record/module_log.h"
#include "preload/record/module_path.h"
#include "preload/record/process.h"
#include "preload/sys/deep.h"
#include "preload/sys/dynamic.h"
#include "preload/sys/lookup.h"

#include <limits.h>
#include <string.h>
#include <sys/single_threaded.h>

static AddressRange extent_of(const struct link_map *module)
{
    Segments segments = dynamic_segments(module);
    uintptr_t start = UINTPTR_MAX;
    uintptr_t end = 0;
    for (const ElfW(Phdr) *segment = segments.headers; segment < segments.headers + segments.count;
         segment++) {
        if (segment->p_type == PT_LOAD) {
            start = start < segment->p_vaddr ? start : segment->p_vaddr;
            end = segment->p_vaddr + segment->p_memsz;
        }
    }
    return (AddressRange){module->l_addr + start, end - start};
}

static LinkedHeap *claim_place(void)
{
    for (LinkedHeap *heap = linked_heaps; heap < linked_heaps + linked_heap_count; heap++)
        if (!heap->map)
            return heap;
    return linked_heap_count < LINKED_MAX_HEAPS ? &linked_heaps[linked_heap_count++] : NULL;
}

static void keep_text(char *place, size_t room_bytes, const char *string)
{
    Text text = text_over(place, room_bytes);
    text_add(&text, string ? string : "");
}

/* Makes its trampolines, or notes why not. Its code stays as it is. */
static void enter_heap(const LoadedModule *module, const LinkedAllocator *linked, const LinkedCode *code)
{
    LinkedHeap *heap = claim_place();
    if (!heap)
        return;
    *heap = (LinkedHeap){module->map,
                         extent_of(module->map),
                         module->fingerprint,
                         *linked,
                         code->state,
                         .text = code->text,
                         .mapper_count = code->mapper_count};
    memcpy(heap->mappers, code->mappers, sizeof heap->mappers);
    memcpy((void *)heap->statistics, (const void *)code->statistics, sizeof heap->statistics);
    heap->is_permanent = real_is_permanent(module->map);
    for (size_t i = 0; i < code->detour_count; i++)
        heap->serves_malloc |= code->detours[i].code.start == (uintptr_t)real.other_malloc;
    if (linked->allocator->has_layered_entries)
        failures_forbid_jumps();
    const char *culprit = code->culprit;
    if (heap->state == LINKED_RECORDED)
        heap->state =
            detours_prepare(code->detours, code->detour_count, heap->module, &heap->detours, &culprit);
    keep_text(heap->culprit, sizeof heap->culprit, culprit);
    Text version = text_over(heap->version, sizeof heap->version);
    if (heap->state == LINKED_RECORDED && code->version_function)
        linked->allocator->add_version(&version, code->version_function);
}

static NEVER_INLINE void survey(const LoadedModule *module, const SymbolFile *file,
                                const LinkedAllocator *linked)
{
    EntryPoint entries[EXTENSIONS_MAX_LISTED];
    LinkedCode code;
    linked_allocator_survey(file, module->map, linked, entries, extensions_list(entries), &code);
    if (code.mapper_count && (code.detour_count || code.culprit))
        enter_heap(module, linked, &code);
}

static void examine(void *map)
{
    const LoadedModule *module = modules_find((uintptr_t)((const struct link_map *)map)->l_ld);
    if (!module)
        return;
    char buffer[PATH_MAX];
    Text path = text_over(buffer, sizeof buffer);
    module_path_add(&path, module);
    SymbolFile file;
    if (!symbol_file_open(&file, module, path.data))
        return;
    LinkedAllocator found[LINKED_MAX_PER_MODULE];
    size_t count = linked_allocator_find(&file, module->map, found);
    for (size_t i = 0; i < count; i++)
        survey(module, &file, &found[i]);
    symbol_file_close(&file);
}

/* The allocator behind our own malloc is recorded there. */
static bool is_worth_examining(const struct link_map *module)
{
    return module != real.allocator_module && module != real.libc && linked_allocator_is_possible(module) &&
           !linked_heaps_share_module(module->l_ld);
}

static void tell_log(LinkedHeap *heap)
{
    uint32_t id = module_log_add_linked(heap);
    heap->log_id = heap->state == LINKED_RECORDED ? id : 0;
}

/* For a module whose code no other thread can be running. */
static void take_on(void *module)
{
    examine(module);
    bool is_permanent = real_is_permanent(module);
    for (LinkedHeap *heap = linked_heaps; heap < linked_heaps + linked_heap_count; heap++) {
        if (heap->map != module)
            continue;
        if (heap->state == LINKED_RECORDED && is_permanent && !__libc_single_threaded)
            heap->state = LINKED_NOT_STOPPED;
        if (heap->state == LINKED_RECORDED && !detours_apply(&heap->detours, heap->text))
            heap->state = LINKED_NOT_WRITABLE;
        tell_log(heap);
        if (heap->log_id && is_permanent)
            failed_new_install_in(module);
    }
}

static void take_on_all(void)
{
    for (const struct link_map *module = lookup_first_module(); module; module = module->l_next)
        if (is_worth_examining(module))
            take_on((void *)module);
}

PROCESS_AT_START(take_on_all);

static bool is_loaded(const LinkedHeap *heap)
{
    return heap->map && lookup_module((const void *)heap->module.start) == heap->map;
}

/*
 * Each module's _init calls this if anyone defines it, for gprof's sake. That comes after relocation and
 * before the module's constructors, so none of its code has run. It starts the recorder before any library
 * can call a linked-in malloc, and shows us each plugin while the loader's lock is held.
 */
// NOLINTBEGIN(bugprone-reserved-identifier)
EXPORTED void __gmon_start__(void);

void __gmon_start__(void)
{
    if (lookup_is_late() || !process_prepare())
        return;
    const struct link_map *module = lookup_module(__builtin_return_address(0));
    if (!module || real_is_permanent(module))
        return;
    /* A new plugin can have the place and the record of one that has gone. */
    for (LinkedHeap *heap = linked_heaps; heap < linked_heaps + linked_heap_count; heap++) {
        if (heap->map && (heap->map == module || !is_loaded(heap))) {
            detours_free(&heap->detours);
            *heap = (LinkedHeap){0};
        }
    }
    if (is_worth_examining(module))
        deep_run(take_on, (void *)module);
}
// NOLINTEND(bugprone-reserved-identifier)

static bool is_as_last_seen(const LinkedHeap *heap)
{
    const LoadedModule *module = is_loaded(heap) ? modules_find(heap->module.start) : NULL;
    return module && heap->detours.patch_count &&
           (!heap->map->l_prev || detours_are_applied(&heap->detours) ||
            (heap->fingerprint && heap->fingerprint == module->fingerprint));
}

/* A thread may still be in a trampoline of an earlier attach, so none is ever freed here. */
void linked_prepare_late(AttachPatches *patches)
{
    *patches = (AttachPatches){0};
    if (!modules_start())
        return;
    modules_notice_unloads();
    for (LinkedHeap *heap = linked_heaps; heap < linked_heaps + linked_heap_count; heap++)
        if (!is_as_last_seen(heap))
            *heap = (LinkedHeap){0};
    for (const struct link_map *module = lookup_first_module(); module; module = module->l_next)
        if (lookup_module(module->l_ld) == module && is_worth_examining(module))
            deep_run(examine, (void *)module);
    for (LinkedHeap *heap = linked_heaps; heap < linked_heaps + linked_heap_count; heap++)
        if (heap->detours.patch_count)
            patches->sets[patches->set_count++] = (CodePatchSet){
                (uintptr_t)heap->detours.patches, heap->detours.patch_count, heap->detours.pages.start,
                heap->detours.pages.start + heap->detours.pages.size_bytes};
}

void linked_start_late(void)
{
    for (LinkedHeap *heap = linked_heaps; heap < linked_heaps + linked_heap_count; heap++) {
        heap->log_id = 0;
        if (!is_loaded(heap))
            continue;
        if (heap->detours.patch_count)
            heap->state = detours_are_applied(&heap->detours) ? LINKED_RECORDED : LINKED_NOT_STOPPED;
        tell_log(heap);
    }
}
