/*
 * The socket of `record --listen`, and the process that answers on it. That process only reads the logs, so
 * neither its work nor its clients can hold up the program or the companion.
 */
#pragma once

#include "companion/remark.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char host[256];
    char port[6];
} ListenAddress;

/* Reads PORT, HOST:PORT or [IPV6]:PORT. Returns NULL, or else what is wrong with the text. */
const char *listen_address_parse(const char *text, ListenAddress *address);

typedef struct {
    GPid pid; /* 0 if there is none */
    char url[96];
} Listener;

/* Binds, and serves the run's logs from the first of the directories in which they appear. */
bool listener_start(Listener *listener, const ListenAddress *address, uint64_t run_id,
                    const char *const *directories, GError **error);

/* Ends the process, if there is one, and remarks on it if it had ended by itself. */
void listener_stop(Listener *listener, RemarkFunction remark);
