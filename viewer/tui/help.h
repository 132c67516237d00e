/* The page that lists the keys. */
#pragma once

#include "analyzer/report/screen.h"

void help_print(Screen *screen);
