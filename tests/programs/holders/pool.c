/* A pool on slabs from malloc, some small and some mapped, whose blocks are held or lost. Prints the slabs'
 * bytes. */
#include <heapprof.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Slab {
    struct Slab *next;
    size_t left_bytes;
    char bytes[];
} Slab;

typedef struct Order {
    struct Order *next;
    char *note;
    char rest[184];
} Order;

Slab *slabs;
Order *orders;
static size_t slab_bytes;

__attribute__((noinline)) static void *pool_take(size_t size)
{
    if (!slabs || slabs->left_bytes < size) {
        size_t bytes = slab_bytes < 500000 ? 16384 : 1 << 20;
        Slab *slab = malloc(bytes);
        if (!slab)
            abort();
        *slab = (Slab){slabs, bytes - sizeof *slab};
        slabs = slab;
        slab_bytes += bytes;
    }
    slabs->left_bytes -= size;
    void *block = slabs->bytes + slabs->left_bytes;
    heapprof_note_allocation(block, size);
    return memset(block, 0, size);
}

__attribute__((noinline)) static void take_orders(void)
{
    for (int i = 0; i < 1050; i++) {
        Order *order = pool_take(sizeof *order); /* ORDER */
        order->note = pool_take(800);            /* NOTE */
        if (i % 21) {
            order->next = orders;
            orders = order;
        }
    }
}

int main(void)
{
    take_orders();
    setvbuf(stdout, NULL, _IONBF, 0);
    printf("%zu\n", slab_bytes);
}
