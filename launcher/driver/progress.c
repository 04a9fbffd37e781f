/* Draws the progress bar. */
#include "launcher/driver/progress.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "common/base/utf8.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_CELLS = 20, USUAL_COLUMNS = 80, REDRAW_MS = 50 };

struct progress progress_start(bool wanted)
{
    const char *kind = getenv("TERM");
    return (struct progress){.enabled =
                                 wanted && isatty(STDERR_FILENO) && !(kind && text_equal(kind, "dumb"))};
}

/* A line that wrapped could not be erased, and a control character in a name must not reach the terminal. */
static void print_fitted(const char *text)
{
    struct winsize size;
    size_t columns =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_COLUMNS;
    struct buffer line = {0};
    for (size_t left = strlen(text); left && columns > 1; columns--) {
        const unsigned char *c = (const unsigned char *)text;
        size_t length = utf8_length(text, left);
        bool printable = length && c[0] >= ' ' && c[0] != 0x7f && !(c[0] == 0xc2 && c[1] < 0xa0);
        length = printable ? length : 1;
        buffer_append(&line, printable ? text : "?", length);
        text += length;
        left -= length;
    }
    fprintf(stderr, "\r%s\033[K", buffer_text(&line));
    buffer_free(&line);
}

void progress_show(struct progress *progress, double done, double left_ns, const char *label)
{
    uint64_t now = monotonic_ns();
    if (!progress->enabled || (progress->drawn && now - progress->drawn_t < REDRAW_MS * NS_PER_MS))
        return;
    done = fmin(fmax(done, 0), 1);
    struct buffer line = {0};
    for (int cell = 0; cell < BAR_CELLS; cell++)
        buffer_puts(&line, cell < (int)(done * BAR_CELLS) ? "█" : "░");
    buffer_printf(&line, " %3.0f%%  ", floor(done * 100));
    if (left_ns >= 120e9)
        buffer_printf(&line, "%s left  ", human_ns(left_ns).text);
    else if (left_ns >= 0)
        buffer_printf(&line, "%.0f s left  ", ceil(left_ns / 1e9));
    buffer_puts(&line, label);
    print_fitted(buffer_text(&line));
    buffer_free(&line);
    progress->drawn = true;
    progress->drawn_t = now;
}

void progress_clear(struct progress *progress)
{
    if (progress->drawn)
        fputs("\r\033[K", stderr);
    progress->drawn = false;
}
