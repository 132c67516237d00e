/*
 * All that the recorder knows of allocators: how to tell them apart, their versions, their variables and
 * their own entry points. An allocator is known by the functions that it has, wherever those lie.
 */
#pragma once

#include "preload/sys/statistics.h"
#include "preload/sys/text.h"

#include <stdbool.h>

/* Where an allocator's functions are looked for, such as the exports of a module. */
typedef struct {
    void *(*find)(const void *context, const char *name); /* NULL if it has no such function */
    const void *context;
} FunctionSource;

enum { ALLOCATOR_MAX_NAMES = 6 };

/* The lists of entry points below. */
typedef enum {
    ENTRIES_OF_C = 1,
    ENTRIES_OF_CXX = 2,
    ENTRIES_OF_LIBC = 4,
    ENTRIES_OF_JEMALLOC = 8,
    ENTRIES_OF_TCMALLOC = 16,
    ENTRIES_OF_MIMALLOC = 32,
} EntryGroup;

/* Each list ends with NULL. */
typedef struct {
    const char *name;
    const char *markers[ALLOCATOR_MAX_NAMES + 1];           /* any of these functions identifies it */
    const char *function_prefixes[ALLOCATOR_MAX_NAMES + 1]; /* how the names of its own functions start */
    const char *variable_prefixes[ALLOCATOR_MAX_NAMES + 1];
    void (*add_version)(Text *text, void *marker); /* NULL if asking could harm the program */
    bool is_libc;                                  /* its calls to the kernel and to itself reach no hook */
    const char *statistics[STATISTICS_MAX_SYMBOLS + 1]; /* the symbols that `ask` needs */
    bool (*ask)(StatisticsSource source,
                HeapSpace *space); /* NULL for glibc, whose heaps are read from outside */

    /* How its symbols look where it is linked into another module. */
    const char *thread_locals[3]; /* parts of their names; one of these is in every build */
    const char *sign;             /* a name in every build; '*' is the prefix that a build may choose */
    const char *added_prefix;     /* that its functions may have been given after the build */
    const char *bundler;          /* a module that exports this has a private copy, mixed with its own code */
    const char *mappers[ALLOCATOR_MAX_NAMES + 1]; /* parts of the names of the functions that get its pages */
    unsigned groups;                              /* of the entry points that are always its own */
    const char *own_malloc;     /* if malloc is an alias of this, all the standard names are its own too */
    const char *operators_sign; /* if a name starts so, new and delete are */
    bool has_layered_entries;   /* its malloc is made of other entry points */
} Allocator;

/* Returns NULL for an allocator that we do not know. Adds its version to `version`, unless that is NULL. */
const Allocator *allocator_identify(FunctionSource source, Text *version);

/* The allocator that has this symbol for its sign, or NULL. Sets how much of the name is a prefix. */
const Allocator *allocator_by_sign(const char *name, size_t *prefix_bytes);

bool allocator_owns_thread_local(const char *name);
bool allocator_is_mapper(const Allocator *allocator, const char *function);

/* Whether an entry of the environment is a setting of any allocator. */
bool allocator_is_setting(const char *entry);

/*
 * Whether a function of this name, in any release of any allocator here, seems to hand out or take back
 * blocks. It judges by the name alone, so it also knows functions that are newer than the lists below.
 */
bool allocator_is_entry_name(const char *name);

/* The same for a name whose prefix is known to be an allocator's. */
bool allocator_has_entry_word(const char *name);

/* What an entry point does. */
typedef enum {
    KIND_ALLOCATES,        /* returns a block, or NULL */
    KIND_ALLOCATES_SIZE,   /* the same, and its first parameter is the bytes asked for */
    KIND_ALLOCATES_AS_NEW, /* returns a block, but may throw, run the new-handler or call malloc */
    KIND_ALLOCATES_INTO,   /* stores the block at `place`, and returns 0 or an error number */
    KIND_ALLOCATES_PATH,   /* returns a string, which is a new block unless the caller gave a `buffer` */
    KIND_RESIZES,          /* like realloc on `block` */
    KIND_RESIZES_OR_FREES, /* the same, but `block` is freed if it fails */
    KIND_RESIZES_OR_KEEPS, /* the same, but only in place; NULL is no failure, and `block` then stays */
    KIND_RESIZES_AS_NEW,   /* like mi_realloc, but runs the new-handler or throws if that fails */
    KIND_RESIZES_AT,       /* resizes the block at `place`, and returns 0 or an error number */
    KIND_RESIZES_IN_PLACE, /* returns the size that `block` has reached */
    KIND_FREES,            /* frees `block`, its first parameter */
} EntryKind;

