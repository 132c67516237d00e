/* The heaviest common subsequence, within a band. */
#include "analyzer/compare/alignment.h"

#include <stdbool.h>
#include <stdint.h>

enum { BAND_WIDTH = 256 };

typedef enum { SKIP_ROW, SKIP_COLUMN, TAKE } Step;

/* Rows are the longer list, so that the band moves by at most one column a row. */
typedef struct {
    guint row_count;
    guint column_count;
    guint width;
    bool is_swapped; /* the rows are the new list */
} Band;

static guint band_start(const Band *band, guint row)
{
    return (guint)((uint64_t)row * (band->column_count - band->width) / MAX(band->row_count - 1, 1));
}

/* Fills in the best step for each cell. best[c] is the best sum over the rows so far and c columns. */
static void choose_steps(const Aligner *aligner, const Band *band, uint8_t *steps)
{
    g_autofree uint64_t *best = g_new0(uint64_t, band->column_count + 1);
    for (guint row = 0; row < band->row_count; row++) {
        guint start = band_start(band, row);
        uint64_t diagonal = best[start];
        for (guint column = start; column < start + band->width; column++) {
            unsigned score = band->is_swapped ? aligner->score(aligner->context, column, row)
                                              : aligner->score(aligner->context, row, column);
            uint64_t above = best[column + 1];
            Step step = above >= best[column] ? SKIP_ROW : SKIP_COLUMN;
            best[column + 1] = MAX(above, best[column]);
            if (score && diagonal + score > best[column + 1]) {
                best[column + 1] = diagonal + score;
                step = TAKE;
            }
            steps[(size_t)row * band->width + column - start] = step;
            diagonal = above;
        }
    }
}

void alignment_run(const Aligner *aligner, guint old_count, guint new_count)
{
    Band band = {MAX(old_count, new_count), MIN(old_count, new_count), 0, new_count > old_count};
    if (!band.column_count)
        return;
    band.width = MIN(band.column_count, BAND_WIDTH);
    g_autofree uint8_t *steps = g_new(uint8_t, (size_t)band.row_count * band.width);
    choose_steps(aligner, &band, steps);
    for (guint rows = band.row_count, columns = band.column_count; rows && columns;) {
        guint row = rows - 1;
        guint column = columns - 1;
        guint start = band_start(&band, row);
        Step step = column < start ? SKIP_ROW : SKIP_COLUMN;
        if (column >= start && column < start + band.width)
            step = steps[(size_t)row * band.width + column - start];
        if (step == TAKE)
            aligner->pair(aligner->context, band.is_swapped ? column : row, band.is_swapped ? row : column);
        rows -= step != SKIP_COLUMN;
        columns -= step != SKIP_ROW;
    }
}
