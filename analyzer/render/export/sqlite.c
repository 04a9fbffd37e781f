/* The SQLite export. The database is built in memory and written out whole, like any other format. */
#include "analyzer/compare/benchmark.h"
#include "analyzer/render/export/export.h"
#include "analyzer/render/json/run.h"
#include "analyzer/symbols/owner.h"
#include "common/base/text.h"

#include <sqlite3.h>

/* schema.sql */
extern const char export_schema[];

enum table { RUNS, METRICS, CONDITIONS, PROCESSES, FUNCTIONS, TABLES };

static const char *const insertions[TABLES] = {
    "INSERT INTO runs VALUES (?,?,?,?,?,?,?,?,?,?)",
    "INSERT INTO metrics VALUES (?,?,?,?,?,?,?)",
    "INSERT INTO conditions VALUES (?,?,?)",
    "INSERT INTO processes VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)",
    "INSERT INTO functions VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
};

struct database {
    sqlite3 *handle;
    sqlite3_stmt *insert[TABLES];
    int failure; /* SQLite's code for the first one */
    sqlite3_int64 run;
};

static void bind_value(sqlite3_stmt *statement, int column, const json_t *value)
{
    if (json_is_integer(value) || json_is_boolean(value))
        sqlite3_bind_int64(statement, column, json_is_true(value) ? 1 : json_integer_value(value));
    else if (json_is_real(value))
        sqlite3_bind_double(statement, column, json_real_value(value));
    else if (json_is_string(value))
        sqlite3_bind_text(statement, column, json_string_value(value), -1, SQLITE_TRANSIENT);
    else if (json_is_object(value) || json_is_array(value))
        sqlite3_bind_text(statement, column, json_dumps(value, JSON_COMPACT), -1, free);
    else
        sqlite3_bind_null(statement, column);
}

/* Adds a row: the current run, and then the values, whose references it takes over. */
static void insert(struct database *db, enum table table, json_t *const *values, size_t count)
{
    sqlite3_stmt *statement = db->insert[table];
    sqlite3_bind_int64(statement, 1, db->run);
    for (size_t i = 0; i < count; i++) {
        bind_value(statement, (int)i + 2, values[i]);
        json_decref(values[i]);
    }
    sqlite3_step(statement);
    int result = sqlite3_reset(statement);
    db->failure = db->failure ? db->failure : result;
}

#define INSERT(db, table, ...)                                                                               \
    insert(db, table, (json_t *[]){__VA_ARGS__}, sizeof((json_t *[]){__VA_ARGS__}) / sizeof(json_t *))

static json_t *json_command(const string_list *words)
{
    char *line = text_shell_line(words->items);
    json_t *json = json_text(words->count ? line : NULL);
    free(line);
    return json;
}

static void add_metrics(struct database *db, const struct run *run, struct symbols *symbols)
{
    metric_list metrics = {0};
    metric_list_extend(&metrics, symbols, run);
    VEC_EACH (metric, &metrics) {
        struct metric_value value = metric_read(metric, run);
        INSERT(db, METRICS, json_text(metric->key), json_text(metric->unit), json_finite(value.number),
               json_text(value.reason), json_text(*value.scope.text ? value.scope.text : NULL),
               json_boolean(metric->higher_is_better));
    }
    metric_list_free(&metrics);
}

static void add_conditions(struct database *db, const struct run *run)
{
    struct string_pool keys = {0};
    property_list all = run_labels(run, &keys);
    property_set_all(&all, &run->conditions);
    VEC_EACH (property, &all)
        INSERT(db, CONDITIONS, json_text(property->key), property_to_json(property));
    VEC_FREE(&all);
    string_pool_free(&keys);
}

static void add_process(struct database *db, const struct process *p)
{
    INSERT(db, PROCESSES, json_integer(p->pid), json_integer(p->ppid),
           json_text(p->exe ? p->exe->path : NULL), json_command(&p->argv), json_boolean(p->selected),
           json_status(p->exit.code), json_status(p->exit.signal), json_figure(p->usage.of[USAGE_USER_NS]),
           json_figure(p->usage.of[USAGE_SYS_NS]), json_figure(p->usage.of[USAGE_MAX_RSS_BYTES]),
           runtime_to_json(&p->runtime), gc_to_json(p->gc));
}

static bool add_functions(struct database *db, const struct run *run, const struct export_request *request,
                          struct error *err)
{
    struct profile *profile = profile_new(request->symbols, &run, 1, &request->query, err);
    if (!profile)
        return false;
    VEC_EACH (f, &profile->functions) {
        const struct function_cost *cost = &profile->costs[f - profile->functions.items];
        INSERT(db, FUNCTIONS, json_text(f->name), json_text(f->identity), json_text(f->object),
               json_figure(f->size_bytes), json_figure(cost->self.samples), json_figure(cost->total.samples),
               json_finite(profile_share(profile, cost->self)),
               json_text(stream_kinds[profile->stream.kind].name), json_text(profile->stream.event),
               json_text(weight_units[profile->stream.unit].name), json_figure(cost->self.weight),
               json_figure(cost->total.weight), json_text(f->language), json_text(code_owner_name(f->owner)),
               json_text(f->file), json_figure(f->line ? f->line : UNMEASURED));
    }
    profile_free(profile);
    return true;
}

static bool add_run(struct database *db, const struct run *run, const struct export_request *request,
                    struct error *err)
{
    db->run++;
    INSERT(db, RUNS, json_text(run->name), json_command(&run->command),
           json_text(run_status_name(run_status_of(run))), json_status(run->exit.code),
           json_status(run->exit.signal), json_figure(run->started_unix_ns),
           json_text(run_meta(run, META_SERIES)), json_text(run_meta(run, META_ROUND)),
           json_figure(run_is_duet(run) ? UNMEASURED : run->wall_ns));
    add_metrics(db, run, request->symbols);
    add_conditions(db, run);
    VEC_EACH (process, &run->processes)
        add_process(db, *process);
    return !run_stream(run, &request->query.stream) || add_functions(db, run, request, err);
}

static void create(struct database *db)
{
    db->failure = sqlite3_open(":memory:", &db->handle);
    if (!db->failure)
        db->failure = sqlite3_exec(db->handle, export_schema, NULL, NULL, NULL);
    for (enum table table = 0; table < TABLES && !db->failure; table++)
        db->failure = sqlite3_prepare_v2(db->handle, insertions[table], -1, &db->insert[table], NULL);
}

static void write_out(struct database *db, FILE *out)
{
    sqlite3_int64 size;
    unsigned char *bytes = sqlite3_serialize(db->handle, "main", &size, 0);
    if (!bytes)
        alloc_failed();
    fwrite(bytes, 1, (size_t)size, out);
    sqlite3_free(bytes);
}

bool export_sqlite(const struct export_request *request, FILE *out, struct error *err)
{
    struct database db = {0};
    create(&db);
    bool done = true;
    VEC_EACH (run, &request->runs)
        done = done && (db.failure || add_run(&db, *run, request, err));
    if (db.failure)
        done = fail(err, "cannot build the database: %s", sqlite3_errstr(db.failure));
    if (done)
        write_out(&db, out);
    for (enum table table = 0; table < TABLES; table++)
        sqlite3_finalize(db.insert[table]);
    sqlite3_close(db.handle);
    return done;
}
