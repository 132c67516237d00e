/* Checks that the first instructions of functions can be moved, and moves them. */
#include "preload/patch/detour.h"

#include "preload/patch/instruction.h"
#include "preload/sys/kernel.h"
#include "preload/sys/pages.h"
#include "preload/sys/processor.h"

#include <string.h>
#include <sys/mman.h>

enum { FUNCTION_ALIGNMENT = 16, LOWEST_ADDRESS = 1 << 16, FARTHEST_BYTES = 3 << 29 };

/* At most two short branches grow, and then comes one instruction of any length. */
enum { TRAMPOLINE_MAX_BYTES = 56 };

enum { LINE_BYTES = 64 };

/* The bypass starts a cache line, which is worth a twentieth of a small call's time. */
typedef struct {
    _Alignas(LINE_BYTES) void *original;
    void *hook;
    uintptr_t return_address; /* of a moved call */
    uint8_t unused[LINE_BYTES - 3 * sizeof(void *) - DETOUR_STUB_BYTES];
    uint8_t code[BYPASS_HOOK_DISTANCE + BYPASS_MAX_BYTES + TRAMPOLINE_MAX_BYTES];
} Slot;

typedef struct {
    uint8_t *at;
    bool is_out_of_reach;
} Emitter;

static void emit(Emitter *emitter, const void *bytes, size_t count)
{
    memcpy(emitter->at, bytes, count);
    emitter->at += count;
}

static void store_distance(Emitter *emitter, uint8_t *place, uintptr_t from, uintptr_t target)
{
    int32_t distance = (int32_t)(target - from);
    emitter->is_out_of_reach |= from + (uintptr_t)(intptr_t)distance != target;
    memcpy(place, &distance, sizeof distance);
}

/* An instruction that ends with the distance to its target. */
static void emit_relative(Emitter *emitter, const char *opcode, uintptr_t target)
{
    emit(emitter, opcode, strlen(opcode));
    emitter->at += sizeof(int32_t);
    store_distance(emitter, emitter->at - sizeof(int32_t), (uintptr_t)emitter->at, target);
}

#define JUMP "\xe9"
#define JUMP_BY_SLOT "\xff\x25"
#define PUSH_SLOT "\xff\x35"
#define LOAD_XMM0 "\xf3\x0f\x7e\x05"
#define SET_R11 "\x49\xbb"

#define LENGTH(opcode, operand) (sizeof(opcode) - 1 + sizeof(operand))
_Static_assert(LENGTH(LOAD_XMM0, int32_t) + LENGTH(JUMP_BY_SLOT, int32_t) == DETOUR_STUB_BYTES &&
                   LENGTH(SET_R11, void *) == DETOUR_SET_R11_BYTES,
               "a bypass would miss the stub");

/* A moved call returns into the function itself, where unwinders know their way. */
static bool move_instruction(Emitter *emitter, Slot *slot, const uint8_t *code, const Instruction *moved)
{
    switch (moved->kind) {
    case INSTRUCTION_PLAIN:
        emit(emitter, code, moved->size_bytes);
        if (moved->displacement_offset)
            store_distance(emitter, emitter->at - moved->size_bytes + moved->displacement_offset,
                           (uintptr_t)emitter->at, moved->target);
        return true;
    case INSTRUCTION_JUMP:
        emit_relative(emitter, JUMP, moved->target);
        return true;
    case INSTRUCTION_BRANCH:
        emit_relative(emitter, (char[]){0x0f, (char)(0x80 | moved->condition), 0}, moved->target);
        return true;
    case INSTRUCTION_CALL:
    case INSTRUCTION_CALL_BY_SLOT:
        slot->return_address = (uintptr_t)code + moved->size_bytes;
        emit_relative(emitter, PUSH_SLOT, (uintptr_t)&slot->return_address);
        emit_relative(emitter, moved->kind == INSTRUCTION_CALL ? JUMP : JUMP_BY_SLOT, moved->target);
        return !processor_has_shadow_stack();
    default:
        return false;
    }
}

