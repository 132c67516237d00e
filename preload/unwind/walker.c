/* Turns the calling stack into a stack id. */
#include "preload/unwind/walker.h"

#include "preload/sys/kernel.h"
#include "preload/sys/pages.h"
#include "preload/unwind/sites.h"

#include <string.h>

enum { PROBE_SHIFT = 12, ERA_SHIFT = 48, RULE_UNUSUAL = ~(RULE_FROM_FP | RULE_SAVES_FP) };

enum { ALL_SETS_BYTES = sizeof(ShortcutSet) << SHORTCUT_SET_BITS, MISSES_BEFORE_ALL_SETS = 64 };

/* The walker forgets its last stack, which lay in the small tables. */
static bool map_deep_tables(Walker *walker)
{
    DeepTables *tables = walker->deep_tables = pages_map(sizeof *tables);
    if (!tables)
        return false;
    walker->levels = tables->levels;
    walker->checks = tables->checks;
    walker->steps = tables->steps;
    walker->most_depth = WALKER_MAX_DEPTH;
    walker_forget_stack(walker);
    return true;
}

static NEVER_INLINE void map_all_sets(Walker *walker)
{
    walker->all_sets = pages_can_afford(ALL_SETS_BYTES) ? pages_map(ALL_SETS_BYTES) : NULL;
    if (!walker->all_sets)
        return;
    walker->shortcuts = walker->all_sets;
    walker->set_mask = (1 << SHORTCUT_SET_BITS) - 1;
}

static void use_own_tables(Walker *walker)
{
    walker->deep_tables = NULL;
    walker->all_sets = NULL;
    walker->shortcuts = &walker->first_set;
    walker->set_mask = 0;
    walker->levels = walker->first_tables.levels;
    walker->checks = walker->first_tables.checks;
    walker->steps = walker->first_tables.steps;
    walker->most_depth = WALKER_FIRST_DEPTH;
}

bool walker_start(Walker *walker)
{
    use_own_tables(walker);
    /* With no limit on memory, map the full tables now: a sandbox may forbid that later. */
    if (pages_limit_bytes() == SIZE_MAX) {
        map_all_sets(walker);
        map_deep_tables(walker);
    }
    walker_forget_stack(walker);
    return stack_tree_start(&walker->tree);
}

void walker_stop(Walker *walker)
{
    DeepTables *deep_tables = walker->deep_tables;
    ShortcutSet *all_sets = walker->all_sets;
    use_own_tables(walker);
    stack_tree_free(&walker->tree);
    pages_unmap(deep_tables, sizeof *deep_tables);
    pages_unmap(all_sets, ALL_SETS_BYTES);
}

static void forget_shortcuts(Walker *walker)
{
    walker->era += (uintptr_t)1 << ERA_SHIFT;
    if (!walker->era)
        memset(walker->shortcuts, 0, (walker->set_mask + 1) * sizeof *walker->shortcuts);
}

void walker_forget_stack(Walker *walker)
{
    forget_shortcuts(walker);
    walker->depth = 0;
    walker->is_cut = false;
    /* No frame lies above the root, so searches stop there, and none matches it. */
    if (walker->levels)
        walker->levels[0] = (Level){.registers.sp = UINTPTR_MAX, .stack = RAW_STACK_ROOT};
    walker_forget_pages(walker);
}

void walker_forget_pages(Walker *walker)
{
    memset(walker->readable_pages, 0xff, sizeof walker->readable_pages);
}

static NEVER_INLINE bool probe(Walker *walker, uintptr_t address)
{
    if (!kernel_can_read((const void *)address))
        return false;
    walker->readable_pages[(address >> PROBE_SHIFT) % WALKER_KNOWN_PAGES] = address >> PROBE_SHIFT;
    return true;
}

/* The bottom frame of a coroutine often has a wrong rule, which points past the end of its stack. */
ALWAYS_INLINE bool is_readable(Walker *walker, uintptr_t address)
{
    uintptr_t page = address >> PROBE_SHIFT;
    return address % sizeof(uintptr_t) == 0 &&
           (LIKELY(walker->readable_pages[page % WALKER_KNOWN_PAGES] == page) || probe(walker, address));
}

/*
 * Few frames need rbx, so a walk does not follow it. This finds the frame's value where the nearest frame
 * inside it has saved the register. Returns NULL if none has.
 */
static NEVER_INLINE const uintptr_t *find_saved_bx(Walker *walker, const Step *step)
{
    BxState state = BX_UNCHANGED;
    uintptr_t slot = 0;
    for (; step > walker->steps && state == BX_UNCHANGED; step--) {
        uintptr_t inner_address = step[-1].registers.return_address - 1;
        const LoadedModule *module = modules_find(inner_address);
        int32_t offset = 0;
        state = module ? rule_read_bx(module->eh_frame_header, inner_address, &offset) : BX_LOST;
        slot = step->registers.sp + (uintptr_t)(intptr_t)offset;
    }
    return state == BX_SAVED && is_readable(walker, slot) ? (const uintptr_t *)slot : NULL;
}

