/* The usual way to the shared memory is the launcher's descriptor under /proc, which costs no wait.
 * Where that is closed (after a change of user, or in a container) the launcher's socket hands it over. */
#include "preload/connection.h"

#include "preload/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { PATIENCE_SECONDS = 1, NAME_BYTES = sizeof CHANNEL_NAME_PREFIX + CHANNEL_FIELD_DIGITS };

static struct {
    uint64_t pid, fd, secret;
    char name[NAME_BYTES];
    bool foreign;
} launcher;

static bool parse_variable(const char *text)
{
    if (!text || strlen(text) != (size_t)CHANNEL_FIELDS * CHANNEL_FIELD_DIGITS)
        return false;
    uint64_t fields[CHANNEL_FIELDS] = {0};
    for (int i = 0; text[i]; i++)
        fields[i / CHANNEL_FIELD_DIGITS] = fields[i / CHANNEL_FIELD_DIGITS] << 4 | hex_digit_value(text[i]);
    launcher.pid = fields[0];
    launcher.fd = fields[1];
    launcher.secret = fields[3];
    char *end = append_text(launcher.name, CHANNEL_NAME_PREFIX, sizeof CHANNEL_NAME_PREFIX - 1);
    append_text(end, text + 2 * (size_t)CHANNEL_FIELD_DIGITS, CHANNEL_FIELD_DIGITS);
    return true;
}

static bool connect_to(long fd, const char *prefix, size_t prefix_size)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char *end =
        append_text(append_text(address.sun_path, prefix, prefix_size), launcher.name, NAME_BYTES - 1);
    return SYSTEM_CALL(SYS_connect, fd, &address, end - (char *)&address) == 0;
}

static long dial(void)
{
    long fd = SYSTEM_CALL(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && !connect_to(fd, "", 1) &&
        !connect_to(fd, CHANNEL_SOCKET_FOLDER, strlen(CHANNEL_SOCKET_FOLDER))) {
        SYSTEM_CALL(SYS_close, fd);
        return -1;
    }
    return fd;
}

static bool await_reply(long fd)
{
    struct pollfd watched = {.fd = (int)fd, .events = POLLIN};
    /* The kernel counts the time down, so a signal does not restart the wait. */
    struct timespec patience = {PATIENCE_SECONDS, 0};
    long ready;
    do {
        ready = SYSTEM_CALL(SYS_ppoll, &watched, 1, &patience, 0, 0);
    } while (ready == -EINTR);
    if (ready == 0 && shim.shared)
        shim.shared->unresponsive = true;
    return ready > 0;
}

/* With `memory_fd`, also receives the memory's descriptor. */
static bool handshake(struct channel_reply *reply, long *memory_fd)
{
    long fd = shim.shared && shim.shared->unresponsive ? -1 : dial();
    if (fd < 0)
        return false;
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(int))];
    } control = {0};
    struct iovec part = {reply, sizeof *reply};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = memory_fd ? sizeof control : 0};
    bool answered =
        await_reply(fd) && SYSTEM_CALL(SYS_recvmsg, fd, &message, MSG_CMSG_CLOEXEC) == sizeof *reply;
    SYSTEM_CALL(SYS_close, fd);
    if (memory_fd && control.header.cmsg_type == SCM_RIGHTS) {
        int received;
        memcpy(&received, CMSG_DATA(&control.header), sizeof received);
        *memory_fd = received;
    }
    return answered && reply->secret == launcher.secret;
}

static long open_through_proc(void)
{
    char path[64];
    char target[64] = "";
    char *end = append_decimal(append_text(path, "/proc/", 6), launcher.pid);
    append_decimal(append_text(end, "/fd/", 4), launcher.fd);
    /* A daemon can outlive the launcher, whose pid may then be anyone's: look before opening. */
    SYSTEM_CALL(SYS_readlinkat, AT_FDCWD, path, target, sizeof target - 1);
    const char *name = after_prefix(target, "/memfd:");
    if (!name || !after_prefix(name, launcher.name))
        return -1;
    return SYSTEM_CALL(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

static bool map_memory(long fd)
{
    struct channel_settings *settings = &shim.settings;
    if (SYSTEM_CALL(SYS_pread64, fd, settings, sizeof *settings, 0) != sizeof *settings ||
        settings->secret != launcher.secret)
        return false;
    size_t size = sizeof *shim.shared + settings->ring_bytes;
    if (SYSTEM_CALL(SYS_lseek, fd, 0, SEEK_END) != (long)size)
        return false;
    long address = SYSTEM_CALL(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    shim.shared = address < 0 ? NULL : (void *)address;
    if (shim.shared)
        shim.mapping = (struct address_range){(uintptr_t)address, (uintptr_t)address + size};
    return shim.shared != NULL;
}

static int global_pid_of(int own_pid)
{
    if (own_pid == shim.pid && shim.global_pid)
        return shim.global_pid;
    /* A child of vfork or clone may be the first process of a new namespace. */
    if (!launcher.foreign && own_pid != 1)
        return own_pid;
    struct channel_reply reply = {0};
    return handshake(&reply, NULL) ? reply.pid : 0;
}

static void learn_pid(void)
{
    shim.pid = (int)SYSTEM_CALL(SYS_getpid);
    /* In another pid namespace the launcher does not exist, or is some other process. */
    launcher.foreign |= SYSTEM_CALL(SYS_getpgid, launcher.pid) != shim.settings.launcher_group;
    int parent = shim.global_pid;
    shim.global_pid = 0;
    int pid = global_pid_of(shim.pid);
    /* The parent is the nearest that can be named. */
    shim.global_pid = pid ? pid : parent;
    if (!pid && parent)
        shim_send_unavailable("shim", "it ran in a sandbox from which assay could not be reached");
    if (!pid)
        shim.shared = NULL;
}

bool connection_open(void)
{
    if (shim.shared) {
        learn_pid();
        return shim.shared != NULL;
    }
    if (!parse_variable(shim_getenv(CHANNEL_VARIABLE)))
        return false;
    struct channel_reply reply;
    long fd = open_through_proc();
    if ((fd >= 0 || handshake(&reply, &fd)) && fd >= 0 && map_memory(fd))
        learn_pid();
    if (fd >= 0)
        SYSTEM_CALL(SYS_close, fd);
    return shim.shared != NULL;
}

void connection_forked(void)
{
    learn_pid();
}

int connection_caller(void)
{
    return global_pid_of((int)SYSTEM_CALL(SYS_getpid));
}

bool connection_is_foreign(void)
{
    return launcher.foreign;
}

bool connection_ask(void)
{
    struct channel_reply reply = {0};
    return handshake(&reply, NULL) && reply.selected;
}

static void ask_for_socket_file(void *unused)
{
    (void)unused;
    struct shim_record record;
    shim_begin(&record, "socket_file");
    shim_send(&record);
    connection_ask();
}

void connection_leaving_network(void)
{
    static _Atomic bool asked;
    if (shim.shared && !atomic_exchange(&asked, true))
        run_aside(ask_for_socket_file, NULL);
}

void connection_wake(void)
{
    long fd = dial();
    if (fd >= 0)
        SYSTEM_CALL(SYS_close, fd);
}

bool connection_is_lost(void)
{
    long fd = open_through_proc();
    fd = fd < 0 ? dial() : fd;
    if (fd >= 0)
        SYSTEM_CALL(SYS_close, fd);
    return fd < 0;
}