/* A function that is shorter than the jump has room if only padding follows it, up to the next alignment. */
static bool has_room(AddressRange code)
{
    uintptr_t end = code.start + code.size_bytes;
    uintptr_t limit = (end + FUNCTION_ALIGNMENT - 1) & -(uintptr_t)FUNCTION_ALIGNMENT;
    if (code.size_bytes >= CODE_PATCH_BYTES)
        return true;
    for (Instruction next; end < limit; end += next.size_bytes)
        if (!instruction_decode((const uint8_t *)end, limit - end, &next) || !next.is_padding)
            return false;
    return code.size_bytes && limit - code.start >= CODE_PATCH_BYTES;
}

/* Returns where the function's calls are to go. */
static const uint8_t *emit_stub_and_bypass(Emitter *emitter, Slot *slot, Bypass bypass)
{
    emit_relative(emitter, LOAD_XMM0, (uintptr_t)&slot->original);
    emit_relative(emitter, JUMP_BY_SLOT, (uintptr_t)&slot->hook);
    if (!bypass.code || bypass.size_bytes > BYPASS_MAX_BYTES)
        return slot->code;
    const uint8_t *entry = emitter->at;
    emit(emitter, SET_R11, strlen(SET_R11));
    emit(emitter, (const void *)&bypass.code, sizeof bypass.code);
    emit(emitter, bypass.code, bypass.size_bytes);
    return entry;
}

static bool fill_slot(const Detour *detour, Slot *slot, CodePatch *patch)
{
    const uint8_t *code = (const uint8_t *)detour->code.start;
    Emitter emitter = {slot->code, false};
    const uint8_t *entry = emit_stub_and_bypass(&emitter, slot, detour->bypass);
    slot->original = emitter.at;
    slot->hook = detour->hook;
    size_t moved_bytes = 0;
    for (Instruction next; moved_bytes < CODE_PATCH_BYTES && moved_bytes < detour->code.size_bytes;
         moved_bytes += next.size_bytes)
        if (!instruction_decode(code + moved_bytes, detour->code.size_bytes - moved_bytes, &next) ||
            !move_instruction(&emitter, slot, code + moved_bytes, &next))
            return false;
    emit_relative(&emitter, JUMP, detour->code.start + moved_bytes);
    *patch = (CodePatch){.address = detour->code.start, .after = {(uint8_t)*JUMP}};
    memcpy(patch->before, code, CODE_PATCH_BYTES);
    store_distance(&emitter, patch->after + 1, patch->address + CODE_PATCH_BYTES, (uintptr_t)entry);
    return !emitter.is_out_of_reach;
}

/* Whether it only jumps to another of the functions, whose hook then sees its calls. */
static bool is_forwarder(const Detour *detour, const Detour *detours, size_t count)
{
    Instruction only;
    if (!instruction_decode((const uint8_t *)detour->code.start, detour->code.size_bytes, &only) ||
        only.kind != INSTRUCTION_JUMP)
        return false;
    for (const Detour *other = detours; other < detours + count; other++)
        if (other->hook && other != detour && other->code.start == only.target)
            return true;
    return false;
}

/* Whether all of the code is understood, and none of it jumps to a byte that a patch overwrites. */
static bool avoids_patches(AddressRange code, const DetourSet *set)
{
    Instruction next;
    for (uintptr_t at = code.start, end = at + code.size_bytes; at < end; at += next.size_bytes) {
        if (!instruction_decode((const uint8_t *)at, end - at, &next))
            return false;
        for (size_t i = 0; next.is_branch && i < set->patch_count; i++)
            if (code_patch_splits(&set->patches[i], next.target))
                return false;
    }
    return true;
}