/* Moves `registers` to the caller's frame, or returns false if there is none that we can reach. */
ALWAYS_INLINE bool step_out(Walker *walker, const Site *site, uint32_t flags, Registers *registers,
                            Step *step)
{
    uintptr_t base = flags & RULE_FROM_FP ? registers->fp : registers->sp;
    if (flags & RULE_STOP)
        return false;
    if (flags & RULE_FROM_BX) {
        step->cfa_slot = find_saved_bx(walker, step);
        if (!step->cfa_slot)
            return false;
        base = *step->cfa_slot;
    }
    uintptr_t cfa = base + (uintptr_t)(intptr_t)site->cfa_offset;
    if (flags & RULE_INDIRECT) {
        if (!is_readable(walker, cfa))
            return false;
        step->cfa_slot = (const uintptr_t *)cfa;
        cfa = *step->cfa_slot;
    }
    uintptr_t ra_slot = (flags & RULE_RA_FROM_BASE ? base : cfa) + (uintptr_t)(intptr_t)site->ra_offset;
    /* Only a signal can lead from one stack to another. */
    if ((cfa <= registers->sp && !(flags & RULE_SIGNAL)) || !is_readable(walker, ra_slot))
        return false;
    if (flags & RULE_SAVES_FP) {
        uintptr_t fp_slot = (flags & RULE_FP_FROM_BASE ? base : cfa) + (uintptr_t)(intptr_t)site->fp_offset;
        if (!is_readable(walker, fp_slot))
            return false;
        step->fp_slot = (const uintptr_t *)fp_slot;
        registers->fp = *step->fp_slot;
    } else if (flags & RULE_LOSES_FP) {
        registers->fp = 0;
    }
    step->ra_slot = (const uintptr_t *)ra_slot;
    registers->sp = cfa;
    /* Users of a return address subtract 1. An interrupted instruction's address is exact, so we add 1. */
    registers->return_address =
        processor_plain_return_address(*step->ra_slot) + (flags & RULE_SIGNAL ? 1 : 0);
    return registers->return_address != 0;
}

/*
 * Returns how many checks are left at the first that fails; 0 if all hold. Going outwards and stopping
 * there, it reads only what a full walk would read.
 */
ALWAYS_INLINE size_t checks_verify(const Check *checks, size_t count)
{
    for (; count >= 4; count -= 4) {
        if (*checks[count - 1].slot != checks[count - 1].value)
            return count;
        if (*checks[count - 2].slot != checks[count - 2].value)
            return count - 1;
        if (*checks[count - 3].slot != checks[count - 3].value)
            return count - 2;
        if (*checks[count - 4].slot != checks[count - 4].value)
            return count - 3;
    }
    while (count && *checks[count - 1].slot == checks[count - 1].value)
        count--;
    return count;
}

ALWAYS_INLINE bool level_matches(const Level *level, Registers registers)
{
    return level->registers.return_address == registers.return_address &&
           level->registers.sp == registers.sp && (!level->needs_fp || level->registers.fp == registers.fp);
}

/*
 * Walks outwards into `steps` until it meets the last stack or the end. Returns the number of steps, and sets
 * *outer to the level that lies outside them.
 */
ALWAYS_INLINE size_t walk_to_known(Walker *walker, Registers registers, size_t depth, size_t *outer)
{
    const Level *level = &walker->levels[depth];
    size_t doubtful = SIZE_MAX; /* a level with this many checks includes one that has failed */
    Site spare[2];
    const Site *site = spare;
    atomic_init(&spare[1].return_address, 0);
    for (size_t count = 0;;) {
        while (level->registers.sp < registers.sp)
            level--;
        if (level_matches(level, registers) && level->check_count < doubtful) {
            doubtful = checks_verify(walker->checks, level->check_count);
            *outer = (size_t)(level - walker->levels);
            if (!doubtful)
                return count;
        }
        *outer = 0;
        if (count == walker->most_depth)
            return count + 1;
        site = site_holds(site + 1, registers.return_address) ? site + 1
                                                              : sites_find(registers.return_address, spare);
        Step *step = &walker->steps[count++];
        uint32_t flags = site->flags;
        step->registers = registers;
        step->frame = site->frame;
        step->flags = flags;
        /* The mask lets the compiler drop the rare tests from the usual path. */
        if (!(LIKELY(!(flags & RULE_UNUSUAL))
                  ? step_out(walker, site, flags & ~RULE_UNUSUAL, &registers, step)
                  : step_out(walker, site, flags, &registers, step))) {
            step->flags = RULE_STOP;
            return count;
        }
    }
}

