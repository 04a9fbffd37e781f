/* Looks for the system calls in machine code, and takes the nearest target of a call as each one's function.
 */
#include "launcher/simulate/process_calls.h"

#include <string.h>

enum { MOVE_TO_EAX = 0xb8, CALL = 0xe8, JUMP = 0xe9, INSTRUCTION_BYTES = 5 };
/* How far the system call may be from its number, and that from the start of the function. */
enum { NUMBER_REACH_BYTES = 48, FUNCTION_REACH_BYTES = 1024, MOST_SITES = 64 };

static int32_t operand(const char *instruction)
{
    int32_t value;
    memcpy(&value, instruction + 1, sizeof value);
    return value;
}

static bool is_process_call(const char *code)
{
    enum { CLONE = 56, EXECVE = 59, EXECVEAT = 322 }; /* fork and vfork lie between the first two */
    int32_t number = (uint8_t)*code == MOVE_TO_EAX ? operand(code) : 0;
    return ((number >= CLONE && number <= EXECVE) || number == EXECVEAT) &&
           memmem(code, NUMBER_REACH_BYTES, "\x0f\x05", 2);
}

struct site {
    size_t offset, start; /* in the text; no such function starts at 0 */
};
typedef VEC(struct site) site_list;

static size_t target_of(struct elf_bytes text, size_t at)
{
    return at + INSTRUCTION_BYTES + (size_t)(int64_t)operand(text.data + at);
}

/* A jump to such a call is one too: callgrind sees no function start there, and execv ends so. */
static site_list find_sites(struct elf_bytes text)
{
    site_list sites = {0};
    for (size_t at = 0; at + NUMBER_REACH_BYTES < text.size && sites.count < MOST_SITES; at++)
        if (is_process_call(text.data + at))
            VEC_PUSH(&sites, {at});
    size_t direct = sites.count;
    for (size_t at = 0; at + INSTRUCTION_BYTES < text.size && sites.count < MOST_SITES; at++)
        for (size_t i = 0; i < direct && (uint8_t)text.data[at] == JUMP; i++)
            if (target_of(text, at) == sites.items[i].offset)
                VEC_PUSH(&sites, {at});
    return sites;
}

address_list unnamed_process_calls(const struct elf_view *executable)
{
    address_list starts = {0};
    if (executable->header.e_machine != EM_X86_64 || elf_view_section(executable, ".symtab", NULL).size ||
        elf_view_section(executable, ".interp", NULL).size)
        return starts;
    Elf64_Shdr section = {0};
    struct elf_bytes text = elf_view_section(executable, ".text", &section);
    site_list sites = find_sites(text);
    for (size_t at = 0; at + INSTRUCTION_BYTES < text.size; at++) {
        if ((uint8_t)text.data[at] != CALL)
            continue;
        size_t target = target_of(text, at);
        VEC_EACH (site, &sites)
            if (target <= site->offset && site->offset - target < FUNCTION_REACH_BYTES &&
                target > site->start)
                site->start = target;
    }
    VEC_EACH (site, &sites) {
        /* It may be the start of a function that is called only through a pointer. */
        VEC_PUSH(&starts, section.sh_addr + site->offset);
        if (site->start)
            VEC_PUSH(&starts, section.sh_addr + site->start);
    }
    VEC_FREE(&sites);
    return starts;
}
