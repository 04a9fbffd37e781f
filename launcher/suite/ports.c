/* Matches the sockets in /proc/PID/fd with the tables of /proc/net. */
#include "launcher/suite/ports.h"

#include "common/base/map.h"
#include "common/base/text.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

bool port_find_free(unsigned *port, struct error *err)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool found = (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                  getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0) ||
                 fail(err, "cannot find a free port: %s", strerror(errno));
    if (fd >= 0)
        close(fd);
    *port = ntohs(address.sin_port);
    return found;
}

static void add_sockets(pid_t pid, struct int_map *inodes)
{
    char path[64];
    pid_list fds = {0};
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    list_numbers_in(path, &fds);
    VEC_EACH (fd, &fds) {
        struct stat info;
        snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, *fd);
        if (stat(path, &info) == 0 && S_ISSOCK(info.st_mode))
            *int_map_slot(inodes, info.st_ino) = true;
    }
    VEC_FREE(&fds);
}

/* Columns count from 0. */
enum { ADDRESS_COLUMN = 1, STATE_COLUMN = 3, COLUMNS = 10 };

static const struct table {
    const char *path;
    const char *listening; /* in the state's column */
    size_t inode_column;
} tables[] = {
    {"/proc/net/tcp", "0A", 9},  {"/proc/net/tcp6", "0A", 9},       {"/proc/net/udp", "07", 9},
    {"/proc/net/udp6", "07", 9}, {"/proc/net/unix", "00010000", 6},
};

static bool row_matches(const struct table *table, char *row, unsigned port, const struct int_map *inodes)
{
    char *columns[COLUMNS], *rest;
    for (size_t i = 0; i <= STATE_COLUMN || i <= table->inode_column; i++)
        if (!(columns[i] = strtok_r(i ? NULL : row, " \n", &rest)))
            return false;
    const char *colon = strchr(columns[ADDRESS_COLUMN], ':');
    return text_equal(columns[STATE_COLUMN], table->listening) &&
           (!port || (colon && strtoul(colon + 1, NULL, 16) == port)) &&
           int_map_find(inodes, strtoull(columns[table->inode_column], NULL, 10));
}

bool port_has_listener(unsigned port, const pid_list *pids)
{
    struct int_map inodes = {0};
    VEC_EACH (pid, pids)
        add_sockets(*pid, &inodes);
    bool found = false;
    for (size_t i = 0; inodes.count && !found && i < COUNT_OF(tables); i++) {
        FILE *file = fopen(tables[i].path, "re");
        for (char row[512]; file && !found && fgets(row, sizeof row, file);)
            found = row_matches(&tables[i], row, port, &inodes);
        if (file)
            fclose(file);
    }
    int_map_free(&inodes);
    return found;
}