/* Makes levels of the steps, from the outermost in. */
ALWAYS_INLINE uint32_t add_levels(Walker *walker, size_t outer, size_t count)
{
    Level *level = &walker->levels[outer];
    Check *check = &walker->checks[level->check_count];
    uint32_t stack = level->stack;
    bool needs_fp = level->needs_fp;
    walker->depth = (uint32_t)(outer + count);
    for (const Step *step = &walker->steps[count]; step-- > walker->steps;) {
        if (UNLIKELY(needs_fp) && step->flags & RULE_SAVES_FP)
            *check++ = (Check){step->fp_slot, *step->fp_slot};
        if (LIKELY(!(step->flags & RULE_STOP)))
            *check++ = (Check){step->ra_slot, *step->ra_slot};
        if (UNLIKELY(step->flags & (RULE_INDIRECT | RULE_FROM_BX)))
            *check++ = (Check){step->cfa_slot, *step->cfa_slot};
        needs_fp =
            step->flags & RULE_FROM_FP || (needs_fp && !(step->flags & (RULE_SAVES_FP | RULE_LOSES_FP)));
        stack = stack_tree_child(&walker->tree, stack, step->frame);
        *++level = (Level){step->registers, stack, (uint16_t)(check - walker->checks), needs_fp};
    }
    return stack;
}

/* For a stack that is too deep, follows a cut one, or finds the tree full. */
static NEVER_INLINE uint32_t walk_afresh(Walker *walker, Registers registers)
{
    StackTree *tree = &walker->tree;
    if (tree->capacity - tree->count < WALKER_MAX_DEPTH && !stack_tree_grow(tree)) {
        stack_tree_clear(tree);
        forget_shortcuts(walker);
        walker->has_new_tree = true;
    }
    size_t outer = 0;
    size_t count = walk_to_known(walker, registers, 0, &outer);
    if (count > walker->most_depth && !walker->deep_tables && map_deep_tables(walker))
        count = walk_to_known(walker, registers, 0, &outer);
    walker->is_cut = count > walker->most_depth;
    walker->levels[0].stack = walker->is_cut ? RAW_STACK_CUT : RAW_STACK_ROOT;
    return add_levels(walker, 0, walker->is_cut ? walker->most_depth : count);
}

ALWAYS_INLINE void shortcut_make(const Walker *walker, Shortcut *shortcut, size_t outer)
{
    const Level *inner = &walker->levels[walker->depth];
    const Level *level = &walker->levels[outer];
    while (inner->check_count - level->check_count > SHORTCUT_MAX_CHECKS)
        level++;
    shortcut->key = inner->registers.return_address ^ walker->era;
    shortcut->sp = inner->registers.sp;
    shortcut->fp = inner->registers.fp;
    shortcut->needs_fp = inner->needs_fp;
    shortcut->stack = inner->stack;
    shortcut->outer = (uint16_t)(level - walker->levels);
    shortcut->outer_sp = level->registers.sp;
    shortcut->outer_fp = level->registers.fp;
    shortcut->outer_stack = level->stack;
    shortcut->check_count = (uint8_t)(inner->check_count - level->check_count);
    for (size_t i = 0; i < shortcut->check_count; i++)
        shortcut->checks[i] = walker->checks[level->check_count + i];
}

static NEVER_INLINE uint32_t walk(Walker *walker, uintptr_t return_address, uintptr_t sp, uintptr_t fp,
                                  Shortcut *set)
{
    Registers registers = {return_address, sp, fp};
    if (UNLIKELY(walker->is_cut || walker->tree.capacity - walker->tree.count < WALKER_MAX_DEPTH))
        return walk_afresh(walker, registers);
    size_t outer = 0;
    size_t count = walk_to_known(walker, registers, walker->depth, &outer);
    if (UNLIKELY(outer + count > walker->most_depth))
        return walk_afresh(walker, registers);
    uint32_t stack = add_levels(walker, outer, count);
    shortcut_make(walker, &set[set->next_way++ % SHORTCUT_WAYS], outer);
    if (UNLIKELY(!walker->set_mask) && ++walker->miss_count % MISSES_BEFORE_ALL_SETS == 0)
        map_all_sets(walker);
    return stack;
}

ALWAYS_INLINE bool shortcut_holds(const Walker *walker, const Shortcut *shortcut, uintptr_t fp)
{
    const Level *level = &walker->levels[shortcut->outer];
    return shortcut->outer <= walker->depth && level->stack == shortcut->outer_stack &&
           level->registers.sp == shortcut->outer_sp && (!shortcut->needs_fp || shortcut->fp == fp) &&
           (!level->needs_fp || level->registers.fp == shortcut->outer_fp) &&
           !checks_verify(shortcut->checks, shortcut->check_count) &&
           !checks_verify(walker->checks, level->check_count);
}

uint32_t walker_walk(Walker *walker, uintptr_t return_address, uintptr_t sp, uintptr_t fp)
{
    Shortcut *set =
        walker->shortcuts[(return_address + (sp << 12)) * GOLDEN_FACTOR >> (64 - SHORTCUT_SET_BITS) &
                          walker->set_mask];
    uintptr_t key = return_address ^ walker->era;
    for (const Shortcut *shortcut = set; shortcut < set + SHORTCUT_WAYS; shortcut++)
        if (shortcut->key == key && shortcut->sp == sp && shortcut_holds(walker, shortcut, fp))
            return shortcut->stack;
    return walk(walker, return_address, sp, fp, set);
}
