/* The page that lists the keys. */
#pragma once

#include "viewer/text/screen.h"

void help_print(Screen *screen);
