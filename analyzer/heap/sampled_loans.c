/* Each line starts with a pool for each role of its blocks, and pools only ever join. */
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

/*
 * A reported block is `inner` until another is seen inside it. It then borrows as `middle`, and lends as
 * `outer`. So a line can have both an arena's chunks and the blocks in them.
 */
typedef struct {
    Pool allocated;
    Pool inner;
    Pool middle;
    Pool outer;
    uint64_t inner_bytes;
} Line;

/* A sample that is large enough to lend. A link's data is NULL while it is in no queue. */
typedef struct {
    LoanSample sample;
    Lender *lender;
    Pool *pool; /* to which it lends; NULL while it is `inner` */
    GList room_link;
    GList loans_link;
} Member;

struct SampledLoans {
    Lenders *lenders;
    GHashTable *lines;   /* by row */
    GHashTable *members; /* by address */
    Pool *changed[2];    /* by the last call; either may be NULL */
};

SampledLoans *sampled_loans_new(Lenders *lenders)
{
    SampledLoans loans = {lenders, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                          .members = g_hash_table_new_full(hash_packed_key, NULL, NULL, g_free)};
    return g_memdup2(&loans, sizeof loans);
}

void sampled_loans_free(SampledLoans *loans)
{
    g_hash_table_unref(loans->lines);
    g_hash_table_unref(loans->members);
    g_free(loans);
}

static Line *line_of(const SampledLoans *loans, const LoanSample *sample)
{
    Line *line = g_hash_table_lookup(loans->lines, GUINT_TO_POINTER(sample->line));
    if (!line)
        g_hash_table_insert(loans->lines, GUINT_TO_POINTER(sample->line), line = g_new0(Line, 1));
    return line;
}

static Pool *whole_of(Pool *pool)
{
    while (pool->joined)
        pool = pool->joined;
    return pool;
}

/* Reported lenders come first: a block that lies in one of the allocator's too is nearer to them. */
static void enqueue(GQueue *queue, GList *link)
{
    if (((const Member *)link->data)->lender->address & RAW_ADDRESS_REPORTED)
        g_queue_push_head_link(queue, link);
    else
        g_queue_push_tail_link(queue, link);
}

static void move_links(GQueue *to, GQueue *from)
{
    for (GList *link; (link = g_queue_pop_head_link(from));)
        enqueue(to, link);
}

static void join(Pool *pool, Pool *other)
{
    if (pool == other)
        return;
    pool->reported_bytes += other->reported_bytes;
    pool->whole_bytes += other->whole_bytes;
    pool->lent_bytes += other->lent_bytes;
    pool->has_lent_half |= other->has_lent_half;
    move_links(&pool->with_room, &other->with_room);
    move_links(&pool->with_loans, &other->with_loans);
    other->joined = pool;
}

static void set_link(GQueue *queue, GList *link, Member *member)
{
    bool was_queued = link->data;
    link->data = member;
    if (member && !was_queued)
        enqueue(queue, link);
    else if (!member && was_queued)
        g_queue_unlink(queue, link);
}

static void set_loan(Member *member, uint64_t bytes)
{
    Pool *pool = whole_of(member->pool);
    pool->lent_bytes += bytes - member->lender->lent_bytes;
    pool->has_lent_half |= pool->lent_bytes > pool->whole_bytes / 2;
    member->lender->lent_bytes = bytes;
    set_link(&pool->with_room, &member->room_link, bytes < member->sample.weight_bytes ? member : NULL);
    set_link(&pool->with_loans, &member->loans_link, bytes ? member : NULL);
}

static void start_lending(Member *member, Pool *pool)
{
    member->pool = pool;
    whole_of(pool)->whole_bytes += member->sample.weight_bytes;
    set_loan(member, 0);
}

/* `bytes` may be the negation of an amount. */
static void add_inner_bytes(Line *line, uint64_t bytes)
{
    line->inner_bytes += bytes;
    whole_of(&line->inner)->reported_bytes += bytes;
}

