/* What a process's RSS was made of at its peak. */
#pragma once

#include "analyzer/profile/profile.h"

typedef struct {
    RssPoint point; /* borrows from the process's; if the peak fell between readings, it has no census */
    RowId row;      /* the line that held most; ROW_NONE if unknown */
} RssPeak;

/* The process must have a point. */
RssPeak peak_find(const ProfileProcess *process, RowId heap_peak_row);
