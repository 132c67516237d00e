/* Asks the page map, and reads each run of resident pages at once. */
#include "companion/scan/process_pages.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* How far one question may look for the next resident page. */
#define SKIP_BYTES ((uint64_t)1 << 30)

bool process_pages_open(ProcessPages *pages, pid_t tid, Pause pause)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", tid);
    size_t word_count =
        (WINDOW_MOST_BYTES + WINDOW_PAGE_BYTES) / sizeof(uint64_t) + (size_t)2 * WINDOW_MARGIN_WORDS;
    *pages = (ProcessPages){open(path, O_RDONLY | O_CLOEXEC), pagemap_open(tid), pause,
                            .buffer = g_new0(uint64_t, word_count)};
    return pages->fd >= 0 && pages->pagemap && process_pages_renew(pages);
}

void process_pages_close(ProcessPages *pages)
{
    if (pages->buffer && pages->fd >= 0)
        close(pages->fd);
    g_clear_pointer(&pages->pagemap, pagemap_close);
    g_clear_pointer(&pages->buffer, g_free);
}

bool process_pages_renew(ProcessPages *pages)
{
    pagemap_renew(pages->pagemap);
    return !pagemap_has_failed(pages->pagemap);
}

static bool is_wanted(ProcessPages *pages, PageKind kind, bool with_files)
{
    pages->has_missed |= kind == PAGE_SWAPPED && !pages->reads_swap;
    return kind == PAGE_EXCLUSIVE || (kind == PAGE_COMMON && !pages->skips_common) ||
           (kind == PAGE_OF_FILE && with_files) || (kind == PAGE_SWAPPED && pages->reads_swap);
}

/* A page that has been unmapped since reads as zeroes. */
static void read_run(const ProcessPages *pages, uint64_t address, char *bytes, size_t size_bytes)
{
    for (size_t done = 0; done < size_bytes;) {
        ssize_t count = pread(pages->fd, bytes + done, size_bytes - done, (off_t)(address + done));
        if (count <= 0)
            memset(bytes + done, 0, (size_t)(count = (ssize_t)MIN(WINDOW_PAGE_BYTES, size_bytes - done)));
        done += (size_t)count;
    }
}

static bool read_window(void *context, uint64_t address, uint64_t size_bytes, bool with_files,
                        MemoryWindow *window)
{
    ProcessPages *pages = context;
    uint64_t start = address & -(uint64_t)WINDOW_PAGE_BYTES;
    size_t count = (address + size_bytes - start + WINDOW_PAGE_BYTES - 1) / WINDOW_PAGE_BYTES;
    bool is_wanted_page[G_N_ELEMENTS(pages->is_resident)];
    bool has_any = false;
    for (size_t i = 0; i < count; i++) {
        PageKind kind = pagemap_page(pages->pagemap, start + i * WINDOW_PAGE_BYTES);
        pages->is_resident[i] = kind > PAGE_SWAPPED;
        has_any |= is_wanted_page[i] = is_wanted(pages, kind, with_files);
    }
    uint64_t *words = pages->buffer + WINDOW_MARGIN_WORDS;
    *window =
        (MemoryWindow){start, has_any ? words : NULL, pages->is_resident, start + count * WINDOW_PAGE_BYTES};
    if (!has_any && size_bytes > WINDOW_MOST_BYTES / 2)
        window->next_address =
            pagemap_skip_absent(pages->pagemap, window->next_address, window->next_address + SKIP_BYTES);
    for (size_t first = 0, end = 0; has_any && first < count; first = end) {
        while (end < count && is_wanted_page[end] == is_wanted_page[first])
            end++;
        char *bytes = (char *)words + first * WINDOW_PAGE_BYTES;
        if (is_wanted_page[first])
            read_run(pages, start + first * WINDOW_PAGE_BYTES, bytes, (end - first) * WINDOW_PAGE_BYTES);
        else
            memset(bytes, 0, (end - first) * WINDOW_PAGE_BYTES);
    }
    memset((char *)words + count * WINDOW_PAGE_BYTES, 0, WINDOW_MARGIN_WORDS * sizeof *words);
    return !pagemap_has_failed(pages->pagemap) && pause_goes_on(pages->pause);
}

MemorySource process_pages_source(ProcessPages *pages)
{
    return (MemorySource){read_window, pages};
}

bool process_pages_copy(ProcessPages *pages, uint64_t address, uint64_t size_bytes, void *copy)
{
    for (uint64_t done = 0; done < size_bytes; done += WINDOW_MOST_BYTES) {
        uint64_t piece_bytes = MIN(size_bytes - done, WINDOW_MOST_BYTES);
        MemoryWindow window;
        if (!read_window(pages, address + done, piece_bytes, false, &window))
            return false;
        if (window.words)
            memcpy((char *)copy + done, window.words, piece_bytes);
        else
            memset((char *)copy + done, 0, piece_bytes);
    }
    return true;
}
