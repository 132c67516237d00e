/* The holders as an outline, from the roots down. What is open is kept by place, so it outlasts the scan. */
#pragma once

#include "analyzer/profile/profile.h"
#include "viewer/tui/scroll.h"

typedef struct {
    const Profile *profile;
    uint64_t total_bytes;
    GArray *items;       /* private, like the next */
    GHashTable *toggled; /* the paths that the user has opened, or closed if they start open */
    Scroll scroll;
} HolderPane;

/* The profile need not have holders. The cursor starts on the last step of `wanted`, which may be NULL. */
HolderPane *holder_pane_new(const Profile *profile, const Holder *wanted);
void holder_pane_free(HolderPane *pane);

/* Takes the holders from a newer profile of the same run. */
void holder_pane_reload(HolderPane *pane, const Profile *profile);

/* NULL if there is none. */
const HolderStep *holder_pane_current(const HolderPane *pane);

/* Prints the headings, and then at most `height` lines of the list. */
void holder_pane_draw(Screen *screen, HolderPane *pane, int height);

void holder_pane_press(HolderPane *pane, Key key);
