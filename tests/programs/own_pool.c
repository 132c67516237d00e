// Uses all of heapprof.h: a pool inside one block of malloc's, a pause and two phases.
#include <heapprof.h>
#include <stdio.h>
#include <stdlib.h>

static void *keep(void *block)
{
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}

int main(void)
{
    char *pool = (char *)keep(malloc(6400)); /* POOL */
    heapprof_phase("fill");
    for (int i = 0; i < 100; i++)
        heapprof_note_allocation(pool + i * 64, 48); /* OBJECT */
    heapprof_note_resize_start(pool);
    heapprof_note_resize_end(pool, 60); /* RESIZED */
    heapprof_phase("drain");
    for (int i = 0; i < 90; i++)
        heapprof_note_free(pool + i * 64);

    void *early = keep(malloc(10)); /* EARLY */
    heapprof_pause();
    free(early);
    void *hidden = keep(malloc(20)); /* HIDDEN */
    heapprof_resume();
    free(keep(realloc(hidden, 30))); /* LATE */
    free(pool);
    puts(heapprof_is_loaded() ? "loaded" : "alone");
    return 0;
}
