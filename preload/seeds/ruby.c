/* Preloaded into Ruby under --simulate: gives its hash tables the same salt each time. Ruby makes that as it
 * starts, from random bytes, then the time, then its process id. Once it has asked for the id, every answer
 * is true, so `rand` and SecureRandom are as random as ever. */
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static enum { AWAITING_BYTES, AWAITING_TIME, AWAITING_PID, SALTED } step;

ssize_t getrandom(void *buffer, size_t length, unsigned flags)
{
    if (step != AWAITING_BYTES)
        return syscall(SYS_getrandom, buffer, length, flags);
    step = AWAITING_TIME;
    memset(buffer, 1, length);
    return (ssize_t)length;
}

int getentropy(void *buffer, size_t length)
{
    return getrandom(buffer, length, 0) == (ssize_t)length ? 0 : -1;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    if (step != AWAITING_TIME || clock_id != CLOCK_REALTIME)
        return (int)syscall(SYS_clock_gettime, clock_id, tp);
    step = AWAITING_PID;
    *tp = (struct timespec){0};
    return 0;
}

pid_t getpid(void)
{
    if (step == SALTED)
        return (pid_t)syscall(SYS_getpid);
    int is_for_salt = step == AWAITING_PID;
    step = SALTED;
    return is_for_salt ? 1 : (pid_t)syscall(SYS_getpid);
}
