/* Naming the kernel's functions, from a /proc of the test's own, and the table that is kept between runs. */
#include "common/base/file.h"
#include "launcher/sampler/system_symbols.h"
#include "tests/unit/records.h"
#include "tests/unit/unit.h"

#include <ftw.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEPT "assay-kernel-symbols"
#define BOOT "sys/kernel/random/boot_id"
#define KERNEL "0 A per_cpu\n1000 T first\n1100 t second\n1100 t alias\n1200 T third\n1300 T _etext\n"
#define MODULE "9100 t later\t[m]\n9000 t earlier\t[m]\n"

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int enter_folder(void **state)
{
    *state = mkdtemp(xstrdup("/tmp/assay-test-XXXXXX"));
    assert_int_equal(chdir(*state), 0);
    assert_true(folder_make("sys/kernel/random", &(struct error){""}));
    put(BOOT, "one\n");
    put("modules", "m 4096 0 - Live 0x9000\n");
    put("kallsyms", KERNEL MODULE);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status, (void)kind, (void)position;
    return remove(path);
}

static int remove_folder(void **state)
{
    int failure = nftw(*state, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failure;
}

/* Each call is a run of its own. */
static void assert_named(uint64_t address, const char *name)
{
    struct kernel_symbols *symbols = kernel_symbols_open(".", ".");
    struct kernel_function function;
    assert_string_equal(kernel_symbols_find(symbols, address, &function) ? function.name : "", name);
    kernel_symbols_close(symbols);
}

static void functions_end_at_the_next_symbol_in_any_order(void **state)
{
    (void)state;
    address_list addresses = {0};
    static const uint64_t sampled[] = {0x9010, 0x11ff, 0x9101, 0x91ff, 0x1100, 0x10};
    for (size_t i = 0; i < COUNT_OF(sampled); i++)
        VEC_PUSH(&addresses, sampled[i]);
    struct wire_writer writer;
    wire_writer_init(&writer, -1);
    system_symbols_write_kernel(&writer, ".", NULL, &addresses);

    static const char *const names[] = {"later", "earlier", "second"};
    assert_int_equal(writer.records, COUNT_OF(names));
    struct wire_reader reader;
    wire_reader_init(&reader, writer.pending.data, writer.pending.size);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct wire_record record;
        assert_true(next_of_type(&reader, "symbol", &record));
        assert_true(wire_equals(wire_get(record.body, "name"), names[i]));
        assert_int_equal(wire_u64(record.body, "size_bytes", 0), 0x100);
    }
    wire_reader_free(&reader);
    wire_writer_free(&writer);
    VEC_FREE(&addresses);
}

static void the_table_serves_until_the_boot_or_the_modules_change(void **state)
{
    (void)state;
    assert_named(0x1100, "second");
    put("kallsyms", "1100 T moved\n1200 T _etext\n");
    put("modules", "m 4096 2 a,b, Live 0x9000\n");
    assert_named(0x1100, "second");
    assert_named(0x9000, "earlier");
    put("modules", "m 4096 0 - Live 0xa000\n");
    assert_named(0x1100, "moved");
    put("kallsyms", KERNEL);
    put(BOOT, "two\n");
    assert_named(0x1100, "second");
}

static void code_that_came_since_is_not_taken_for_its_neighbour(void **state)
{
    (void)state;
    put("kallsyms", KERNEL MODULE "a000 t old\t[bpf]\na100 t other\t[bpf]\n");
    assert_named(0xa000, "old");
    put("kallsyms", KERNEL MODULE "9800 t new\t[bpf]\na000 t replaced\t[bpf]\n");
    assert_named(0x9800, "new");
    assert_named(0xa000, "replaced");
}

static void the_table_is_private_or_is_not_used(void **state)
{
    (void)state;
    assert_named(0x1100, "second");
    struct stat status;
    assert_int_equal(stat(KEPT, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    put("kallsyms", "1100 T moved\n1200 T _etext\n");
    assert_int_equal(chmod(KEPT, 0620), 0);
    assert_named(0x1100, "moved");
    assert_int_equal(unlink(KEPT) | chmod(".", 0770), 0);
    assert_named(0x1100, "moved");
    assert_int_not_equal(access(KEPT, F_OK), 0);
}

static void a_cut_table_is_made_again(void **state)
{
    (void)state;
    assert_named(0x9000, "earlier");
    struct stat status;
    assert_int_equal(stat(KEPT, &status), 0);
    for (off_t size = 0; size < status.st_size; size++) {
        assert_int_equal(truncate(KEPT, size), 0);
        assert_named(0x9000, "earlier");
    }
}

static void hidden_addresses_name_nothing_and_are_not_kept(void **state)
{
    (void)state;
    put("kallsyms", "0 T first\n0 T second\n");
    assert_named(0x1100, "");
    assert_int_not_equal(access(KEPT, F_OK), 0);
}

int main(void)
{
#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)
    const struct CMUnitTest tests[] = {
        IN_FOLDER(functions_end_at_the_next_symbol_in_any_order),
        IN_FOLDER(the_table_serves_until_the_boot_or_the_modules_change),
        IN_FOLDER(code_that_came_since_is_not_taken_for_its_neighbour),
        IN_FOLDER(the_table_is_private_or_is_not_used),
        IN_FOLDER(a_cut_table_is_made_again),
        IN_FOLDER(hidden_addresses_name_nothing_and_are_not_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
