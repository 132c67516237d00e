/* Runs DWARF call frame instructions, following only the few registers that a walk needs. */
#include "preload/unwind/rule.h"

#include "preload/sys/processor.h"
#include "preload/unwind/eh_frame.h"

#include <stddef.h>

/* The numbers of DWARF 5, section 7.24, and of two GNU extensions. */
enum {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_NEGATE_RA_STATE = 0x2d,
    CFA_ARGS_SIZE = 0x2e,
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND_MASK = 0x3f,
    OP_DEREF = 0x06,
    OP_BREG0 = 0x70,
};

/* A place's base is a register's number or one of these. */
enum { BASE_UNCHANGED = 252, BASE_CFA, BASE_UNKNOWN };
enum { MAX_REMEMBERED = 8 };

typedef struct {
    int32_t offset;
    uint8_t base;
    bool is_indirect;
} Place;

typedef struct {
    Place cfa;
    Place fp;
    Place bx;
    Place ra;
} Row;

typedef struct {
    const FrameDescription *description;
    Row row;
    Row initial;
    Row remembered[MAX_REMEMBERED];
    size_t remembered_count;
    uintptr_t address;
} Machine;

static Place place_at(uint64_t base, int64_t offset)
{
    bool fits = base <= BASE_UNKNOWN && offset == (int32_t)offset;
    return (Place){.offset = (int32_t)offset, .base = fits ? (uint8_t)base : BASE_UNKNOWN};
}

/* Compilers and libc use one form, for realigned and signal frames: a register, an offset, perhaps a load. */
static Place read_expression(Bytes *code)
{
    Bytes expression = bytes_read_block(code);
    uint64_t base = bytes_read_fixed(&expression, 1) - OP_BREG0;
    Place place = place_at(base < 32 ? base : BASE_UNKNOWN, bytes_read_signed(&expression));
    place.is_indirect = expression.at < expression.end;
    if (place.is_indirect && (bytes_read_fixed(&expression, 1) != OP_DEREF || expression.at < expression.end))
        place.base = BASE_UNKNOWN;
    return place;
}

/* NULL for a register that we do not follow. */
static Place *place_of(const Machine *machine, Row *row, uint64_t number)
{
    if (number == machine->description->return_register)
        return &row->ra;
    return number == REGISTER_FP ? &row->fp : number == REGISTER_BX ? &row->bx : NULL;
}

/* The instructions that name a register and say where it is kept. */
static bool run_register_rule(Machine *machine, unsigned operation, uint64_t number, Bytes *code)
{
    int64_t factor = machine->description->data_factor;
    Place *followed = place_of(machine, &machine->row, number);
    Place place = place_at(BASE_UNKNOWN, 0);
    switch (operation) {
    case CFA_OFFSET:
    case CFA_OFFSET_EXTENDED:
        place = place_at(BASE_CFA, (int64_t)bytes_read_unsigned(code) * factor);
        break;
    case CFA_OFFSET_EXTENDED_SF:
        place = place_at(BASE_CFA, bytes_read_signed(code) * factor);
        break;
    case CFA_RESTORE:
    case CFA_RESTORE_EXTENDED:
        place = followed ? *place_of(machine, &machine->initial, number) : place;
        break;
    case CFA_SAME_VALUE:
        place.base = BASE_UNCHANGED;
        break;
    case CFA_EXPRESSION:
        place = read_expression(code);
        break;
    case CFA_VAL_EXPRESSION:
        bytes_read_block(code);
        break;
    case CFA_REGISTER:
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        bytes_read_unsigned(code);
        break;
    case CFA_UNDEFINED:
        break;
    default:
        return false;
    }
    if (followed)
        *followed = place;
    return true;
}

static bool run_frame_rule(Machine *machine, unsigned operation, Bytes *code)
{
    Place *cfa = &machine->row.cfa;
    uint64_t base = cfa->base;
    int64_t offset = cfa->offset;
    if (operation == CFA_DEF_CFA || operation == CFA_DEF_CFA_SF || operation == CFA_DEF_CFA_REGISTER)
        base = bytes_read_unsigned(code);
    if (operation == CFA_DEF_CFA || operation == CFA_DEF_CFA_OFFSET)
        offset = (int64_t)bytes_read_unsigned(code);
    if (operation == CFA_DEF_CFA_SF || operation == CFA_DEF_CFA_OFFSET_SF)
        offset = bytes_read_signed(code) * machine->description->data_factor;
    *cfa = operation == CFA_DEF_CFA_EXPRESSION ? read_expression(code) : place_at(base, offset);
    return true;
}

