/* Runs seccomp filters, which are classic BPF, on our own system calls. */
#include "preload/sys/sandbox.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

struct SandboxFilter {
    SandboxFilter *next;
    atomic_bool is_withdrawn;
    size_t length;
    struct sock_filter code[];
};

typedef struct {
    uint32_t a;
    uint32_t x;
    uint32_t memory[BPF_MEMWORDS];
} Machine;

static SandboxFilter *_Atomic filters;
static atomic_int blanket_count; /* of the filters that we have no copy of */
static atomic_bool has_forbidden;

SandboxFilter *sandbox_add(const struct sock_fprog *program, void *memory)
{
    SandboxFilter *filter = program ? memory : NULL;
    if (!filter) {
        blanket_count++;
        return NULL;
    }
    filter->length = program->len < BPF_MAXINSNS ? program->len : BPF_MAXINSNS;
    memcpy(filter->code, program->filter, filter->length * sizeof *filter->code);
    filter->next = filters;
    while (!atomic_compare_exchange_weak(&filters, &filter->next, filter))
        continue;
    return filter;
}

void sandbox_withdraw(SandboxFilter *filter)
{
    if (filter)
        filter->is_withdrawn = true;
    else
        blanket_count--;
}

static uint32_t load(const Machine *machine, struct sock_filter step, const struct seccomp_data *call)
{
    uint32_t word = step.k;
    if (BPF_MODE(step.code) == BPF_ABS && step.k <= sizeof *call - sizeof word)
        memcpy(&word, (const char *)call + step.k, sizeof word);
    else if (BPF_MODE(step.code) == BPF_MEM)
        word = machine->memory[step.k % BPF_MEMWORDS];
    else if (BPF_MODE(step.code) == BPF_LEN)
        word = sizeof *call;
    return word;
}

static uint32_t calculate(unsigned operation, uint32_t a, uint32_t operand)
{
    const uint32_t results[] = {
        [BPF_ADD >> 4] = a + operand,
        [BPF_SUB >> 4] = a - operand,
        [BPF_MUL >> 4] = a * operand,
        [BPF_DIV >> 4] = operand ? a / operand : 0,
        [BPF_OR >> 4] = a | operand,
        [BPF_AND >> 4] = a & operand,
        [BPF_LSH >> 4] = a << operand % 32,
        [BPF_RSH >> 4] = a >> operand % 32,
        [BPF_NEG >> 4] = -a,
        [BPF_XOR >> 4] = a ^ operand,
        [15] = 0,
    };
    return results[operation >> 4];
}

static uint32_t jump_length(struct sock_filter step, uint32_t a, uint32_t operand)
{
    unsigned test = BPF_OP(step.code);
    bool holds = test == BPF_JEQ   ? a == operand
                 : test == BPF_JGT ? a > operand
                 : test == BPF_JGE ? a >= operand
                                   : a & operand;
    return test == BPF_JA ? step.k : holds ? step.jt : step.jf;
}

static uint32_t verdict_of(const SandboxFilter *filter, const struct seccomp_data *call)
{
    Machine machine = {0};
    for (size_t at = 0; at < filter->length; at++) {
        struct sock_filter step = filter->code[at];
        unsigned class = BPF_CLASS(step.code);
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? machine.x : step.k;
        if (class == BPF_LD || class == BPF_LDX)
            *(class == BPF_LD ? &machine.a : &machine.x) = load(&machine, step, call);
        else if (class == BPF_ST || class == BPF_STX)
            machine.memory[step.k % BPF_MEMWORDS] = class == BPF_ST ? machine.a : machine.x;
        else if (class == BPF_ALU)
            machine.a = calculate(BPF_OP(step.code), machine.a, operand);
        else if (class == BPF_JMP)
            at += jump_length(step, machine.a, operand);
        else if (class == BPF_RET)
            return BPF_RVAL(step.code) == BPF_A ? machine.a : step.k;
        else if (BPF_MISCOP(step.code) == BPF_TAX)
            machine.x = machine.a;
        else
            machine.a = machine.x;
    }
    return SECCOMP_RET_KILL_PROCESS;
}

bool sandbox_forbids(const struct seccomp_data *call)
{
    bool is_forbidden = blanket_count > 0;
    for (const SandboxFilter *filter = filters; filter && !is_forbidden; filter = filter->next) {
        uint32_t action = verdict_of(filter, call) & SECCOMP_RET_ACTION_FULL;
        is_forbidden = !filter->is_withdrawn && action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG;
    }
    if (is_forbidden)
        has_forbidden = true;
    return is_forbidden;
}

bool sandbox_has_forbidden(void)
{
    return has_forbidden;
}
