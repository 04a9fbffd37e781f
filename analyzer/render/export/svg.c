/* Draws a flame graph, with its root at the top: a few deep stacks would otherwise fill the first screen.
 * Each frame is a small <svg> of its own, placed in percent, so that it clips its label and follows the
 * window's width without a script. svg.js adds zoom and search. */
#include "analyzer/profile/call_tree.h"
#include "analyzer/render/escape.h"
#include "analyzer/render/export/export.h"
#include "analyzer/render/text/profile.h"

#include <inttypes.h>
#include <string.h>

extern const char flame_script[], flame_style[];

enum { ROW_PIXELS = 18, HEADER_PIXELS = 74, SHADES = 6 };

/* Narrower frames are left out: even zoomed in, they would be most of the file and show nothing. */
#define NARROWEST_SHARE 0.0001
#define NARROWEST_LABELLED_SHARE 0.02

struct drawing {
    const struct profile *profile;
    struct call_tree tree;
    uint32_t rows;
    struct buffer text;
    FILE *out;
};

/* Valid until the next call. */
static const char *xml(struct drawing *d, const char *text)
{
    buffer_truncate(&d->text, 0);
    escape_xml(&d->text, text);
    return buffer_text(&d->text);
}

static bool is_drawn(const struct drawing *d, const struct call_node *node)
{
    return node->depth == 0 || profile_share(d->profile, node->total) >= NARROWEST_SHARE;
}

static void draw_frame(struct drawing *d, const struct call_node *node, double left)
{
    static const char *const classes[] = {[CODE_NATIVE] = "native",
                                          [CODE_KERNEL] = "kernel",
                                          [CODE_JIT] = "jit",
                                          [CODE_INTERPRETED] = "jit",
                                          [CODE_UNKNOWN] = "unknown"};
    static const struct function everything = {"all", .kind = CODE_UNKNOWN};
    const struct function *function =
        node->depth ? &d->profile->functions.items[node->function] : &everything;
    double share = node->depth ? profile_share(d->profile, node->total) : 1;
    const char *name = xml(d, function->name);
    fprintf(d->out, "<svg class=\"frame %s s%u%s\" x=\"%.5f%%\" y=\"%u\" width=\"%.5f%%\" height=\"%d\">",
            node->inlined ? "inlined" : classes[function->kind],
            (unsigned)(hash_bytes(name, strlen(name)) % SHADES),
            share < NARROWEST_LABELLED_SHARE ? " narrow" : "", 100 * left,
            HEADER_PIXELS + node->depth * ROW_PIXELS, 100 * share, ROW_PIXELS);
    const struct stream *stream = &d->profile->stream;
    fprintf(d->out, "<title>%s (", name);
    if (!stream_is_even(stream))
        fprintf(d->out, "%s in ", weight_units[stream->unit].human((double)node->total.weight).text);
    fprintf(d->out, "%" PRIu64 " sample%s, %.2f%%%s)", node->total.samples,
            node->total.samples == 1 ? "" : "s", 100 * share, node->inlined ? ", inlined" : "");
    if (function->kind != CODE_NATIVE && function->file)
        fprintf(d->out, " %s:%" PRIu32, xml(d, function->file), function->line);
    fputs("</title>", d->out);
    fprintf(d->out, "<rect width=\"100%%\" height=\"100%%\"/><text x=\"4\" y=\"13\">%s</text></svg>\n",
            xml(d, function->name));
}

static void draw_frames(struct drawing *d)
{
    /* By depth: where the next frame starts. */
    double *next_left = xcalloc(d->rows + 1, sizeof *next_left);
    for (uint32_t at = 0; at != PROFILE_NONE; at = call_tree_next(&d->tree, at)) {
        const struct call_node *node = &d->tree.nodes.items[at];
        if (node->depth >= d->rows)
            continue;
        double left = next_left[node->depth];
        next_left[node->depth] += profile_share(d->profile, node->total);
        next_left[node->depth + 1] = left;
        if (is_drawn(d, node))
            draw_frame(d, node, left);
    }
    free(next_left);
}

static void draw_header(struct drawing *d, const struct export_request *request)
{
    const char *name = request->runs.items[0]->name;
    fprintf(d->out, "<svg width=\"60%%\" height=\"32\"><text id=\"heading\" x=\"10\" y=\"24\">%s",
            xml(d, name ? name : ""));
    if (request->runs.count > 1)
        fprintf(d->out, " and %zu more", request->runs.count - 1);
    char *summary = profile_summary(d->profile);
    fprintf(d->out, "</text></svg>\n<text id=\"summary\" x=\"10\" y=\"44\">%s</text>\n", xml(d, summary));
    free(summary);
    fputs("<text id=\"details\" x=\"10\" y=\"64\"></text>\n"
          "<foreignObject x=\"60%\" y=\"6\" width=\"40%\" height=\"30\">"
          "<div xmlns=\"http://www.w3.org/1999/xhtml\" id=\"controls\"><span id=\"matched\"></span>"
          "<input id=\"search\" type=\"search\" placeholder=\"Search (/)\" aria-label=\"Search functions\"/>"
          "<button id=\"reset\">Reset zoom</button></div></foreignObject>\n",
          d->out);
}

bool export_svg(const struct export_request *request, FILE *out, struct error *err)
{
    (void)err;
    struct drawing d = {request->profile, call_tree_build(request->profile, request->inlined), .out = out};
    VEC_EACH (node, &d.tree.nodes)
        if (is_drawn(&d, node) && node->depth >= d.rows)
            d.rows = node->depth + 1;
    unsigned height = HEADER_PIXELS + (d.rows + 1) * ROW_PIXELS;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\">\n"
            "<style><![CDATA[\n%s]]></style>\n<rect id=\"page\" width=\"100%%\" height=\"100%%\"/>\n",
            height, flame_style);
    draw_header(&d, request);
    draw_frames(&d);
    fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_script);
    call_tree_free(&d.tree);
    buffer_free(&d.text);
    return true;
}
