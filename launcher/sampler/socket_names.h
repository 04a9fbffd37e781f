/* Names a socket by its address, from the tables in /proc/PID/net. Those leave the socket itself alone. */
#pragma once

#include "common/base/buffer.h"

#include <stdint.h>
#include <sys/types.h>

enum socket_role { SOCKET_UNKNOWN, SOCKET_CLIENT, SOCKET_SERVER };

struct socket_name {
    enum socket_role role;
    char address[112]; /* the server's; empty if it has none */
};

/* `link` is the socket's entry in /proc/PID/fd. */
struct socket_name socket_name_of(pid_t tid, const char *link, uint64_t inode);

/* The same from the text of one table, which it overwrites. */
struct socket_name socket_name_in_inet_table(char *table, uint64_t inode);
struct socket_name socket_name_in_unix_table(char *table, uint64_t inode);
