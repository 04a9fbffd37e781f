/* The tables are described in proc_net(5). */
#include "launcher/sampler/socket_names.h"

#include "common/base/file.h"
#include "common/base/text.h"

#include <arpa/inet.h>
#include <sys/xattr.h>

enum { MOST_TABLE_BYTES = 16 << 20, MOST_COLUMNS = 10, PORTS = 1 << 16 };
enum { INET_LOCAL = 1, INET_REMOTE = 2, INET_INODE = 9, UNIX_INODE = 6, UNIX_PATH = 7 };

/* Takes the next line, and returns how many of its first columns there are. */
static size_t next_row(char **table, char **columns)
{
    char *line = strsep(table, "\n"), *rest;
    size_t count = 0;
    while (count < MOST_COLUMNS && (columns[count] = strtok_r(count ? NULL : line, " ", &rest)))
        count++;
    return count;
}

static unsigned port_of(const char *endpoint)
{
    const char *colon = strchr(endpoint, ':');
    return colon ? (unsigned)(strtoul(colon + 1, NULL, 16) % PORTS) : 0;
}

/* An address is written as words in the machine's own order. */
static void write_endpoint(struct socket_name *name, const char *endpoint)
{
    enum { WORD_DIGITS = 8 };
    struct in6_addr address = {0};
    size_t words = strcspn(endpoint, ":") / WORD_DIGITS;
    for (size_t i = 0; i < words && i < COUNT_OF(address.s6_addr32); i++) {
        char digits[WORD_DIGITS + 1] = "";
        memcpy(digits, endpoint + i * WORD_DIGITS, WORD_DIGITS);
        address.s6_addr32[i] = (uint32_t)strtoul(digits, NULL, 16);
    }
    bool is_mapped = IN6_IS_ADDR_V4MAPPED(&address), is_v4 = words == 1 || is_mapped;
    char host[INET6_ADDRSTRLEN] = "";
    inet_ntop(is_v4 ? AF_INET : AF_INET6, &address.s6_addr32[is_mapped ? 3 : 0], host, sizeof host);
    snprintf(name->address, sizeof name->address, is_v4 ? "%s:%u" : "[%s]:%u", host, port_of(endpoint));
}

/* A socket is a server's if one with its port has no peer, and so listens. */
struct socket_name socket_name_in_inet_table(char *table, uint64_t inode)
{
    uint8_t listening[PORTS / 8] = {0};
    const char *local = NULL, *remote = NULL;
    for (char *columns[MOST_COLUMNS]; table;) {
        if (next_row(&table, columns) <= INET_INODE)
            continue;
        unsigned port = port_of(columns[INET_LOCAL]);
        listening[port / 8] |= (uint8_t)(!port_of(columns[INET_REMOTE]) << port % 8);
        if (strtoull(columns[INET_INODE], NULL, 10) == inode) {
            local = columns[INET_LOCAL];
            remote = columns[INET_REMOTE];
        }
    }
    struct socket_name name = {SOCKET_UNKNOWN};
    if (!local)
        return name;
    name.role = listening[port_of(local) / 8] >> port_of(local) % 8 & 1 ? SOCKET_SERVER : SOCKET_CLIENT;
    write_endpoint(&name, name.role == SOCKET_SERVER ? local : remote);
    return name;
}

/* Only the server's end has a path. */
struct socket_name socket_name_in_unix_table(char *table, uint64_t inode)
{
    struct socket_name name = {SOCKET_UNKNOWN};
    for (char *columns[MOST_COLUMNS]; table && !name.role;) {
        size_t count = next_row(&table, columns);
        if (count <= UNIX_INODE || strtoull(columns[UNIX_INODE], NULL, 10) != inode)
            continue;
        name.role = count > UNIX_PATH ? SOCKET_SERVER : SOCKET_CLIENT;
        snprintf(name.address, sizeof name.address, "%s", count > UNIX_PATH ? columns[UNIX_PATH] : "");
    }
    return name;
}

struct socket_name socket_name_of(pid_t tid, const char *link, uint64_t inode)
{
    static const struct {
        const char *protocol, *table;
        struct socket_name (*find)(char *table, uint64_t inode);
    } tables[] = {
        {"TCPv6", "tcp6", socket_name_in_inet_table}, {"TCP", "tcp", socket_name_in_inet_table},
        {"UDPv6", "udp6", socket_name_in_inet_table}, {"UDP", "udp", socket_name_in_inet_table},
        {"UNIX", "unix", socket_name_in_unix_table},
    };
    char protocol[32] = "", path[64];
    struct socket_name name = {SOCKET_UNKNOWN};
    size_t i = 0;
    (void)!getxattr(link, "system.sockprotoname", protocol, sizeof protocol - 1);
    while (!text_starts_with(protocol, tables[i].protocol))
        if (++i == COUNT_OF(tables))
            return name;
    snprintf(path, sizeof path, "/proc/%d/net/%s", tid, tables[i].table);
    struct buffer text = {0};
    struct error ignored;
    if (file_read(path, MOST_TABLE_BYTES, &text, &ignored))
        name = tables[i].find(text.data, inode);
    buffer_free(&text);
    return name;
}
