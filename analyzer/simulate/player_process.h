/* One running heapprof-player. */
#pragma once

#include "analyzer/simulate/steps.h"
#include "analyzer/simulate/trial.h"

typedef struct {
    GPid pid;
    int socket;     /* takes steps, and gives the answer */
    int complaints; /* a file in memory that is its standard error */
    bool is_deaf;   /* it has stopped reading */
} PlayerProcess;

/* Of our environment, the player gets only LD_LIBRARY_PATH; the rest is the trial's. */
bool player_process_start(PlayerProcess *player, const char *path, const Trial *trial, GError **error);

/* Returns false if the player has gone. */
bool player_process_send(PlayerProcess *player, const Step *steps, size_t count);

/* Ends the steps and waits for the player. Returns NULL with the answer, or else why there is none. */
char *player_process_finish(PlayerProcess *player, PlayerAnswer *answer);
