/* Sets up the shim and serves it: the shared memory that it writes to, and the socket by which it
 * reaches that memory from another user or namespace, or waits for the launcher's verdict. */
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/wire/decode.h"
#include "launcher/channel/gc_slots.h"
#include "launcher/channel/inbox.h"
#include "launcher/channel/shim_path.h"
#include "launcher/observers/process_table.h"
#include "launcher/observers/shim_messages.h"
#include "launcher/session/records.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <unistd.h>

/* A writer that has been silent this long in mid-message is dead or stopped. */
#define PATIENCE_NS (500 * NS_PER_MS)
enum { RING_BYTES = 1 << 20, PROFILE_RING_BYTES = 8 << 20, CONNECTIONS_A_TURN = 64 };

enum listener { ABSTRACT, IN_FOLDER, LISTENERS };

struct channel {
    struct session *session;
    int memory_fd, listeners[LISTENERS];
    char name[sizeof CHANNEL_NAME_PREFIX + CHANNEL_FIELD_DIGITS];
    struct gc_slots gc_slots;
    uint64_t secret;
    struct inbox inbox;
    uint64_t blocked_at, blocked_since_t;
    struct wire_decoder decoder;
};

/* Returns the address's size. */
static socklen_t address_of(const struct channel *channel, enum listener which, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    char *name = which == ABSTRACT ? address->sun_path + 1 : stpcpy(address->sun_path, CHANNEL_SOCKET_FOLDER);
    return (socklen_t)(stpcpy(name, channel->name) - (char *)address);
}

static void stop_listening(struct channel *channel, enum listener which)
{
    if (channel->listeners[which] < 0)
        return;
    session_unwatch(channel->session, channel->listeners[which]);
    close(channel->listeners[which]);
    channel->listeners[which] = -1;
    struct sockaddr_un address;
    address_of(channel, which, &address);
    if (which == IN_FOLDER)
        unlink(address.sun_path);
}

/* The memory stays mapped, because other observers read it as they finish. */
static void channel_free(struct channel *channel)
{
    stop_listening(channel, ABSTRACT);
    stop_listening(channel, IN_FOLDER);
    if (channel->memory_fd >= 0)
        close(channel->memory_fd);
    buffer_free(&channel->inbox.message);
    wire_decoder_free(&channel->decoder);
    free(channel);
}

/* Its size is sealed, so that no program can make the others fault by shrinking it. */
static bool create_memory(struct channel *channel, const char *name, struct error *err)
{
    channel->inbox.ring_bytes =
        run_options_need_sampler(channel->session->options) ? PROFILE_RING_BYTES : RING_BYTES;
    size_t size = sizeof(struct channel_memory) + channel->inbox.ring_bytes;
    int fd = channel->memory_fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    void *memory = fd >= 0 && ftruncate(fd, (off_t)size) == 0 &&
                           fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0
                       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    channel->inbox.shared = memory;
    return memory != MAP_FAILED || fail(err, "cannot make memory to share with it: %s", strerror(errno));
}

