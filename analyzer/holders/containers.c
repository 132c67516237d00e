/* No library promises these layouts, so each is checked against the block's address and size. */
#include "analyzer/holders/containers.h"

enum { HASH_GROUP_BYTES = 16 };

#define NO_FIT UINT64_MAX

static uint64_t bytes_of_items(uint64_t length, uint64_t capacity, uint64_t size_bytes)
{
    return capacity && length <= capacity && size_bytes % capacity == 0 ? length * (size_bytes / capacity)
                                                                        : NO_FIT;
}

/* Capacity, pointer, length. */
static uint64_t read_vec(const uint64_t *pointer, uint64_t size_bytes, bool has_old_layout)
{
    /* Boxed slices in a row are pointer, length, pointer, length, which would read as a Vec. */
    bool may_be_slice = pointer[1] && size_bytes % pointer[1] == 0 && pointer[-2] >> 32 == pointer[0] >> 32 &&
                        pointer[-2] > size_bytes;
    uint64_t used_bytes = may_be_slice ? NO_FIT : bytes_of_items(pointer[1], pointer[-1], size_bytes);
    uint64_t old_bytes = has_old_layout ? bytes_of_items(pointer[2], pointer[1], size_bytes) : NO_FIT;
    return used_bytes == NO_FIT || (old_bytes != NO_FIT && old_bytes > used_bytes) ? old_bytes : used_bytes;
}

/*
 * Pointer, mask, room, length; the pointer is to the control bytes, which end the block. In use are as many
 * buckets as shrink_to_fit would leave.
 */
static uint64_t read_hash_map(const uint64_t *pointer, const IndexedBlock *block)
{
    uint64_t buckets = indexed_block_end(block) - pointer[0] - HASH_GROUP_BYTES;
    bool is_old = pointer[1] != buckets - 1;
    uint64_t room = pointer[is_old ? 1 : 2];
    uint64_t length = pointer[is_old ? 2 : 3];
    if (!buckets || buckets > block->size_bytes || buckets & (buckets - 1) ||
        (is_old && pointer[-1] != buckets - 1) || room >= buckets || length >= buckets - room)
        return NO_FIT;
    uint64_t needed = length ? (uint64_t)1 << g_bit_storage(length * 8 / 7 - 1) : 0;
    return needed < buckets ? (uint64_t)block->size_bytes / buckets * needed : (uint64_t)block->size_bytes;
}

static uint64_t read_container(ContainerGuess guess, const uint64_t *pointer, const IndexedBlock *block)
{
    uint64_t size_bytes = block->size_bytes;
    if (guess.kind == CONTAINER_HASH_MAP)
        return read_hash_map(pointer, block);
    if (pointer[0] != block->address)
        return NO_FIT;
    switch (guess.kind) {
    case CONTAINER_VEC:
        return read_vec(pointer, size_bytes, guess.has_old_layout);
    case CONTAINER_VEC_DEQUE: /* capacity, pointer, head, length */
        return !guess.has_old_layout && pointer[1] < pointer[-1]
                   ? bytes_of_items(pointer[2], pointer[-1], size_bytes)
                   : NO_FIT;
    case CONTAINER_VECTOR: /* start, end, end of the buffer */
        return pointer[2] == pointer[0] + size_bytes && pointer[1] - pointer[0] <= size_bytes
                   ? pointer[1] - pointer[0]
                   : NO_FIT;
    case CONTAINER_STRING: /* pointer, length, capacity; a NUL follows the text */
        return pointer[2] + 1 == size_bytes && pointer[1] <= pointer[2] ? pointer[1] + 1 : NO_FIT;
    default:
        return NO_FIT;
    }
}

bool container_used_bytes(ContainerGuess guess, const uint64_t *pointer, const IndexedBlock *block,
                          uint64_t *used_bytes)
{
    *used_bytes = read_container(guess, pointer, block);
    return *used_bytes != NO_FIT;
}
