// Calls each of mimalloc's own entry points. Prints its version.
// BUILD: -lmimalloc -fno-builtin
#include <mimalloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : abort())

static const char text[] = "twenty-three characters";
static void *volatile sink;
static volatile size_t too_much = SIZE_MAX / 2 + 1;

static void take(void *block)
{
    CHECK(block);
    mi_free(block);
}

static void allocate(void)
{
    take(strdup(text));                           /* EXPECT calls=100 bytes=2400 */
    take(strndup(text, 23));                      /* EXPECT calls=100 bytes=2400 */
    take(mi_malloc(24));                          /* EXPECT calls=100 bytes=2400 */
    take(mi_zalloc(24));                          /* EXPECT calls=100 bytes=2400 */
    take(mi_malloc_small(24));                    /* EXPECT calls=100 bytes=2400 */
    take(mi_zalloc_small(24));                    /* EXPECT calls=100 bytes=2400 */
    take(mi_valloc(24));                          /* EXPECT calls=100 bytes=2400 */
    take(mi_pvalloc(24));                         /* EXPECT calls=100 bytes=2400 */
    take(mi_calloc(3, 8));                        /* EXPECT calls=100 bytes=2400 */
    take(mi_mallocn(3, 8));                       /* EXPECT calls=100 bytes=2400 */
    take(mi_memalign(8, 24));                     /* EXPECT calls=100 bytes=2400 */
    take(mi_aligned_alloc(8, 24));                /* EXPECT calls=100 bytes=2400 */
    take(mi_malloc_aligned(24, 8));               /* EXPECT calls=100 bytes=2400 */
    take(mi_zalloc_aligned(24, 8));               /* EXPECT calls=100 bytes=2400 */
    take(mi_calloc_aligned(3, 8, 8));             /* EXPECT calls=100 bytes=2400 */
    take(mi_malloc_aligned_at(24, 8, 0));         /* EXPECT calls=100 bytes=2400 */
    take(mi_zalloc_aligned_at(24, 8, 0));         /* EXPECT calls=100 bytes=2400 */
    take(mi_calloc_aligned_at(3, 8, 8, 0));       /* EXPECT calls=100 bytes=2400 */
    take(mi_strdup(text));                        /* EXPECT calls=100 bytes=2400 */
    take(mi_mbsdup((const unsigned char *)text)); /* EXPECT calls=100 bytes=2400 */
    take(mi_strndup(text, 23));                   /* EXPECT calls=100 bytes=2400 */
    take(mi_new(24));                             /* EXPECT calls=100 bytes=2400 */
    take(mi_new_nothrow(24));                     /* EXPECT calls=100 bytes=2400 */
    take(mi_new_n(3, 8));                         /* EXPECT calls=100 bytes=2400 */
    take(mi_new_aligned(24, 8));                  /* EXPECT calls=100 bytes=2400 */
    take(mi_new_aligned_nothrow(24, 8));          /* EXPECT calls=100 bytes=2400 */
}

static void allocate_in(mi_heap_t *heap)
{
    take(mi_heap_malloc(heap, 24));                    /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_zalloc(heap, 24));                    /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_malloc_small(heap, 24));              /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_calloc(heap, 3, 8));                  /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_mallocn(heap, 3, 8));                 /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_malloc_aligned(heap, 24, 8));         /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_zalloc_aligned(heap, 24, 8));         /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_calloc_aligned(heap, 3, 8, 8));       /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_malloc_aligned_at(heap, 24, 8, 0));   /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_zalloc_aligned_at(heap, 24, 8, 0));   /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_calloc_aligned_at(heap, 3, 8, 8, 0)); /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_strdup(heap, text));                  /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_strndup(heap, text, 23));             /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_alloc_new(heap, 24));                 /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_alloc_new_n(heap, 3, 8));             /* EXPECT calls=100 bytes=2400 */
}

