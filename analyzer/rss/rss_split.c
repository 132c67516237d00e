/* Reconciles lists of resident pages with the kernel's count of RSS. */
#include "analyzer/rss/rss_split.h"

#include "analyzer/base/amounts.h"
#include "analyzer/rss/static_data.h"

enum { SURPRISE_BYTES = 2 << 20 };

/* The sums of a reading's pieces. */
typedef struct {
    uint64_t anonymous[PART_COUNT];
    uint64_t file_bytes; /* of the program's file mappings; unless they are exact, mapped here or not */
    uint64_t shared_bytes;
} PieceSums;

/* How much of each kind of listed page is in RSS. */
typedef struct {
    double written; /* of anonymous ones */
    double file;
    double shared;
    double file_on_tmpfs; /* of the files' pages in RSS, how much is shared memory after all */
} PieceShares;

static PieceSums sum_pieces(const GArray *pieces)
{
    PieceSums sums = {0};
    for (guint i = 0; i < pieces->len; i++) {
        const Piece *piece = &g_array_index(pieces, Piece, i);
        if (piece->region == REGION_SHARED)
            sums.shared_bytes += piece->size_bytes;
        else if (piece->region != REGION_FILE)
            sums.anonymous[piece->part] += piece->size_bytes;
        else if (piece->part == PART_MAPPINGS)
            sums.file_bytes += piece->size_bytes;
    }
    return sums;
}

/* Adds the line if need be, and keeps them in order. */
static LineLevel *level_for(GArray *lines, RowId row)
{
    guint index = (guint)FIRST_INDEX(lines->len, g_array_index(lines, LineLevel, at).row >= row);
    if (index == lines->len || g_array_index(lines, LineLevel, index).row != row)
        g_array_insert_val(lines, index, ((LineLevel){.row = row}));
    return &g_array_index(lines, LineLevel, index);
}

/* Returns the resident bytes. */
static uint64_t charge_piece(LineLevel *line, const Piece *piece, const PieceShares *shares)
{
    bool is_file = piece->region == REGION_FILE;
    bool is_shared = piece->region == REGION_SHARED;
    uint64_t bytes = piece->size_bytes;
    if (piece->part == PART_STACKS) {
        line->stack_bytes += bytes;
    } else {
        bytes = amount_scaled(bytes, is_file ? shares->file : is_shared ? shares->shared : shares->written);
        line->mapped_bytes += bytes;
    }
    line->file_bytes += is_file || is_shared ? bytes : 0;
    line->shared_bytes += is_shared ? bytes : is_file ? amount_scaled(bytes, shares->file_on_tmpfs) : 0;
    line->inherited_bytes += piece->is_inherited ? bytes : 0;
    line->lazy_free_bytes += amount_scaled(bytes, piece->lazy_free_share);
    line->locked_bytes += amount_scaled(bytes, piece->locked_share);
    return bytes;
}

static void charge_pieces(const SplitInput *input, const PieceShares *shares)
{
    GArray *lines = input->point->lines;
    for (guint i = 0; i < lines->len; i++) {
        LineLevel *line = &g_array_index(lines, LineLevel, i);
        line->mapped_bytes = line->file_bytes = line->shared_bytes = line->inherited_bytes = 0;
        line->stack_bytes = line->lazy_free_bytes = line->locked_bytes = 0;
    }
    g_autoptr(GArray) mappers = g_array_new(FALSE, FALSE, sizeof(StackLevel));
    for (guint i = 0; i < input->pieces->len; i++) {
        const Piece *piece = &g_array_index(input->pieces, Piece, i);
        if (piece->row == ROW_NONE || piece->part == PART_LIVE)
            continue;
        uint64_t bytes = charge_piece(level_for(lines, piece->row), piece, shares);
        if (!piece->is_inherited)
            stack_list_add(mappers, piece->stack, piece->row, bytes);
    }
    g_free(input->point->mappers);
    input->point->mappers = stack_levels_sum(mappers);
}

/*
 * Divides what is not anonymous between the mappings and the modules. Written pages of a private file mapping
 * are anonymous, and come out of the remainder.
 */
