/* Each line starts as a pool of its own, and pools only ever join. */
#include "analyzer/heap/sampled_loans.h"

#include "analyzer/base/hash.h"
#include "preload/format/events.h"

typedef struct Pool {
    struct Pool *joined; /* NULL unless it has become part of that one */
    uint64_t reported_bytes;
    uint64_t whole_bytes; /* of its members */
    uint64_t lent_bytes;
    bool has_lent_half;
    GQueue with_room; /* Member */
    GQueue with_loans;
} Pool;

/* A link's data is NULL while it is in no queue. */
typedef struct {
    Lender *lender;
    uint64_t weight_bytes;
    uint32_t line;
    GList room_link;
    GList loans_link;
} Member;

struct SampledLoans {
    Lenders *lenders;
    GHashTable *pools;   /* by a line, and whether its blocks are reported */
    GHashTable *members; /* by address */
    Pool *last;
};

SampledLoans *sampled_loans_new(Lenders *lenders)
{
    SampledLoans loans = {lenders, g_hash_table_new_full(hash_packed_key, NULL, NULL, g_free),
                          g_hash_table_new_full(hash_packed_key, NULL, NULL, g_free), NULL};
    return g_memdup2(&loans, sizeof loans);
}

void sampled_loans_free(SampledLoans *loans)
{
    g_hash_table_unref(loans->pools);
    g_hash_table_unref(loans->members);
    g_free(loans);
}

static void *key_of(uint32_t line, bool is_reported)
{
    return GSIZE_TO_POINTER((uint64_t)line * 2 + is_reported);
}

static Pool *pool_of(const SampledLoans *loans, uint32_t line, bool is_reported)
{
    void *key = key_of(line, is_reported);
    Pool *pool = g_hash_table_lookup(loans->pools, key);
    if (!pool)
        g_hash_table_insert(loans->pools, key, pool = g_new0(Pool, 1));
    while (pool->joined)
        pool = pool->joined;
    return pool;
}

static void move_links(GQueue *to, GQueue *from)
{
    for (GList *link; (link = g_queue_pop_head_link(from));)
        g_queue_push_tail_link(to, link);
}

static Pool *join(Pool *pool, Pool *other)
{
    if (pool == other)
        return pool;
    pool->reported_bytes += other->reported_bytes;
    pool->whole_bytes += other->whole_bytes;
    pool->lent_bytes += other->lent_bytes;
    pool->has_lent_half |= other->has_lent_half;
    move_links(&pool->with_room, &other->with_room);
    move_links(&pool->with_loans, &other->with_loans);
    return other->joined = pool;
}

static void set_link(GQueue *queue, GList *link, Member *member)
{
    if (member && !link->data)
        g_queue_push_tail_link(queue, link);
    else if (!member && link->data)
        g_queue_unlink(queue, link);
    link->data = member;
}

static void set_loan(Pool *pool, Member *member, uint64_t bytes)
{
    pool->lent_bytes += bytes - member->lender->lent_bytes;
    pool->has_lent_half |= pool->lent_bytes > pool->whole_bytes / 2;
    member->lender->lent_bytes = bytes;
    set_link(&pool->with_room, &member->room_link, bytes < member->weight_bytes ? member : NULL);
    set_link(&pool->with_loans, &member->loans_link, bytes ? member : NULL);
}

void sampled_loans_add(SampledLoans *loans, LoanSample sample)
{
    bool is_reported = sample.address & RAW_ADDRESS_REPORTED;
    Pool *pool = loans->last = pool_of(loans, sample.line, is_reported);
    pool->reported_bytes += is_reported ? sample.weight_bytes : 0;
    const Lender *around = lenders_find_around(loans->lenders, sample.address, sample.size_bytes);
    if (around) {
        const Member *member = g_hash_table_lookup(loans->members, GSIZE_TO_POINTER(around->start));
        loans->last = join(pool_of(loans, member->line, false), pool);
    }
    Lender *lender = lenders_add(loans->lenders, sample.address, sample.size_bytes);
    if (!lender)
        return;
    Member *member = g_memdup2(&(Member){lender, sample.weight_bytes, .line = sample.line}, sizeof *member);
    g_hash_table_insert(loans->members, GSIZE_TO_POINTER(sample.address), member);
    pool->whole_bytes += member->weight_bytes;
    set_loan(pool, member, 0);
}

void sampled_loans_remove(SampledLoans *loans, LoanSample sample)
{
    bool is_reported = sample.address & RAW_ADDRESS_REPORTED;
    Pool *pool = loans->last = pool_of(loans, sample.line, is_reported);
    pool->reported_bytes -= is_reported ? sample.weight_bytes : 0;
    Member *member = g_hash_table_lookup(loans->members, GSIZE_TO_POINTER(sample.address));
    if (!member)
        return;
    pool->whole_bytes -= member->weight_bytes;
    member->weight_bytes = 0;
    set_loan(pool, member, 0);
    g_hash_table_remove(loans->members, GSIZE_TO_POINTER(sample.address));
    lenders_remove(loans->lenders, sample.address, sample.size_bytes);
}

bool sampled_loans_settle(SampledLoans *loans, Loan *change)
{
    Pool *pool = loans->last;
    bool is_lending = pool->lent_bytes < pool->reported_bytes;
    Member *member = is_lending ? g_queue_peek_head(&pool->with_room) : g_queue_peek_tail(&pool->with_loans);
    if (!member || pool->lent_bytes == pool->reported_bytes)
        return false;
    uint64_t lent_bytes = member->lender->lent_bytes;
    uint64_t bytes = is_lending
                         ? MIN(pool->reported_bytes - pool->lent_bytes, member->weight_bytes - lent_bytes)
                         : MIN(pool->lent_bytes - pool->reported_bytes, lent_bytes);
    set_loan(pool, member, is_lending ? lent_bytes + bytes : lent_bytes - bytes);
    *change = (Loan){member->lender->start, bytes, is_lending};
    return true;
}

bool sampled_loans_is_pool(const SampledLoans *loans, uint32_t line)
{
    return g_hash_table_contains(loans->pools, key_of(line, false)) &&
           !g_hash_table_contains(loans->pools, key_of(line, true)) &&
           pool_of(loans, line, false)->has_lent_half;
}
