/* Event names against sysfs trees laid out as on an AMD server, an Intel hybrid and a virtual machine,
 * and the arithmetic of readings that only such hardware gives. */
#include "tests/unit/unit.h"

#include "common/wire/reading.h"
#include "launcher/perf/events.h"
#include "launcher/perf/open.h"
#include "launcher/perf/sysfs.h"
#include "launcher/perf/throttle.h"

#include <string.h>

#define AMD FIXTURES "/sysfs/amd"
#define HYBRID FIXTURES "/sysfs/hybrid"
#define VIRTUAL FIXTURES "/sysfs/virtual"

static event_list parse(const char *list, const char *sysfs)
{
    event_list events = {0};
    struct error err = {""};
    bool ok = events_parse(list, sysfs, &events, &err);
    assert_string_equal(err.message, "");
    assert_true(ok);
    return events;
}

static void names_encode_as_perf_encodes_them(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        uint32_t type;
        uint64_t config;
    } cases[] = {
        {"cycles", PERF_TYPE_HARDWARE, 0},
        {"cs", PERF_TYPE_SOFTWARE, 3},
        {"LLC-load-misses", PERF_TYPE_HW_CACHE, 0x10002},
        {"dTLB-stores", PERF_TYPE_HW_CACHE, 0x103},
        {"r01c2", PERF_TYPE_RAW, 0x1c2},
        {"cpu/event=0x1c2,umask=3,inv/", 4, 0x1008003c2},
        {"cpu/cache-references,umask=1/", 4, 0x160},
        {"cpu/umask=1,cache-references/", 4, 0x160},
        {"cpu/by.mask,umask=2/", 4, 0x207},
        {"msr/TSC/", 9, 0},
        {"msr/tsc/", 9, 0},
        {"tsc", 9, 0},
        {"sched:sched_switch", PERF_TYPE_TRACEPOINT, 316},
#ifdef __x86_64__
        {"RETIRED_UOPS", PERF_TYPE_RAW, 0xc1},
        {"amd64_fam17h_zen1::RETIRED_INSTRUCTIONS:u", PERF_TYPE_RAW, 0xc0},
#endif
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        event_list events = parse(cases[i].name, AMD);
        assert_int_equal(events.count, 1);
        assert_string_equal(events.items[0].name, cases[i].name);
        assert_int_equal(events.items[0].part_count, 1);
        assert_int_equal(events.items[0].parts[0].type, cases[i].type);
        assert_int_equal(events.items[0].parts[0].config, cases[i].config);
        events_free(&events);
    }
}

static void modifiers_apply_to_events_and_groups(void **state)
{
    (void)state;
    event_list events = parse("cycles:u,{instructions,r1}:k,cpu/event=1,name=mine/u,faults", AMD);
    assert_int_equal(events.count, 5);
    for (size_t i = 0; i < events.count; i++) {
        assert_int_equal(events.items[i].parts[0].exclude_kernel, i == 0 || i == 3);
        assert_int_equal(events.items[i].parts[0].exclude_user, i == 1 || i == 2);
        assert_int_equal(events.items[i].follows_in_group, i == 2);
    }
    assert_string_equal(events.items[3].name, "mine");
    events_free(&events);
}

static void modifiers_combine_as_in_perf(void **state)
{
    (void)state;
    event_list events = parse("{faults:u,cs}:kD,cycles:GH,cycles:P", AMD);
    const struct event *e = events.items;
    assert_false(e[0].parts[0].exclude_user || e[0].parts[0].exclude_kernel);
    assert_true(e[0].parts[0].pinned && !e[1].parts[0].pinned && e[1].parts[0].exclude_user);
    assert_false(e[2].parts[0].exclude_host || e[2].parts[0].exclude_guest);
    assert_true(e[3].as_precise_as_can_be && !e[3].parts[0].precise_ip);
    events_free(&events);
#ifdef __x86_64__
    events = parse("RETIRED_UOPS:u:c=1,RETIRED_UOPS:c=1", AMD);
    e = events.items;
    assert_true(e[0].parts[0].exclude_kernel && e[0].has_privilege_modifier);
    assert_false(e[1].parts[0].exclude_kernel || e[1].parts[0].exclude_hv || e[1].has_privilege_modifier);
    events_free(&events);
#endif
}

static void an_event_of_too_many_pmus_is_not_counted_in_part(void **state)
{
    (void)state;
    event_list events = parse("reads", AMD);
    assert_int_equal(events.items[0].part_count, 0);
    assert_non_null(strstr(events.items[0].reason, "amd_umc_4/reads/"));
    events_free(&events);
}

static void a_pmu_lists_its_events_and_its_cpus(void **state)
{
    (void)state;
    string_list names = {0};
    sysfs_pmu_events(AMD, "cpu", &names);
    assert_int_equal(names.count, 2);
    assert_string_equal(names.items[0], "by.mask");
    string_list_free(&names);
    event_list events = parse("cpu/event=1/,amd_umc_0/reads/", AMD);
    assert_true(event_parts_on(&events.items[0], 1) && event_parts_on(&events.items[1], 64));
    assert_false(event_parts_on(&events.items[1], 1));
    events_free(&events);
}