/*
 * The entry points that an allocator may have besides those of the C and C++ libraries. A row is
 * X(kind, name, (parameters), bytes asked for), with the alignment last if the call names one. Every
 * parameter is one word.
 *
 * ARRAY is a product, STRING the size of a copy of at most so many characters, and VARIABLE that of a copy of
 * a variable of the environment. PAGE is the page size, and FLAGS_ALIGNMENT what jemalloc's flags ask for.
 */
#define ALLOCATOR_ENTRY_POINTS(X)                                                                            \
    LIBC_NAMED_ENTRY_POINTS(X) JEMALLOC_ENTRY_POINTS(X) TCMALLOC_ENTRY_POINTS(X) MIMALLOC_ENTRY_POINTS(X)

/* glibc's forms of these reach a hook, or are hidden, but another allocator may replace them. */
#define LIBC_NAMED_ENTRY_POINTS(X)                                                                           \
    X(ALLOCATES_AS_NEW, strdup, (text), STRING(text, SIZE_MAX))                                              \
    X(ALLOCATES_AS_NEW, strndup, (text, limit), STRING(text, limit))                                         \
    X(ALLOCATES_INTO, __posix_memalign, (place, alignment, size), size, alignment)                           \
    X(RESIZES_OR_FREES, reallocf, (block, size), size)                                                       \
    X(RESIZES_AT, reallocarr, (place, count, size), ARRAY(count, size))                                      \
    X(FREES, vfree, (block), 0)                                                                              \
    X(FREES, __libc_cfree, (block), 0)

/* The loader binds these to our exported hooks, unless they are linked in. */
#define C_ENTRY_POINTS(X)                                                                                    \
    X(ALLOCATES_SIZE, malloc, (size), size)                                                                  \
    X(ALLOCATES, calloc, (count, size), ARRAY(count, size))                                                  \
    X(ALLOCATES, memalign, (alignment, size), size, alignment)                                               \
    X(ALLOCATES, aligned_alloc, (alignment, size), size, alignment)                                          \
    X(ALLOCATES_SIZE, valloc, (size), size, PAGE)                                                            \
    X(ALLOCATES_SIZE, pvalloc, (size), size, PAGE)                                                           \
    X(ALLOCATES_INTO, posix_memalign, (place, alignment, size), size, alignment)                             \
    X(RESIZES, realloc, (block, size), size)                                                                 \
    X(FREES, free, (block), 0)                                                                               \
    X(FREES, free_sized, (block, size), 0)                                                                   \
    X(FREES, free_aligned_sized, (block, alignment, size), 0)

#define GLIBC_ENTRY_POINTS(X)                                                                                \
    X(ALLOCATES_SIZE, __libc_malloc, (size), size)                                                           \
    X(ALLOCATES, __libc_calloc, (count, size), ARRAY(count, size))                                           \
    X(ALLOCATES, __libc_memalign, (alignment, size), size, alignment)                                        \
    X(ALLOCATES_SIZE, __libc_valloc, (size), size, PAGE)                                                     \
    X(ALLOCATES_SIZE, __libc_pvalloc, (size), size, PAGE)                                                    \
    X(RESIZES, __libc_realloc, (block, size), size)                                                          \
    X(RESIZES, reallocarray, (block, count, size), ARRAY(count, size))                                       \
    X(FREES, __libc_free, (block), 0)                                                                        \
    X(FREES, cfree, (block), 0)