/* Far below the module, where neither the break nor the program's next mappings go. */
static void *map_near(AddressRange module, size_t bytes)
{
    for (uintptr_t distance = FARTHEST_BYTES; distance >= bytes; distance -= distance / 4) {
        uintptr_t address = (module.start - distance) & -page_bytes;
        if (distance + LOWEST_ADDRESS > module.start || distance + module.size_bytes > INT32_MAX - page_bytes)
            continue;
        long result = KERNEL(SYS_mmap, address, bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
        if ((uintptr_t)result == address)
            return (void *)address;
        /* An old kernel takes the address for a hint. */
        if (!kernel_failed(result))
            pages_unmap((void *)result, bytes);
    }
    return NULL;
}

/* Returns the first that stands in the way, or NULL. */
static const Detour *fill_slots(const Detour *detours, size_t count, DetourSet *set)
{
    Slot *slots = (Slot *)set->pages.start;
    CodePatch *patches = (CodePatch *)(slots + count);
    set->patches = patches;
    for (const Detour *detour = detours; detour < detours + count; detour++) {
        if (!detour->hook || is_forwarder(detour, detours, count))
            continue;
        if (!has_room(detour->code) ||
            !fill_slot(detour, &slots[set->patch_count], &patches[set->patch_count]))
            return detour;
        set->patch_count++;
    }
    for (const Detour *detour = detours; detour < detours + count; detour++)
        if (!avoids_patches(detour->code, set))
            return detour;
    return NULL;
}

LinkedState detours_prepare(const Detour *detours, size_t count, AddressRange module, DetourSet *set,
                            const char **culprit)
{
    if (!PROCESSOR_IS_PATCHED)
        return LINKED_OTHER_PROCESSOR;
    size_t bytes = pages_round_up(count * (sizeof(Slot) + sizeof(CodePatch)));
    void *pages = map_near(module, bytes);
    if (!pages)
        return LINKED_NO_ROOM;
    *set = (DetourSet){.pages = {(uintptr_t)pages, bytes}};
    const Detour *obstacle = fill_slots(detours, count, set);
    if (!obstacle && KERNEL(SYS_mprotect, pages, bytes, PROT_READ | PROT_EXEC) == 0)
        return LINKED_RECORDED;
    detours_free(set);
    *culprit = obstacle ? obstacle->name : "";
    return obstacle ? LINKED_IMMOVABLE : LINKED_NOT_WRITABLE;
}

/*
 * The code stays executable throughout, so a refusal at any step does no harm. To change the whole segment
 * keeps it one mapping.
 */
bool detours_apply(const DetourSet *set, AddressRange text)
{
    uintptr_t start = text.start & -page_bytes;
    size_t bytes = pages_round_up(text.start + text.size_bytes - start);
    if (KERNEL(SYS_mprotect, start, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    for (const CodePatch *patch = set->patches; patch < set->patches + set->patch_count; patch++)
        memcpy((void *)patch->address, patch->after, CODE_PATCH_BYTES);
    KERNEL(SYS_mprotect, start, bytes, PROT_READ | PROT_EXEC);
    return true;
}

bool detours_are_applied(const DetourSet *set)
{
    for (const CodePatch *patch = set->patches; patch < set->patches + set->patch_count; patch++)
        if (!kernel_can_read((const void *)patch->address) ||
            memcmp((const void *)patch->address, patch->after, CODE_PATCH_BYTES) != 0)
            return false;
    return set->patch_count > 0;
}

bool detours_divert(const DetourSet *set, const void *function)
{
    Instruction first;
    bool is_jump = instruction_decode(function, CODE_PATCH_BYTES, &first) && first.kind == INSTRUCTION_JUMP;
    for (const CodePatch *patch = set->patches; patch < set->patches + set->patch_count; patch++)
        if (patch->address == (uintptr_t)function || (is_jump && patch->address == first.target))
            return true;
    return false;
}

void detours_free(DetourSet *set)
{
    pages_unmap((void *)set->pages.start, set->pages.size_bytes);
    *set = (DetourSet){0};
}
