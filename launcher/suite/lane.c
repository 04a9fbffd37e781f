/* Gives each fixture its side's folder and variables. */
#include "launcher/suite/lane.h"

#include "common/base/text.h"
#include "common/wire/meta.h"
#include "launcher/supervise/child.h"

const char *lane_side_name(const struct lane *lane)
{
    return lane->side == SIDE_BASE ? META_SIDE_BASE : META_SIDE_HEAD;
}

static struct fixture fixture_for(const struct lane_settings *s, const struct suite_benchmark *definition,
                                  const struct lane *lane)
{
    struct fixture fixture = {definition, .show_output = s->show_output};
    const char *outer = s->plan->sides[lane->side].directory, *own = definition->directory;
    if (outer && own && *own != '/')
        fixture.directory = xformat("%s/%s", outer, own);
    else if (outer || own)
        fixture.directory = xstrdup(own ? own : outer);
    if (s->plan->side_count > 1)
        string_list_add(&fixture.env, SIDE_VARIABLE "=%s", lane_side_name(lane));
    string_list_extend(&fixture.env, &definition->env);
    string_list_extend(&fixture.env, &s->options->env);
    return fixture;
}

static bool begin_fixture(const struct lane_settings *s, struct fixture *fixture, struct error *err)
{
    if (fixture_begin(fixture, err))
        return true;
    if (s->plan->side_count > 1 && !fixture->port && fixture->server.pid)
        error_set(err, "%s (both sides' servers run at once; {port} gives each its own port)", err->message);
    return false;
}

bool lane_begin(struct lane *lane, const struct lane_settings *s, struct suite_fixture *whole,
                struct error *err)
{
    if (!whole->fixture.began) {
        whole->fixture = fixture_for(s, &s->plan->suite->whole, lane);
        whole->broken = !begin_fixture(s, &whole->fixture, &whole->cause);
    }
    if (whole->broken || interrupt_signal())
        return fail(err, "%s", whole->cause.message);
    lane->fixture = fixture_for(s, lane->planned->definition, lane);
    lane->fixture.outer = &whole->fixture;
    return begin_fixture(s, &lane->fixture, err);
}

bool lane_has_server(const struct lane *lane)
{
    return lane->fixture.serves || (lane->fixture.outer && lane->fixture.outer->serves);
}