#define NEW_ENTRY_POINTS(X, name)                                                                            \
    X(ALLOCATES_AS_NEW, name, (size), size)                                                                  \
    X(ALLOCATES_AS_NEW, name##RKSt9nothrow_t, (size, tag), size)                                             \
    X(ALLOCATES_AS_NEW, name##St11align_val_t, (size, alignment), size, alignment)                           \
    X(ALLOCATES_AS_NEW, name##St11align_val_tRKSt9nothrow_t, (size, alignment, tag), size, alignment)
#define DELETE_ENTRY_POINTS(X, name)                                                                         \
    X(FREES, name, (block), 0)                                                                               \
    X(FREES, name##m, (block, size), 0)                                                                      \
    X(FREES, name##RKSt9nothrow_t, (block, tag), 0)                                                          \
    X(FREES, name##St11align_val_t, (block, alignment), 0)                                                   \
    X(FREES, name##mSt11align_val_t, (block, size, alignment), 0)                                            \
    X(FREES, name##St11align_val_tRKSt9nothrow_t, (block, alignment, tag), 0)
#define CXX_ENTRY_POINTS(X)                                                                                  \
    NEW_ENTRY_POINTS(X, _Znwm)                                                                               \
    NEW_ENTRY_POINTS(X, _Znam) DELETE_ENTRY_POINTS(X, _ZdlPv) DELETE_ENTRY_POINTS(X, _ZdaPv)

/* Those with usize are in the copy that Redis carries. */
#define JEMALLOC_ENTRY_POINTS(X)                                                                             \
    X(ALLOCATES_SIZE, mallocx, (size, flags), size, FLAGS_ALIGNMENT(flags))                                  \
    X(ALLOCATES_SIZE, malloc_with_usize, (size, usable), size)                                               \
    X(ALLOCATES, calloc_with_usize, (count, size, usable), ARRAY(count, size))                               \
    X(RESIZES, realloc_with_usize, (block, size, old_usable, usable), size)                                  \
    X(FREES, free_with_usize, (block, usable), 0)                                                            \
    X(RESIZES, rallocx, (block, size, flags), size, FLAGS_ALIGNMENT(flags))                                  \
    X(RESIZES_IN_PLACE, xallocx, (block, size, extra, flags), size, FLAGS_ALIGNMENT(flags))                  \
    X(FREES, dallocx, (block, flags), 0)                                                                     \
    X(FREES, sdallocx, (block, size, flags), 0)

#define TCMALLOC_ENTRY_POINTS(X)                                                                             \
    X(ALLOCATES_SIZE, tc_malloc, (size), size)                                                               \
    X(ALLOCATES_SIZE, tc_malloc_skip_new_handler, (size), size)                                              \
    X(ALLOCATES_SIZE, tc_valloc, (size), size, PAGE)                                                         \
    X(ALLOCATES_SIZE, tc_pvalloc, (size), size, PAGE)                                                        \
    X(ALLOCATES, tc_calloc, (count, size), ARRAY(count, size))                                               \
    X(ALLOCATES, tc_memalign, (alignment, size), size, alignment)                                            \
    X(ALLOCATES_INTO, tc_posix_memalign, (place, alignment, size), size, alignment)                          \
    X(ALLOCATES_AS_NEW, tc_new, (size), size)                                                                \
    X(ALLOCATES_AS_NEW, tc_new_nothrow, (size, tag), size)                                                   \
    X(ALLOCATES_AS_NEW, tc_new_aligned, (size, alignment), size, alignment)                                  \
    X(ALLOCATES_AS_NEW, tc_new_aligned_nothrow, (size, alignment, tag), size, alignment)                     \
    X(ALLOCATES_AS_NEW, tc_newarray, (size), size)                                                           \
    X(ALLOCATES_AS_NEW, tc_newarray_nothrow, (size, tag), size)                                              \
    X(ALLOCATES_AS_NEW, tc_newarray_aligned, (size, alignment), size, alignment)                             \
    X(ALLOCATES_AS_NEW, tc_newarray_aligned_nothrow, (size, alignment, tag), size, alignment)                \
    X(RESIZES, tc_realloc, (block, size), size)                                                              \
    X(FREES, tc_free, (block), 0)                                                                            \
    X(FREES, tc_cfree, (block), 0)                                                                           \
    X(FREES, tc_free_sized, (block, size), 0)                                                                \
    X(FREES, tc_free_aligned_sized, (block, alignment, size), 0)                                             \
    X(FREES, tc_delete, (block), 0)                                                                          \
    X(FREES, tc_delete_sized, (block, size), 0)                                                              \
    X(FREES, tc_delete_nothrow, (block, tag), 0)                                                             \
    X(FREES, tc_delete_aligned, (block, alignment), 0)                                                       \
    X(FREES, tc_delete_sized_aligned, (block, size, alignment), 0)                                           \
    X(FREES, tc_delete_aligned_nothrow, (block, alignment, tag), 0)                                          \
    X(FREES, tc_deletearray, (block), 0)                                                                     \
    X(FREES, tc_deletearray_sized, (block, size), 0)                                                         \
    X(FREES, tc_deletearray_nothrow, (block, tag), 0)                                                        \
    X(FREES, tc_deletearray_aligned, (block, alignment), 0)                                                  \
    X(FREES, tc_deletearray_sized_aligned, (block, size, alignment), 0)                                      \
    X(FREES, tc_deletearray_aligned_nothrow, (block, alignment, tag), 0)

#define MIMALLOC_ENTRY_POINTS(X)                                                                             \
    X(ALLOCATES_SIZE, mi_malloc, (size), size)                                                               \
    X(ALLOCATES_SIZE, mi_zalloc, (size), size)                                                               \
    X(ALLOCATES_SIZE, mi_malloc_small, (size), size)                                                         \
    X(ALLOCATES_SIZE, mi_zalloc_small, (size), size)                                                         \
    X(ALLOCATES_SIZE, mi_valloc, (size), size, PAGE)                                                         \
    X(ALLOCATES_SIZE, mi_pvalloc, (size), size, PAGE)                                                        \
    X(ALLOCATES, mi_calloc, (count, size), ARRAY(count, size))                                               \
    X(ALLOCATES, mi_mallocn, (count, size), ARRAY(count, size))                                              \
    X(ALLOCATES, mi_memalign, (alignment, size), size, alignment)                                            \
    X(ALLOCATES, mi_aligned_alloc, (alignment, size), size, alignment)                                       \
    X(ALLOCATES_SIZE, mi_malloc_aligned, (size, alignment), size, alignment)                                 \
    X(ALLOCATES_SIZE, mi_zalloc_aligned, (size, alignment), size, alignment)                                 \
    X(ALLOCATES, mi_calloc_aligned, (count, size, alignment), ARRAY(count, size), alignment)                 \
    X(ALLOCATES_SIZE, mi_malloc_aligned_at, (size, alignment, offset), size, alignment)                      \
    X(ALLOCATES_SIZE, mi_zalloc_aligned_at, (size, alignment, offset), size, alignment)                      \
    X(ALLOCATES, mi_calloc_aligned_at, (count, size, alignment, offset), ARRAY(count, size), alignment)      \
    X(ALLOCATES_SIZE, mi_umalloc, (size, usable), size)                                                      \
    X(ALLOCATES_SIZE, mi_umalloc_small, (size, usable), size)                                                \
    X(ALLOCATES_SIZE, mi_uzalloc_small, (size, usable), size)                                                \
    X(ALLOCATES, mi_ucalloc, (count, size, usable), ARRAY(count, size))                                      \
    X(ALLOCATES_SIZE, mi_umalloc_aligned, (size, alignment, usable), size, alignment)                        \
    X(ALLOCATES_SIZE, mi_uzalloc_aligned, (size, alignment, usable), size, alignment)                        \
    X(ALLOCATES, mi_strdup, (text), STRING(text, SIZE_MAX))                                                  \
    X(ALLOCATES, mi_mbsdup, (text), STRING(text, SIZE_MAX))                                                  \
    X(ALLOCATES, mi_strndup, (text, limit), STRING(text, limit))                                             \
    X(ALLOCATES, mi_heap_malloc, (heap, size), size)                                                         \
    X(ALLOCATES, mi_heap_zalloc, (heap, size), size)                                                         \
    X(ALLOCATES, mi_heap_malloc_small, (heap, size), size)                                                   \
    X(ALLOCATES, mi_heap_zalloc_small, (heap, size), size)                                                   \
    X(ALLOCATES, mi_heap_calloc, (heap, count, size), ARRAY(count, size))                                    \
    X(ALLOCATES, mi_heap_mallocn, (heap, count, size), ARRAY(count, size))                                   \
    X(ALLOCATES, mi_heap_malloc_aligned, (heap, size, alignment), size, alignment)                           \
    X(ALLOCATES, mi_heap_zalloc_aligned, (heap, size, alignment), size, alignment)                           \
    X(ALLOCATES, mi_heap_calloc_aligned, (heap, count, size, alignment), ARRAY(count, size), alignment)      \
    X(ALLOCATES, mi_heap_malloc_aligned_at, (heap, size, alignment, offset), size, alignment)                \
    X(ALLOCATES, mi_heap_zalloc_aligned_at, (heap, size, alignment, offset), size, alignment)                \
    X(ALLOCATES, mi_heap_calloc_aligned_at, (heap, count, size, alignment, offset), ARRAY(count, size),      \
      alignment)                                                                                             \
    X(ALLOCATES, mi_heap_strdup, (heap, text), STRING(text, SIZE_MAX))                                       \
    X(ALLOCATES, mi_heap_strndup, (heap, text, limit), STRING(text, limit))                                  \
    X(ALLOCATES, mi_theap_malloc, (heap, size), size)                                                        \
    X(ALLOCATES, mi_theap_zalloc, (heap, size), size)                                                        \
    X(ALLOCATES, mi_theap_malloc_small, (heap, size), size)                                                  \
    X(ALLOCATES, mi_theap_zalloc_small, (heap, size), size)                                                  \
    X(ALLOCATES, mi_theap_calloc, (heap, count, size), ARRAY(count, size))                                   \
    X(ALLOCATES, mi_theap_malloc_aligned, (heap, size, alignment), size, alignment)                          \
    X(ALLOCATES, mi_theap_zalloc_aligned, (heap, size, alignment), size, alignment)                          \
    X(ALLOCATES_AS_NEW, mi_new, (size), size)                                                                \
    X(ALLOCATES_AS_NEW, mi_new_nothrow, (size), size)                                                        \
    X(ALLOCATES_AS_NEW, mi_new_n, (count, size), ARRAY(count, size))                                         \
    X(ALLOCATES_AS_NEW, mi_new_aligned, (size, alignment), size, alignment)                                  \
    X(ALLOCATES_AS_NEW, mi_new_aligned_nothrow, (size, alignment), size, alignment)                          \
    X(ALLOCATES_AS_NEW, mi_heap_alloc_new, (heap, size), size)                                               \
    X(ALLOCATES_AS_NEW, mi_heap_alloc_new_n, (heap, count, size), ARRAY(count, size))                        \
    X(ALLOCATES_AS_NEW, mi_theap_alloc_new, (heap, size), size)                                              \
    X(ALLOCATES_AS_NEW, mi_theap_alloc_new_nothrow, (heap, size), size)                                      \
    X(ALLOCATES_AS_NEW, mi_theap_alloc_new_n, (heap, count, size), ARRAY(count, size))                       \
    X(ALLOCATES_INTO, mi_posix_memalign, (place, alignment, size), size, alignment)                          \
    X(ALLOCATES_INTO, mi_dupenv_s, (place, length, name), VARIABLE(name))                                    \
    X(ALLOCATES_PATH, mi_realpath, (path, buffer), 0)                                                        \
    X(ALLOCATES_PATH, mi_heap_realpath, (heap, path, buffer), 0)                                             \
    X(RESIZES, mi_realloc, (block, size), size)                                                              \
    X(RESIZES, mi_rezalloc, (block, size), size)                                                             \
    X(RESIZES, mi_reallocn, (block, count, size), ARRAY(count, size))                                        \
    X(RESIZES, mi_recalloc, (block, count, size), ARRAY(count, size))                                        \
    X(RESIZES, mi_reallocarray, (block, count, size), ARRAY(count, size))                                    \
    X(RESIZES, mi_urealloc, (block, size, old_usable, usable), size)                                         \
    X(RESIZES, mi_realloc_aligned, (block, size, alignment), size, alignment)                                \
    X(RESIZES, mi_rezalloc_aligned, (block, size, alignment), size, alignment)                               \
    X(RESIZES, mi_recalloc_aligned, (block, count, size, alignment), ARRAY(count, size), alignment)          \
    X(RESIZES, mi_aligned_recalloc, (block, count, size, alignment), ARRAY(count, size), alignment)          \
    X(RESIZES, mi_realloc_aligned_at, (block, size, alignment, offset), size, alignment)                     \
    X(RESIZES, mi_rezalloc_aligned_at, (block, size, alignment, offset), size, alignment)                    \
    X(RESIZES, mi_recalloc_aligned_at, (block, count, size, alignment, offset), ARRAY(count, size),          \
      alignment)                                                                                             \
    X(RESIZES, mi_aligned_offset_recalloc, (block, count, size, alignment, offset), ARRAY(count, size),      \
      alignment)                                                                                             \
    X(RESIZES, mi_heap_realloc, (heap, block, size), size)                                                   \
    X(RESIZES, mi_heap_rezalloc, (heap, block, size), size)                                                  \
    X(RESIZES, mi_heap_reallocn, (heap, block, count, size), ARRAY(count, size))                             \
    X(RESIZES, mi_heap_recalloc, (heap, block, count, size), ARRAY(count, size))                             \
    X(RESIZES, mi_heap_realloc_aligned, (heap, block, size, alignment), size, alignment)                     \
    X(RESIZES, mi_heap_rezalloc_aligned, (heap, block, size, alignment), size, alignment)                    \
    X(RESIZES, mi_heap_recalloc_aligned, (heap, block, count, size, alignment), ARRAY(count, size),          \
      alignment)                                                                                             \
    X(RESIZES, mi_heap_realloc_aligned_at, (heap, block, size, alignment, offset), size, alignment)          \
    X(RESIZES, mi_heap_rezalloc_aligned_at, (heap, block, size, alignment, offset), size, alignment)         \
    X(RESIZES, mi_heap_recalloc_aligned_at, (heap, block, count, size, alignment, offset),                   \
      ARRAY(count, size), alignment)                                                                         \
    X(RESIZES, mi_theap_realloc, (heap, block, size), size)                                                  \
    X(RESIZES, mi_theap_rezalloc, (heap, block, size), size)                                                 \
    X(RESIZES_OR_FREES, mi_reallocf, (block, size), size)                                                    \
    X(RESIZES_OR_FREES, mi_heap_reallocf, (heap, block, size), size)                                         \
    X(RESIZES_OR_KEEPS, mi_expand, (block, size), size)                                                      \
    X(RESIZES_OR_KEEPS, mi__expand, (block, size), size)                                                     \
    X(RESIZES_AT, mi_reallocarr, (place, count, size), ARRAY(count, size))                                   \
    X(RESIZES_AS_NEW, mi_new_realloc, (block, size), size)                                                   \
    X(RESIZES_AS_NEW, mi_new_reallocn, (block, count, size), ARRAY(count, size))                             \
    X(FREES, mi_free, (block), 0)                                                                            \
    X(FREES, mi_cfree, (block), 0)                                                                           \
    X(FREES, mi_free_small, (block), 0)                                                                      \
    X(FREES, mi_free_small_nonnull, (block), 0)                                                              \
    X(FREES, mi_free_small_local, (block), 0)                                                                \
    X(FREES, mi_free_small_local_nonnull, (block), 0)                                                        \
    X(FREES, mi_ufree, (block, usable), 0)                                                                   \
    X(FREES, mi_free_size, (block, size), 0)                                                                 \
    X(FREES, mi_free_aligned, (block, alignment), 0)                                                         \
    X(FREES, mi_free_size_aligned, (block, size, alignment), 0)
