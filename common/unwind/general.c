/* libunwind's remote interface, over a stack copy and the modules' CFI. */
#include "common/unwind/general.h"

#include "common/unwind/module.h"

#include <libunwind.h>

/* Exported for remote unwinders such as libunwind-ptrace and perf, but declared in no public header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
extern int search_unwind_table(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int,
                               void *);

struct general_engine {
    unw_addr_space_t address_space;
    unw_cursor_t cursor;
    const struct code_space *space;
    uint64_t space_changes;
    struct stack_copy *stack;
    const struct registers *registers;
    const struct code_range *range; /* whose CFI is being read */
    bool searching;
};

/* How the `unwind_info` of a search begins. libunwind takes the column as an index, and does not check it. */
struct call_frame_info {
    unw_word_t instructions[4], code_alignment, data_alignment, return_column;
};

static int find_procedure(unw_addr_space_t address_space, unw_word_t pc, unw_proc_info_t *procedure,
                          int need_unwind_info, void *context)
{
    struct general_engine *engine = context;
    const struct code_range *range = code_space_find(engine->space, pc);
    struct search_table table;
    /* Any error but UNW_ENOINFO, on which libunwind would start guessing. */
    if (!range || !range->module || !unwind_module_search_table(range->module, &table))
        return -UNW_EINVAL;
    unw_dyn_info_t info = {
        .start_ip = range->start,
        .end_ip = range->end,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = table.header_addr + range->bias,
                  .table_data = table.table_addr + range->bias,
                  .table_len = table.entries},
    };
    engine->range = range;
    engine->searching = true;
    int result = search_unwind_table(address_space, pc, &info, procedure, need_unwind_info, context);
    engine->searching = false;
    const struct call_frame_info *found = result == 0 && need_unwind_info ? procedure->unwind_info : NULL;
    if (found && found->return_column > this_machine.pc)
        return -UNW_EINVAL;
    return result == -UNW_ENOINFO ? -UNW_EINVAL : result;
}

static int access_memory(unw_addr_space_t address_space, unw_word_t address, unw_word_t *value, int write,
                         void *context)
{
    (void)address_space;
    struct general_engine *engine = context;
    if (write)
        return -UNW_EINVAL;
    if (!engine->searching && stack_copy_read(engine->stack, address, value))
        return 0;
    /* What is not on the stack is the CFI of the frame's module. */
    const struct code_range *range = engine->range;
    if (!range || !range->module)
        return -UNW_EINVAL;
    /* A search also follows pointers to personality routines, which do not matter here. */
    if (!unwind_module_read(range->module, address - range->bias, value) && !engine->searching)
        return -UNW_EINVAL;
    engine->stack->missed = 0;
    return 0;
}

static int access_register(unw_addr_space_t address_space, unw_regnum_t number, unw_word_t *value, int write,
                           void *context)
{
    (void)address_space;
    const struct general_engine *engine = context;
    if (write || number < 0 || number >= this_machine.register_count)
        return -UNW_EBADREG;
    *value = engine->registers->of[number];
    return 0;
}

static void put_procedure(unw_addr_space_t address_space, unw_proc_info_t *procedure, void *context)
{
    (void)address_space, (void)procedure, (void)context;
}

static int find_dynamic_list(unw_addr_space_t address_space, unw_word_t *list, void *context)
{
    (void)address_space, (void)list, (void)context;
    return -UNW_ENOINFO;
}

static int access_float(unw_addr_space_t address_space, unw_regnum_t number, unw_fpreg_t *value, int write,
                        void *context)
{
    (void)address_space, (void)number, (void)value, (void)write, (void)context;
    return -UNW_EBADREG;
}

struct general_engine *general_engine_new(void)
{
    unw_accessors_t accessors = {
        .find_proc_info = find_procedure,
        .put_unwind_info = put_procedure,
        .get_dyn_info_list_addr = find_dynamic_list,
        .access_mem = access_memory,
        .access_reg = access_register,
        .access_fpreg = access_float,
    };
    struct general_engine *engine = xcalloc(1, sizeof *engine);
    engine->address_space = unw_create_addr_space(&accessors, 0);
    if (!engine->address_space)
        alloc_failed();
    unw_set_caching_policy(engine->address_space, UNW_CACHE_GLOBAL);
    return engine;
}

void general_engine_free(struct general_engine *engine)
{
    if (engine)
        unw_destroy_addr_space(engine->address_space);
    free(engine);
}

bool general_engine_start(struct general_engine *engine, const struct code_space *space,
                          struct stack_copy *stack, const struct registers *registers)
{
    /* libunwind caches rows by run-time address. */
    if (space != engine->space || space->changes != engine->space_changes)
        unw_flush_cache(engine->address_space, 0, 0);
    engine->space = space;
    engine->space_changes = space->changes;
    engine->stack = stack;
    engine->registers = registers;
    engine->range = NULL;
    return unw_init_remote(&engine->cursor, engine->address_space, engine) == 0;
}

enum general_step general_engine_step(struct general_engine *engine)
{
    engine->range = code_space_find(engine->space, general_engine_register(engine, this_machine.pc));
    int result = unw_step(&engine->cursor);
    return result > 0 ? GENERAL_STEPPED : result == 0 ? GENERAL_ROOT : GENERAL_FAILED;
}

uint64_t general_engine_register(struct general_engine *engine, unsigned number)
{
    /* On aarch64, libunwind keeps a frame's pc under the name of the link register. */
    unw_regnum_t name = number == this_machine.pc ? UNW_REG_IP : (unw_regnum_t)number;
    unw_word_t value = 0;
    return unw_get_reg(&engine->cursor, name, &value) == 0 ? value : 0;
}
