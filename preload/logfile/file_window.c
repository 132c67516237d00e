/* Mappings of any part of the log. */
#include "preload/logfile/file_window.h"

#include "preload/sys/kernel.h"
#include "preload/sys/pages.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

/* A distant offset is reached in several remappings, each shorter if the address space is limited. */
#define LONGEST_STRIDE_BYTES ((uint64_t)1 << 30)
#define LONGEST_LOCKED_STRIDE_BYTES ((uint64_t)1 << 20)

bool window_open(Window *window, const Window *from, uint64_t offset, size_t size_bytes)
{
    uint64_t first_offset = offset & -(uint64_t)page_bytes;
    size_t total_bytes = pages_round_up(offset + size_bytes - first_offset);
    uint64_t longest_bytes = LONGEST_STRIDE_BYTES;
    Window reached = {from->pages, from->offset, 0};
    /* After mlockall, a copy of a locked page would read in and lock every page on the way. */
    if (first_offset - from->offset > LONGEST_LOCKED_STRIDE_BYTES)
        KERNEL(SYS_munlock, from->pages, page_bytes);
    do {
        uint64_t stride =
            first_offset - reached.offset < longest_bytes ? first_offset - reached.offset : longest_bytes;
        char *pages = pages_remap(reached.pages, 0, stride + total_bytes);
        if (!pages && stride > (1 << 20)) {
            longest_bytes = (stride / 4) & -(uint64_t)page_bytes;
            continue;
        }
        pages_unmap(reached.pages, reached.size_bytes);
        if (!pages)
            return false;
        pages_unmap(pages, stride);
        reached = (Window){pages + stride, reached.offset + stride, total_bytes};
    } while (reached.offset < first_offset);
    window_replace(window, reached);
    return true;
}

/* In this order, a child forked at any moment finds the window closed or whole. */
void window_replace(Window *window, Window successor)
{
    window_close(window);
    window->offset = successor.offset;
    window->size_bytes = successor.size_bytes;
    COMPILER_BARRIER();
    window->pages = successor.pages;
}

void window_close(Window *window)
{
    char *pages = window->pages;
    window->pages = NULL;
    pages_unmap(pages, window->size_bytes);
}

LogStop window_claim(const Window *window, uint64_t offset, size_t size_bytes)
{
    char *start = window_at(window, offset & -(uint64_t)page_bytes);
    char *end = window_at(window, pages_round_up(offset + size_bytes));
    long result = KERNEL(SYS_madvise, start, end - start, MADV_POPULATE_WRITE);
    if (result == 0 || result == -EFAULT)
        return result == 0 ? LOG_STOP_NONE : LOG_STOP_DISK_FULL;
    /* Before Linux 5.14: have the kernel add 0 to a word of each page, which also fails without a signal. */
    for (uint32_t unused = 0; start < end; start += page_bytes) {
        result =
            KERNEL(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0, start, FUTEX_OP(FUTEX_OP_ADD, 0, 0, 0));
        if (result < 0)
            return result == -ENOMEM ? LOG_STOP_NO_MEMORY : LOG_STOP_DISK_FULL;
    }
    return LOG_STOP_NONE;
}