static void add_backed_parts(RssSplit *split, const SplitInput *input, const PieceSums *sums,
                             PieceShares *shares)
{
    RssPoint *point = input->point;
    uint64_t *parts = point->parts;
    uint64_t backed_bytes = amount_less(point->rss_bytes, input->anonymous_bytes);
    uint64_t all_shared_bytes = MIN(point->facts.states[STATE_SHARED].value, backed_bytes);
    if (input->are_pieces_new)
        split->unlisted_shared_bytes = amount_less(all_shared_bytes, sums->shared_bytes);
    uint64_t shared_bytes = amount_less(all_shared_bytes, split->unlisted_shared_bytes);
    backed_bytes -= shared_bytes;
    uint64_t file_bytes = MIN(sums->file_bytes, amount_less(backed_bytes, split->module_bytes));
    uint64_t copied_bytes = MIN(sums->file_bytes - file_bytes, parts[PART_REMAINDER]);
    if (input->has_exact_files && input->are_pieces_new)
        file_bytes = MIN(sums->file_bytes - copied_bytes, backed_bytes);
    if (input->are_pieces_new)
        split->module_bytes = backed_bytes - file_bytes;
    uint64_t unshared_bytes =
        MIN(amount_less(sums->shared_bytes, shared_bytes), parts[PART_REMAINDER] - copied_bytes);
    parts[PART_MAPPINGS] += shared_bytes + unshared_bytes + file_bytes + copied_bytes;
    parts[PART_FILES] += backed_bytes - file_bytes;
    parts[PART_REMAINDER] -= copied_bytes + unshared_bytes;
    shares->file = amount_share(file_bytes + copied_bytes, sums->file_bytes);
    shares->shared = amount_share(shared_bytes + unshared_bytes, sums->shared_bytes);
    shares->file_on_tmpfs =
        amount_share(MIN(split->unlisted_shared_bytes, file_bytes), file_bytes + copied_bytes);
}