/* Joins a reported sample's pool to that of the sample around it, which may so become a lender itself. */
static void join_outwards(SampledLoans *loans, const Block *block, Pool *pool)
{
    for (const Lender *around; pool && (around = lenders_find_around(loans->lenders, block));) {
        Member *member = g_hash_table_lookup(loans->members, GSIZE_TO_POINTER(around->address));
        Line *line = member->pool ? NULL : line_of(loans, &member->sample);
        if (line) {
            add_inner_bytes(line, -member->sample.weight_bytes);
            whole_of(&line->middle)->reported_bytes += member->sample.weight_bytes;
            start_lending(member, &line->outer);
            loans->changed[1] = &line->middle;
        }
        join(whole_of(member->pool), whole_of(pool));
        block = &member->sample.block;
        pool = line ? &line->middle : NULL;
    }
}

void sampled_loans_add(SampledLoans *loans, LoanSample sample)
{
    bool is_reported = sample.block.address & RAW_ADDRESS_REPORTED;
    Line *line = line_of(loans, &sample);
    loans->changed[0] = is_reported ? &line->inner : &line->allocated;
    loans->changed[1] = NULL;
    if (is_reported) {
        add_inner_bytes(line, sample.weight_bytes);
        join_outwards(loans, &sample.block, &line->inner);
    }
    Lender *lender = lenders_add(loans->lenders, &sample.block);
    if (!lender)
        return;
    Member *member = g_memdup2(&(Member){sample, .lender = lender}, sizeof *member);
    g_hash_table_insert(loans->members, GSIZE_TO_POINTER(lender->address), member);
    if (!is_reported)
        start_lending(member, &line->allocated);
}

void sampled_loans_remove(SampledLoans *loans, LoanSample sample)
{
    void *key = GSIZE_TO_POINTER((uint64_t)sample.block.address);
    Member *member = g_hash_table_lookup(loans->members, key);
    Line *line = line_of(loans, &sample);
    Pool *lent_to = loans->changed[0] = member ? member->pool : NULL;
    loans->changed[1] = lent_to ? &line->middle : &line->inner;
    if (lent_to) {
        whole_of(lent_to)->whole_bytes -= member->sample.weight_bytes;
        member->sample.weight_bytes = 0;
        set_loan(member, 0);
    }
    if (lent_to == &line->outer)
        whole_of(&line->middle)->reported_bytes -= sample.weight_bytes;
    else if (sample.block.address & RAW_ADDRESS_REPORTED)
        add_inner_bytes(line, -sample.weight_bytes);
    g_hash_table_remove(loans->members, key);
    lenders_remove(loans->lenders, &sample.block);
}

static bool settle(Pool *pool, Loan *change)
{
    bool is_lending = pool->lent_bytes < pool->reported_bytes;
    Member *member = g_queue_peek_head(is_lending ? &pool->with_room : &pool->with_loans);
    if (!member || pool->lent_bytes == pool->reported_bytes)
        return false;
    uint64_t lent_bytes = member->lender->lent_bytes;
    uint64_t bytes =
        is_lending ? MIN(pool->reported_bytes - pool->lent_bytes, member->sample.weight_bytes - lent_bytes)
                   : MIN(pool->lent_bytes - pool->reported_bytes, lent_bytes);
    set_loan(member, is_lending ? lent_bytes + bytes : lent_bytes - bytes);
    *change = (Loan){member->lender->address, bytes, is_lending};
    return true;
}

bool sampled_loans_settle(SampledLoans *loans, Loan *change)
{
    for (size_t i = 0; i < G_N_ELEMENTS(loans->changed); i++)
        if (loans->changed[i] && settle(whole_of(loans->changed[i]), change))
            return true;
    return false;
}

bool sampled_loans_is_pool(const SampledLoans *loans, uint32_t row)
{
    Line *line = g_hash_table_lookup(loans->lines, GUINT_TO_POINTER(row));
    return line && !line->inner_bytes &&
           (whole_of(&line->allocated)->has_lent_half || whole_of(&line->outer)->has_lent_half);
}
