/* Ends the command with a message and exit status 1 when memory runs out, where GLib would abort it. */
#pragma once

/* Call it once, at the start. */
void out_of_memory_catch(void);