/* Sets the parts that are not heap, and makes all add up. The heap's parts must be set. */
static void add_other_parts(RssSplit *split, const SplitInput *input, const PieceSums *sums,
                            double written_share)
{
    RssPoint *point = input->point;
    uint64_t *parts = point->parts;
    parts[PART_MAPPINGS] = amount_scaled(sums->anonymous[PART_MAPPINGS], written_share);
    parts[PART_STACKS] = sums->anonymous[PART_STACKS];
    parts[PART_FILES] = sums->anonymous[PART_FILES];
    /* Pages can come and go while they are listed, and static data is listed even if it is a file's. */
    static const RssPart order[] = {PART_LIVE,   PART_PADDING,    PART_PINNED, PART_MAPPINGS,
                                    PART_STACKS, PART_RELEASABLE, PART_OLDER,  PART_FILES};
    parts[PART_REMAINDER] = MIN(input->anonymous_bytes, point->rss_bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        parts[PART_REMAINDER] -= parts[order[i]] = MIN(parts[order[i]], parts[PART_REMAINDER]);
    PieceShares shares = {.written = written_share};
    add_backed_parts(split, input, sums, &shares);
    charge_pieces(input, &shares);
    point->static_data = static_data_fit(input->static_data, parts[PART_FILES]);
}

static uint64_t others_bytes(const PieceSums *sums)
{
    return sums->anonymous[PART_MAPPINGS] + sums->anonymous[PART_STACKS] + sums->anonymous[PART_FILES];
}

/*
 * Pages that were only read are listed as resident, yet are no part of RSS. They lie in large ranges: the
 * mappings, and `block_bytes` of large blocks.
 */
static double find_read_share(const SplitInput *input, const PieceSums *sums, uint64_t block_bytes)
{
    uint64_t listed_bytes = sums->anonymous[PART_LIVE] + sums->anonymous[PART_OLDER] + others_bytes(sums);
    uint64_t excess_bytes = amount_less(listed_bytes, input->anonymous_bytes);
    if (amount_less(excess_bytes, sums->anonymous[PART_FILES]) < SURPRISE_BYTES / 2)
        return 0;
    return amount_share(excess_bytes, sums->anonymous[PART_MAPPINGS] + block_bytes);
}

/* What the line had not touched at the last census, as far as it still has it. */
static uint64_t untouched_bytes(const RssSplit *split, const LineLevel *line)
{
    if (!split->has_census)
        return 0;
    LinePages then = page_census_line(&(PageCensus){.lines = split->lines}, line->row);
    return amount_scaled(amount_less(then.live_bytes, then.resident_bytes),
                         amount_share(line->live_bytes, then.live_bytes));
}

/* Returns the resident live bytes. Room that the heap has gained goes first to blocks that were untouched. */
static uint64_t estimate_lines(const RssSplit *split, const SplitInput *input, uint64_t room_bytes)
{
    RssPoint *point = input->point;
    uint64_t pool_bytes = 0;
    uint64_t all_untouched_bytes = 0;
    for (guint i = 0; i < point->lines->len; i++)
        all_untouched_bytes += untouched_bytes(split, &g_array_index(point->lines, LineLevel, i));
    uint64_t free_bytes = split->parts[PART_PINNED] + split->parts[PART_RELEASABLE] +
                          split->parts[PART_REMAINDER] + amount_less(split->live_bytes, point->live_bytes);
    uint64_t still_bytes =
        MIN(all_untouched_bytes, amount_less(point->live_bytes, amount_less(room_bytes, free_bytes)));
    for (guint i = 0; i < point->lines->len; i++) {
        LineLevel *line = &g_array_index(point->lines, LineLevel, i);
        uint64_t bytes =
            amount_scaled(untouched_bytes(split, line), amount_share(still_bytes, all_untouched_bytes));
        line->resident_bytes = MIN(amount_less(line->live_bytes, bytes), room_bytes);
        if (input->sampled_loans && sampled_loans_is_pool(input->sampled_loans, line->row)) {
            pool_bytes += line->live_bytes;
            line->resident_bytes = 0;
        }
    }
    return amount_less(point->live_bytes, still_bytes + pool_bytes);
}

bool rss_split_estimate(RssSplit *split, const SplitInput *input)
{
    RssPoint *point = input->point;
    uint64_t *parts = point->parts;
    const uint64_t *then = split->parts;
    PieceSums sums = sum_pieces(input->pieces);
    parts[PART_OLDER] =
        split->has_census ? MIN(then[PART_OLDER], sums.anonymous[PART_OLDER]) : sums.anonymous[PART_OLDER];
    if (input->are_pieces_new)
        split->read_share = find_read_share(input, &sums, sums.anonymous[PART_LIVE]);
    uint64_t read_bytes = amount_scaled(sums.anonymous[PART_MAPPINGS], split->read_share);
    uint64_t heap_bytes =
        amount_less(input->anonymous_bytes, others_bytes(&sums) - read_bytes + parts[PART_OLDER]);
    uint64_t padding_bytes = (uint64_t)((double)then[PART_PADDING] * (double)point->live_blocks /
                                        (double)MAX(split->live_blocks, 1));
    uint64_t live_bytes = estimate_lines(split, input, amount_less(heap_bytes, then[PART_PADDING]));
    parts[PART_LIVE] = MIN(live_bytes, heap_bytes);
    parts[PART_PADDING] = MIN(padding_bytes, heap_bytes - parts[PART_LIVE]);
    uint64_t free_bytes = amount_less(heap_bytes, parts[PART_LIVE] + parts[PART_PADDING]);
    /* Free space that no census has seen may be pinned or releasable, and stays in the remainder. */
    uint64_t known_bytes = then[PART_PINNED] + then[PART_RELEASABLE];
    double known_share = amount_share(amount_less(free_bytes, then[PART_REMAINDER]), known_bytes);
    parts[PART_PINNED] = amount_scaled(then[PART_PINNED], known_share);
    parts[PART_RELEASABLE] = amount_scaled(then[PART_RELEASABLE], known_share);
    add_other_parts(split, input, &sums, 1 - split->read_share);
    uint64_t error_bytes = amount_less(known_bytes, free_bytes) / 2 + amount_less(live_bytes, heap_bytes) +
                           amount_less(parts[PART_REMAINDER], then[PART_REMAINDER]);
    return error_bytes < MAX(SURPRISE_BYTES, point->rss_bytes / 16);
}

/* Blocks that were freed between the reading and its census were live at the reading. */
static void restore_freed(RssPoint *point, const CensusInput *census)
{
    uint64_t freed_bytes = amount_less(
        point->live_bytes, census->heap->live_bytes + (census->leaving ? census->leaving->size_bytes : 0));
    for (RssPart part = PART_RELEASABLE; part >= PART_PINNED; part--) {
        uint64_t bytes = MIN(freed_bytes, point->parts[part]);
        point->parts[part] -= bytes;
        point->parts[PART_LIVE] += bytes;
        freed_bytes -= bytes;
    }
}

void rss_split_measure(RssSplit *split, const SplitInput *input, const CensusInput *census)
{
    RssPoint *point = input->point;
    memset(point->parts, 0, sizeof point->parts);
    point->census = page_census_take(census, point->parts);
    restore_freed(point, census);
    PieceSums sums = sum_pieces(input->pieces);
    GArray *lines = point->census->lines;
    uint64_t large_bytes = 0;
    for (guint i = 0; i < lines->len; i++)
        large_bytes += g_array_index(lines, LinePages, i).large_bytes;
    split->read_share = find_read_share(input, &sums, large_bytes);
    for (guint i = 0; i < lines->len; i++) {
        LinePages *line = &g_array_index(lines, LinePages, i);
        uint64_t read_bytes = amount_scaled(line->large_bytes, split->read_share);
        line->resident_bytes -= read_bytes;
        line->large_bytes -= read_bytes;
        point->parts[PART_LIVE] = amount_less(point->parts[PART_LIVE], read_bytes);
    }
    /* A census can come a little after its reading, when a line has gained or lost some blocks. */
    for (guint i = 0; i < point->lines->len; i++) {
        LineLevel *line = &g_array_index(point->lines, LineLevel, i);
        LinePages pages = page_census_line(point->census, line->row);
        line->resident_bytes = amount_less(line->live_bytes, pages.live_bytes - pages.resident_bytes);
        line->resident_bytes = MAX(line->resident_bytes, MIN(line->live_bytes, pages.resident_bytes));
    }
    add_other_parts(split, input, &sums, 1 - split->read_share);
    split->has_census = true;
    memcpy(split->parts, point->parts, sizeof split->parts);
    split->live_bytes = point->live_bytes;
    split->live_blocks = point->live_blocks;
    g_clear_pointer(&split->lines, g_array_unref);
    split->lines = g_array_ref(lines);
}

void rss_split_clear(RssSplit *split)
{
    g_clear_pointer(&split->lines, g_array_unref);
    *split = (RssSplit){0};
}
