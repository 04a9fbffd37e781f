/* Finds a port for a server, and tells when it listens, without connecting to it. */
#pragma once

#include "launcher/host/process_tree.h"

/* A TCP port that is free on the loopback address now. */
MUST_CHECK bool port_find_free(unsigned *port, struct error *err);

/* Whether one of the processes listens on this TCP or UDP port. With 0, any port or Unix socket will do. */
bool port_has_listener(unsigned port, const pid_list *pids);