static void listen_on(struct channel *channel, enum listener which)
{
    struct sockaddr_un address;
    socklen_t size = address_of(channel, which, &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* A process may have changed its user. The file is open to all, as an abstract socket is. */
    mode_t mask = which == IN_FOLDER ? umask(0) : 0;
    bool bound = fd >= 0 && bind(fd, (struct sockaddr *)&address, size) == 0;
    if (which == IN_FOLDER)
        umask(mask);
    if (bound && listen(fd, SOMAXCONN) == 0) {
        session_watch(channel->session, channel->listeners[which] = fd);
        return;
    }
    session_log(channel->session, "no socket for the shim: %s", strerror(errno));
    if (fd >= 0)
        close(fd);
}

static bool rss_lags(void)
{
    struct utsname system;
    return uname(&system) != 0 || strverscmp(system.release, "6.2") < 0;
}

static bool channel_open(struct channel *channel, struct error *err)
{
    struct session *session = channel->session;
    uint64_t random[2];
    if (getrandom(random, sizeof random, GRND_NONBLOCK) != sizeof random)
        return fail(err, "the kernel has no random numbers to name its channel by");
    snprintf(channel->name, sizeof channel->name, CHANNEL_NAME_PREFIX "%016" PRIx64, random[0]);
    char *shim =
        shim_path(session->options->profile_alloc ? HEAP_SHIM_FILE : SHIM_FILE, session->preloading, err);
    if (!shim || !create_memory(channel, channel->name, err)) {
        free(shim);
        return false;
    }
    listen_on(channel, ABSTRACT);
    session->shared = channel->inbox.shared;
    session->shared_bytes = sizeof *session->shared + channel->inbox.ring_bytes;
    session->shared->settings = (struct channel_settings){
        .secret = channel->secret = random[1],
        .ring_bytes = (uint32_t)channel->inbox.ring_bytes,
        .launcher_group = getpgrp(),
        .gc_mode = (uint8_t)run_options_gc_mode(session->options),
        .kernel_tree = session->has_kernel_tree,
        .rss_lags = rss_lags(),
        .profile_hz = run_options_profile_hz(session->options),
    };
    /* The environment's size moves the stack and so biases timings: every field has a fixed width. */
    char text[CHANNEL_FIELDS * CHANNEL_FIELD_DIGITS + 1];
    snprintf(text, sizeof text, "%016x%016x%016" PRIx64 "%016" PRIx64, getpid(), channel->memory_fd,
             random[0], random[1]);
    session_setenv(session, CHANNEL_VARIABLE, text);
    char *preload = shim_preload_list(session_getenv(session, "LD_PRELOAD"), shim);
    session_setenv(session, "LD_PRELOAD", preload);
    session_log(session, "preloading %s", shim);
    free(preload);
    free(shim);
    return true;
}

static void *prepare(struct session *session)
{
    struct channel *channel = xcalloc(1, sizeof *channel);
    *channel = (struct channel){.session = session, .memory_fd = -1, .listeners = {-1, -1}};
    struct error err;
    if (session->options->no_shim ? fail(&err, "--no-shim was given") : channel_open(channel, &err))
        return channel;
    session_unavailable(session, "shim", "%s", err.message);
    channel_free(channel);
    return NULL;
}

static void deliver(struct channel *channel, const wire_value *body)
{
    const wire_value *type = wire_get(body, "type");
    if (wire_equals(type, "gc_slot"))
        gc_slots_claim(&channel->gc_slots, body, &channel->inbox.message);
    else if (!wire_equals(type, "socket_file"))
        message_handle(channel->session, body);
    else if (channel->listeners[IN_FOLDER] < 0)
        listen_on(channel, IN_FOLDER);
}

/* Handles what had been reserved when it was called. Returns false if a writer is still in the way. */
static bool drain(struct channel *channel, uint64_t patience_ns)
{
    struct inbox *inbox = &channel->inbox;
    uint64_t start = inbox->tail;
    uint64_t reserved = MIN(atomic_load(&inbox->shared->head) - start, inbox->ring_bytes);
    do {
        enum inbox_state state = inbox_take(inbox);
        if (state == INBOX_EMPTY)
            break;
        if (state == INBOX_MESSAGE) {
            const wire_value *body = wire_decode(&channel->decoder, inbox->message.data, inbox->message.size);
            inbox->lost += !body;
            deliver(channel, body);
            continue;
        }
        if (channel->blocked_at != inbox->tail + 1)
            channel->blocked_since_t = monotonic_ns();
        channel->blocked_at = inbox->tail + 1;
        if (monotonic_ns() - channel->blocked_since_t < patience_ns)
            return false;
        inbox_skip(inbox);
    } while (inbox->tail - start < reserved);
    return true;
}

static void drain_all(struct channel *channel, uint64_t patience_ns)
{
    while (!drain(channel, patience_ns))
        usleep(100);
}

/* Anyone on the machine can connect, so only a descendant gets an answer. The launcher reads nothing here. */
static void answer(struct channel *channel, int connection)
{
    struct session *session = channel->session;
    struct ucred peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0 ||
        !process_tree_contains(&session->tree, peer.pid))
        return;
    drain_all(channel, PATIENCE_NS);
    struct channel_reply reply = {channel->secret, peer.pid,
                                  process_table_verdict(session->processes, peer.pid)};
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(int))];
    } control = {
        .header = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &channel->memory_fd, sizeof(int));
    struct msghdr message = {.msg_iov = &(struct iovec){&reply, sizeof reply},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    sendmsg(connection, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void take_connections(struct channel *channel, enum listener which)
{
    int fd = channel->listeners[which];
    for (int turn = 0; fd >= 0 && turn < CONNECTIONS_A_TURN && session_is_ready(channel->session, fd);
         turn++) {
        int connection = accept4(fd, NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0) {
            /* A refusal lets the shims go on at once; a connection left waiting would hold them up. */
            if (errno == EMFILE || errno == ENFILE)
                stop_listening(channel, which);
            return;
        }
        answer(channel, connection);
        close(connection);
    }
}

static void serve(void *state)
{
    struct channel *channel = state;
    channel->inbox.shared->unresponsive = false;
    drain(channel, PATIENCE_NS);
    take_connections(channel, ABSTRACT);
    take_connections(channel, IN_FOLDER);
    gc_slots_sweep(&channel->gc_slots, channel->inbox.shared, &channel->session->writer);
}

static void finish(void *state)
{
    struct channel *channel = state;
    drain_all(channel, 10 * NS_PER_MS);
    gc_slots_finish(&channel->gc_slots, channel->inbox.shared, &channel->session->writer);
    uint64_t refused = MIN(atomic_load(&channel->inbox.shared->lost), UINT32_MAX);
    records_lost(&channel->session->writer, "shim", channel->inbox.lost + refused);
    channel_free(channel);
}

const struct observer channel_observer = {.prepare = prepare, .poll = serve, .finish = finish};