static bool advance(Machine *machine, uint64_t distance)
{
    machine->address += distance * machine->description->code_factor;
    return true;
}

/* Returns false for an instruction that we do not know. */
static bool run_instruction(Machine *machine, Bytes *code)
{
    unsigned byte = *code->at++;
    unsigned operation = byte > CFA_OPERAND_MASK ? byte & ~(unsigned)CFA_OPERAND_MASK : byte;
    switch (operation) {
    case CFA_NOP:
    case CFA_NEGATE_RA_STATE:
        return true;
    case CFA_ARGS_SIZE:
        bytes_read_unsigned(code);
        return true;
    case CFA_ADVANCE_LOC:
        return advance(machine, byte & CFA_OPERAND_MASK);
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        return advance(machine, bytes_read_fixed(code, 1U << (operation - CFA_ADVANCE_LOC1)));
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == MAX_REMEMBERED)
            return false;
        machine->remembered[machine->remembered_count++] = machine->row;
        return true;
    case CFA_RESTORE_STATE:
        if (!machine->remembered_count)
            return false;
        machine->row = machine->remembered[--machine->remembered_count];
        return true;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
    case CFA_DEF_CFA_EXPRESSION:
        return run_frame_rule(machine, operation, code);
    case CFA_OFFSET:
    case CFA_RESTORE:
        return run_register_rule(machine, operation, byte & CFA_OPERAND_MASK, code);
    default:
        return run_register_rule(machine, operation, bytes_read_unsigned(code), code);
    }
}

static bool run_until(Machine *machine, Bytes code, uintptr_t address)
{
    while (code.at < code.end && machine->address <= address)
        if (!run_instruction(machine, &code))
            return false;
    return true;
}

static Rule rule_of(const Row *row, bool is_signal)
{
    uint8_t base = row->cfa.base;
    bool is_from_bx = base == REGISTER_BX && !row->cfa.is_indirect;
    if ((base != REGISTER_SP && base != REGISTER_FP && !is_from_bx) || row->ra.is_indirect ||
        (row->ra.base != BASE_CFA && row->ra.base != base))
        return (Rule){.flags = RULE_STOP};
    Rule rule = {row->cfa.offset, row->ra.offset, row->fp.offset, 0};
    rule.flags |= base == REGISTER_FP ? RULE_FROM_FP : 0;
    rule.flags |= is_from_bx ? RULE_FROM_BX : 0;
    rule.flags |= row->cfa.is_indirect ? RULE_INDIRECT : 0;
    rule.flags |= row->ra.base == base ? RULE_RA_FROM_BASE : 0;
    rule.flags |= is_signal ? RULE_SIGNAL : 0;
    if (!row->fp.is_indirect && (row->fp.base == BASE_CFA || row->fp.base == base))
        rule.flags |= RULE_SAVES_FP | (row->fp.base == base ? RULE_FP_FROM_BASE : 0);
    else if (row->fp.base != BASE_UNCHANGED)
        rule.flags |= RULE_LOSES_FP;
    return rule;
}

static bool read_row(const void *eh_frame_header, uintptr_t runtime_address, Row *row, bool *is_signal)
{
    FrameDescription description;
    if (!eh_frame_find(eh_frame_header, runtime_address, &description))
        return false;
    Machine machine = {
        .description = &description,
        .row = {.cfa.base = BASE_UNKNOWN,
                .fp.base = BASE_UNCHANGED,
                .bx.base = BASE_UNCHANGED,
                .ra.base = BASE_UNCHANGED},
        .address = description.start_address,
    };
    bool is_understood = run_until(&machine, description.initial_instructions, runtime_address);
    machine.initial = machine.row;
    is_understood = is_understood && run_until(&machine, description.instructions, runtime_address);
    *row = machine.row;
    *is_signal = description.is_signal;
    return is_understood;
}

Rule rule_read(const void *eh_frame_header, uintptr_t runtime_address)
{
    Row row;
    bool is_signal = false;
    return read_row(eh_frame_header, runtime_address, &row, &is_signal) ? rule_of(&row, is_signal)
                                                                        : (Rule){.flags = RULE_STOP};
}

BxState rule_read_bx(const void *eh_frame_header, uintptr_t runtime_address, int32_t *offset)
{
    Row row;
    bool is_signal = false;
    if (!read_row(eh_frame_header, runtime_address, &row, &is_signal))
        return BX_LOST;
    *offset = row.bx.offset;
    if (row.bx.base == BASE_CFA && !row.bx.is_indirect)
        return BX_SAVED;
    return row.bx.base == BASE_UNCHANGED && row.cfa.base != REGISTER_BX ? BX_UNCHANGED : BX_LOST;
}
