/* The recorder inside another process: loading it, starting it, keeping it going and stopping it. */
#pragma once

#include "companion/attach/target.h"
#include "preload/format/attach.h"

typedef struct {
    Target *target;
    uint64_t state_address;
    AttachRequest request;
    AttachPatches patches;
} RemoteRecorder;

/* Starts the recording that `request` describes. If the target has no recorder yet, it loads this one. */
bool remote_recorder_start(RemoteRecorder *recorder, const char *library_path, GError **error);

/* Advances the heartbeat, without which the recorder ends the log. Returns false once the log has ended. */
bool remote_recorder_keep(const RemoteRecorder *recorder);

/* Ends the log and restores the program's calls. Fails only for a process that lives on without that. */
bool remote_recorder_stop(RemoteRecorder *recorder);
