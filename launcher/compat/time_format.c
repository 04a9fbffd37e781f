/* Expands GNU time's formats. Like the original it cuts times to hundredths, and never rounds them up. */
#include "launcher/compat/time_format.h"

#include "common/base/clock.h"

#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

const char time_default_format[] = "%Uuser %Ssystem %Eelapsed %PCPU (%Xavgtext+%Davgdata %Mmaxresident)k\n"
                                   "%Iinputs+%Ooutputs (%Fmajor+%Rminor)pagefaults %Wswaps";

const char time_portable_format[] = "real %e\nuser %U\nsys %S";

const char time_verbose_format[] = "\tCommand being timed: \"%C\"\n"
                                   "\tUser time (seconds): %U\n"
                                   "\tSystem time (seconds): %S\n"
                                   "\tPercent of CPU this job got: %P\n"
                                   "\tElapsed (wall clock) time (h:mm:ss or m:ss): %E\n"
                                   "\tAverage shared text size (kbytes): %X\n"
                                   "\tAverage unshared data size (kbytes): %D\n"
                                   "\tAverage stack size (kbytes): %p\n"
                                   "\tAverage total size (kbytes): %K\n"
                                   "\tMaximum resident set size (kbytes): %M\n"
                                   "\tAverage resident set size (kbytes): %t\n"
                                   "\tMajor (requiring I/O) page faults: %F\n"
                                   "\tMinor (reclaiming a frame) page faults: %R\n"
                                   "\tVoluntary context switches: %w\n"
                                   "\tInvoluntary context switches: %c\n"
                                   "\tSwaps: %W\n"
                                   "\tFile system inputs: %I\n"
                                   "\tFile system outputs: %O\n"
                                   "\tSocket messages sent: %s\n"
                                   "\tSocket messages received: %r\n"
                                   "\tSignals delivered: %k\n"
                                   "\tPage size (bytes): %Z\n"
                                   "\tExit status: %x";

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

static void append_seconds(struct buffer *out, int width, uint64_t ns)
{
    buffer_printf(out, "%0*" PRIu64 ".%02" PRIu64, width, ns / NS_PER_SECOND,
                  ns % NS_PER_SECOND / (10 * NS_PER_MS));
}

static void append_clock_time(struct buffer *out, uint64_t ns)
{
    uint64_t seconds = ns / NS_PER_SECOND;
    if (seconds >= 3600) {
        buffer_printf(out, "%" PRIu64 ":%02" PRIu64 ":%02" PRIu64, seconds / 3600, seconds / 60 % 60,
                      seconds % 60);
        return;
    }
    buffer_printf(out, "%" PRIu64 ":", seconds / 60);
    append_seconds(out, 2, ns % (60 * NS_PER_SECOND));
}

static void append_cpu_share(struct buffer *out, const struct timed_command *timed)
{
    uint64_t cpu_ns = timeval_ns(timed->usage.ru_utime) + timeval_ns(timed->usage.ru_stime);
    if (timed->elapsed_ns == 0)
        buffer_puts(out, "?%");
    else
        buffer_printf(out, "%" PRIu64 "%%", cpu_ns * 100 / timed->elapsed_ns);
}

static bool append_count(struct buffer *out, char letter, const struct timed_command *timed)
{
    const struct rusage *usage = &timed->usage;
    /* Linux leaves the fields from K on at 0. Scripts expect a number there all the same. */
    const struct {
        char letter;
        long value;
    } counts[] = {
        {'F', usage->ru_majflt},  {'R', usage->ru_minflt},
        {'I', usage->ru_inblock}, {'O', usage->ru_oublock},
        {'c', usage->ru_nivcsw},  {'w', usage->ru_nvcsw},
        {'M', usage->ru_maxrss},  {'x', WEXITSTATUS(timed->status)},
        {'Z', getpagesize()},     {'K', usage->ru_ixrss + usage->ru_idrss + usage->ru_isrss},
        {'X', usage->ru_ixrss},   {'D', usage->ru_idrss + usage->ru_isrss},
        {'p', usage->ru_isrss},   {'t', usage->ru_idrss},
        {'W', usage->ru_nswap},   {'k', usage->ru_nsignals},
        {'r', usage->ru_msgrcv},  {'s', usage->ru_msgsnd},
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        if (counts[i].letter == letter) {
            buffer_printf(out, "%ld", counts[i].value);
            return true;
        }
    }
    return false;
}

static void append_letter(struct buffer *out, char letter, const struct timed_command *timed)
{
    switch (letter) {
    case '%':
        buffer_putc(out, '%');
        break;
    case 'C':
        for (char *const *word = timed->words; *word; word++)
            buffer_printf(out, "%s%s", word == timed->words ? "" : " ", *word);
        break;
    case 'E':
        append_clock_time(out, timed->elapsed_ns);
        break;
    case 'e':
        append_seconds(out, 1, timed->elapsed_ns);
        break;
    case 'U':
        append_seconds(out, 1, timeval_ns(timed->usage.ru_utime));
        break;
    case 'S':
        append_seconds(out, 1, timeval_ns(timed->usage.ru_stime));
        break;
    case 'P':
        append_cpu_share(out, timed);
        break;
    default:
        if (!append_count(out, letter, timed))
            buffer_printf(out, "?%c", letter);
    }
}

static void append_escape(struct buffer *out, char letter)
{
    static const char letters[] = "tn\\", meanings[] = "\t\n\\";
    const char *found = strchr(letters, letter);
    if (found)
        buffer_putc(out, meanings[found - letters]);
    else
        buffer_printf(out, "?\\%c", letter);
}

void time_format(struct buffer *out, const char *format, const struct timed_command *timed)
{
    for (const char *c = format; *c; c++) {
        if (*c != '%' && *c != '\\') {
            buffer_putc(out, *c);
        } else if (!c[1]) {
            /* The original ends the output here, with no newline. */
            buffer_puts(out, *c == '%' ? "?" : "?\\");
            return;
        } else if (*c == '%') {
            append_letter(out, *++c, timed);
        } else {
            append_escape(out, *++c);
        }
    }
    buffer_putc(out, '\n');
}