static void a_hybrid_cpu_counts_each_event_on_both_pmus(void **state)
{
    (void)state;
    event_list events = parse("instructions,r3c,mem-stores,cpu_atom/event=1/,faults", HYBRID);
    const struct event *e = events.items;
    assert_int_equal(e[0].parts[0].config, 10ULL << 32 | 1);
    assert_int_equal(e[0].parts[1].config, 4ULL << 32 | 1);
    assert_int_equal(e[1].parts[0].type + e[1].parts[1].type, 14);
    assert_int_equal(e[2].parts[0].config, 0x6d0);
    assert_int_equal(e[2].parts[1].config, 0x2cd);
    assert_int_equal(e[3].part_count + e[4].part_count, 2);
    events_free(&events);
}

static void a_cpu_event_in_a_virtual_machine_has_a_reason_not_an_error(void **state)
{
    (void)state;
    event_list events = {0};
    assert_true(events_parse("cpu/event=0x3c/", VIRTUAL, &events, &(struct error){""}));
    assert_non_null(strstr(events.items[0].reason, "no hardware counters"));
    events_free(&events);
}

static void mistakes_are_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"instrucitons", "nearest are instructions"},
        {"page-fault", "nearest are page-faults"},
        {"cycles:x", "unknown event 'cycles:x'"},
        {"sched:nothing", "unknown event"},
        {"cycles,", "missing"},
        {"{cycles", "closing brace"},
        {"cycles}", "comma"},
        {"cpu/event=1", "PMU/TERMS/"},
        {"cpu/umask=256/", "too large"},
        {"cpu/colour=1/", "no term or event 'colour'"},
        {"cpu/by.mask/", "needs a value for 'umask'"},
        {"cpu/by.masc/", "no term or event"},
        {"gpu/event=1/", "no PMU called 'gpu'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        event_list events = {0};
        struct error err;
        assert_false(events_parse(cases[i][0], AMD, &events, &err));
        if (!strstr(err.message, cases[i][1]))
            assert_string_equal(err.message, cases[i][1]);
        events_free(&events);
    }
}

static void a_multiplexed_count_is_scaled(void **state)
{
    (void)state;
    struct reading reading = {.raw = 1000, .enabled_ns = 400, .running_ns = 100};
    assert_int_equal(reading_value(&reading), 4000);
    assert_true(reading_share(&reading) == 0.25);
    assert_null(reading_problem(&reading));
    assert_non_null(reading_problem(&(struct reading){.enabled_ns = 400}));
}

static void the_parts_of_a_hybrid_count_add_up_unscaled(void **state)
{
    (void)state;
    struct reading reading = {0};
    reading_add_part(&reading, 900, 1000, 750);
    reading_add_part(&reading, 100, 1000, 250);
    assert_int_equal(reading_value(&reading), 1000);
    assert_true(reading_share(&reading) == 1);
}

static void a_pause_in_sampling_lasts_until_it_is_lifted_and_at_most_a_tick(void **state)
{
    (void)state;
    struct throttle throttle = {0};
    throttle_note(&throttle, PERF_RECORD_UNTHROTTLE, 500);
    throttle_note(&throttle, PERF_RECORD_THROTTLE, 1000);
    throttle_note(&throttle, PERF_RECORD_MMAP2, 1100);
    throttle_note(&throttle, PERF_RECORD_UNTHROTTLE, 1300);
    assert_int_equal(throttle.total_ns, 300);
    throttle_note(&throttle, PERF_RECORD_THROTTLE, 2000);
    throttle_note(&throttle, PERF_RECORD_UNTHROTTLE, 5000000000);
    assert_in_range(throttle.total_ns, 900000, 10000300); /* kernels tick at 100 to 1000 Hz */
}

static void cpu_lists_parse(void **state)
{
    (void)state;
    cpu_list cpus = {0};
    assert_true(cpu_list_parse("0-2,8", &cpus));
    assert_int_equal(cpus.count, 4);
    assert_int_equal(cpus.items[3], 8);
    assert_false(cpu_list_parse("3-1", &cpus));
    assert_false(cpu_list_parse("0-99999999", &cpus));
    VEC_FREE(&cpus);
}

int main(void)
{
    setenv("LIBPFM_FORCE_PMU", "amd64_fam17h_zen1", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(modifiers_apply_to_events_and_groups),
        cmocka_unit_test(names_encode_as_perf_encodes_them),
        cmocka_unit_test(modifiers_combine_as_in_perf),
        cmocka_unit_test(an_event_of_too_many_pmus_is_not_counted_in_part),
        cmocka_unit_test(a_pmu_lists_its_events_and_its_cpus),
        cmocka_unit_test(a_hybrid_cpu_counts_each_event_on_both_pmus),
        cmocka_unit_test(a_cpu_event_in_a_virtual_machine_has_a_reason_not_an_error),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(a_multiplexed_count_is_scaled),
        cmocka_unit_test(the_parts_of_a_hybrid_count_add_up_unscaled),
        cmocka_unit_test(a_pause_in_sampling_lasts_until_it_is_lifted_and_at_most_a_tick),
        cmocka_unit_test(cpu_lists_parse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