static void resize(mi_heap_t *heap)
{
    void *blocks[27];
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        blocks[i] = mi_zalloc(16); /* EXPECT calls=2700 bytes=43200 */
    void **old = blocks;
    take(mi_realloc(*old++, 24));                                /* EXPECT calls=100 bytes=2400 */
    take(mi_rezalloc(*old++, 24));                               /* EXPECT calls=100 bytes=2400 */
    take(mi_reallocn(*old++, 3, 8));                             /* EXPECT calls=100 bytes=2400 */
    take(mi_recalloc(*old++, 3, 8));                             /* EXPECT calls=100 bytes=2400 */
    take(mi_reallocarray(*old++, 3, 8));                         /* EXPECT calls=100 bytes=2400 */
    take(mi_realloc_aligned(*old++, 24, 8));                     /* EXPECT calls=100 bytes=2400 */
    take(mi_rezalloc_aligned(*old++, 24, 8));                    /* EXPECT calls=100 bytes=2400 */
    take(mi_recalloc_aligned(*old++, 3, 8, 8));                  /* EXPECT calls=100 bytes=2400 */
    take(mi_aligned_recalloc(*old++, 3, 8, 8));                  /* EXPECT calls=100 bytes=2400 */
    take(mi_realloc_aligned_at(*old++, 24, 8, 0));               /* EXPECT calls=100 bytes=2400 */
    take(mi_rezalloc_aligned_at(*old++, 24, 8, 0));              /* EXPECT calls=100 bytes=2400 */
    take(mi_recalloc_aligned_at(*old++, 3, 8, 8, 0));            /* EXPECT calls=100 bytes=2400 */
    take(mi_aligned_offset_recalloc(*old++, 3, 8, 8, 0));        /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_realloc(heap, *old++, 24));                     /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_rezalloc(heap, *old++, 24));                    /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_reallocn(heap, *old++, 3, 8));                  /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_recalloc(heap, *old++, 3, 8));                  /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_realloc_aligned(heap, *old++, 24, 8));          /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_rezalloc_aligned(heap, *old++, 24, 8));         /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_recalloc_aligned(heap, *old++, 3, 8, 8));       /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_realloc_aligned_at(heap, *old++, 24, 8, 0));    /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_rezalloc_aligned_at(heap, *old++, 24, 8, 0));   /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_recalloc_aligned_at(heap, *old++, 3, 8, 8, 0)); /* EXPECT calls=100 bytes=2400 */
    take(mi_reallocf(*old++, 24));                               /* EXPECT calls=100 bytes=2400 */
    take(mi_heap_reallocf(heap, *old++, 24));                    /* EXPECT calls=100 bytes=2400 */
    take(mi_new_realloc(*old++, 24));                            /* EXPECT calls=100 bytes=2400 */
    take(mi_new_reallocn(*old++, 3, 8));                         /* EXPECT calls=100 bytes=2400 */
}

static void use_places(void)
{
    void *block = NULL;
    CHECK(mi_posix_memalign(&block, 64, 24) == 0); /* EXPECT calls=100 bytes=2400 */
    CHECK(mi_reallocarr(&block, 5, 8) == 0);       /* EXPECT calls=100 bytes=4000 */
    take(block);
    char *copy = NULL;
    size_t length = 0;
    CHECK(mi_dupenv_s(&copy, &length, "TEXT") == 0); /* EXPECT calls=100 bytes=2400 */
    take(copy);
    take(mi_realpath("/.", NULL)); /* EXPECT calls=100 bytes=200 */
    char path[4096];
    CHECK(mi_realpath("/.", path)); /* EXPECT calls=0 bytes=0 */
}

static void release(void)
{
    mi_cfree(sink = mi_malloc(24));                    /* EXPECT calls=100 bytes=2400 */
    mi_free_size(sink = mi_malloc(24), 24);            /* EXPECT calls=100 bytes=2400 */
    mi_free_aligned(sink = mi_malloc(24), 8);          /* EXPECT calls=100 bytes=2400 */
    mi_free_size_aligned(sink = mi_malloc(24), 24, 8); /* EXPECT calls=100 bytes=2400 */
    sink = mi_malloc(24);                              /* EXPECT calls=100 bytes=2400 */
    CHECK(!mi_reallocf(sink, too_much));
    /* The product wraps round to 0, which frees nothing. */
    sink = mi_malloc(24);
    CHECK(!mi_reallocn(sink, too_much, 2));
    take(mi_realloc(sink, 48)); /* EXPECT calls=100 bytes=4800 */
}

int main(void)
{
    setenv("TEXT", text, 1);
    mi_heap_t *heap = mi_heap_new();
    for (int i = 0; i < 100; i++) {
        allocate();
        allocate_in(heap);
        resize(heap);
        use_places();
        release();
    }
    mi_heap_delete(heap);
#if MI_MALLOC_VERSION >= 10000
    printf("%d.%d.%d\n", mi_version() / 10000, mi_version() / 100 % 100, mi_version() % 100);
#else
    printf("%d.%d.%d\n", mi_version() / 100, mi_version() / 10 % 10, mi_version() % 10);
#endif
    return 0;
}
