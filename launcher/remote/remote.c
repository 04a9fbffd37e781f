/* Probes a target and installs the kit. Until that is there, only sh, uname, mkdir, cat and chmod are used.
 */
#include "launcher/remote/remote.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/install.h"
#include "common/base/text.h"
#include "launcher/remote/kit.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/random.h>
#include <unistd.h>

/* The login shell only has to unquote these, so it may be csh or fish: they hold no newline, quote or "!". */
static const char probe_script[] =
    "umask 022; d=${1:-${XDG_CACHE_HOME:-$HOME/.cache}/assay}; mkdir -p \"$d\" 2>/dev/null; "
    "[ -n \"$1\" ] || [ -w \"$d\" ] || { d=${TMPDIR:-/tmp}/assay-target-$USER; mkdir -p \"$d\"; }; "
    "[ -O \"$d\" ] && cd -P \"$d\" || { echo \"assay: $d is not a folder that you own\" >&2; exit 1; }; "
    "echo " LINK_GREETING "; uname -m; pwd; echo kits/*";
static const char bootstrap_script[] = "umask 022; echo " LINK_GREETING "; f=$1/" DRIVER_PROGRAM "; "
                                       "mkdir -p \"${f%/*}\" && cat >\"$f\" && chmod 755 \"$f\"";

static bool open_script(const struct remote *remote, const char *script, const char *argument,
                        struct link *link, struct error *err)
{
    char *line = text_shell_line((char *const *)(const char *[]){"sh", "-c", script, "sh", argument, NULL});
    bool ok = link_open(link, &remote->target, line, err);
    free(line);
    return ok;
}

char *remote_job_path(const struct remote *remote, const char *name)
{
    return xformat("%s/jobs/%s/%s", remote->home, remote->job, name);
}

char *remote_agent_line(const struct remote *remote, const char *step)
{
    char *program = xformat("%s/" DRIVER_PROGRAM, remote->kit);
    char *line =
        text_shell_line((char *const *)(const char *[]){"exec", program, "agent", step, remote->job, NULL});
    free(program);
    return line;
}

bool remote_open_step(const struct remote *remote, const char *step, struct link *link, struct error *err)
{
    char *line = remote_agent_line(remote, step);
    bool ok = link_open(link, &remote->target, line, err);
    free(line);
    return ok;
}

bool remote_send_path(struct link *link, const char *path, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(err, "%s: %s", path, strerror(errno));
    bool ok = link_send_file(link, fd, path, err);
    close(fd);
    return ok;
}

static bool send_agent(const struct remote *remote, const struct kit *kit, struct error *err)
{
    char *path = xformat("%s/" DRIVER_PROGRAM, kit->prefix);
    struct file_view program;
    bool ok = file_view_open(&program, path, err);
    free(path);
    if (!ok)
        return false;
    struct link link;
    if ((ok = open_script(remote, bootstrap_script, remote->kit, &link, err)))
        wire_copy(&link.output, program.data, program.size, 0);
    ok = link_close(&link) && ok;
    file_view_close(&program);
    return ok || fail(err, "cannot copy assay to %s on %s", remote->home, remote->target.url);
}

static bool send_kit_file(struct link *link, const struct kit *kit, const struct kit_file *file,
                          struct error *err)
{
    struct packer *p = wire_begin(&link->output, file->link_target ? "symlink" : "file");
    pack_string(p, "name", file->name);
    pack_string(p, "target", file->link_target);
    pack_bool(p, "executable", file->executable);
    wire_end(&link->output);
    char *path = xformat("%s/%s", kit->prefix, file->name);
    bool ok = file->link_target || remote_send_path(link, path, err);
    free(path);
    return ok;
}

/* The kit is put together under a name of its own, and the agent renames it once its hash is right. */
static bool install(struct remote *remote, const struct kit *kit, struct error *err)
{
    remote->kit = xformat("%s/kits/new-%s", remote->home, remote->job);
    if (!send_agent(remote, kit, err))
        return false;
    struct link link;
    bool ok = remote_open_step(remote, "install", &link, err) ||
              fail(err, "cannot run assay from %s on %s; if that is mounted noexec, set ASSAY_TARGET_HOME",
                   remote->home, remote->target.url);
    VEC_EACH (file, &kit->files)
        ok = ok && (text_equal(file->name, DRIVER_PROGRAM) || send_kit_file(&link, kit, file, err));
    if (ok) {
        pack_string(wire_begin(&link.output, "done"), "hash", kit->hash);
        wire_end(&link.output);
        ok = link_expect(&link, "done", err);
    }
    link_close(&link);
    return ok;
}

static void choose_job(struct remote *remote)
{
    uint64_t number = clock_read_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << 24;
    (void)!getrandom(&number, sizeof number, GRND_NONBLOCK);
    text_from_bytes(remote->job, &number, JOB_ID_DIGITS / 2);
}

bool remote_connect(struct remote *remote, const char *url, struct error *err)
{
    *remote = (struct remote){0};
    if (!target_parse(&remote->target, url, err))
        return false;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    choose_job(remote);
    const char *chosen_home = getenv("ASSAY_TARGET_HOME");
    char *machine = NULL;
    char *installed = NULL;
    struct link link;
    bool ok = open_script(remote, probe_script, chosen_home ? chosen_home : "", &link, err) &&
              (machine = link_receive_line(&link, err)) && (remote->home = link_receive_line(&link, err)) &&
              (installed = link_receive_line(&link, err));
    link_close(&link);
    struct kit kit = {0};
    ok = ok && kit_find(&kit, machine, err) && (strstr(installed, kit.hash) || install(remote, &kit, err));
    free(remote->kit);
    remote->kit = ok ? xformat("%s/kits/%s", remote->home, kit.hash) : NULL;
    kit_free(&kit);
    free(machine);
    free(installed);
    return ok;
}

void remote_free(struct remote *remote)
{
    target_free(&remote->target);
    free(remote->home);
    free(remote->kit);
    *remote = (struct remote){0};
}
