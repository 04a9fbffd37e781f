/* The x86-64 scan, against Capstone. */
#include "analyzer/size/references/references.h"
#include "tests/unit/unit.h"

#include <capstone/capstone.h>
#include <string.h>

enum { ADDRESS = 0x1000 };

/* lea 0x10(%rip), %rax: it is found only if the instruction before it was measured right. */
static const uint8_t marker[] = {0x48, 0x8d, 0x05, 0x10, 0, 0, 0};

static void check_instruction(const cs_insn *instruction)
{
    uint8_t code[sizeof instruction->bytes + sizeof marker];
    memcpy(mempcpy(code, instruction->bytes, instruction->size), marker, sizeof marker);
    reference_list found = {0};
    x86_find_references(code, instruction->size + sizeof marker, ADDRESS, REFERENCES_RELATIVE, &found);
    size_t expected = 0;
    const cs_x86 *detail = &instruction->detail->x86;
    for (const cs_x86_op *operand = detail->operands; operand < detail->operands + detail->op_count;
         operand++) {
        if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP && !operand->mem.segment &&
            expected < found.count)
            assert_int_equal(found.items[expected++].to, ADDRESS + instruction->size + operand->mem.disp);
    }
    if (found.count != expected + 1 || found.items[expected].from != (uint64_t)ADDRESS + instruction->size)
        fail_msg("%s %s (%02x %02x %02x) was misread", instruction->mnemonic, instruction->op_str, code[0],
                 code[1], code[2]);
    VEC_FREE(&found);
}

/* Encodings that no compiler emits, and those whose length Capstone 4 gets wrong. */
static bool is_disputed(const cs_insn *instruction)
{
    bool short_operand = memchr(instruction->bytes, 0x66, instruction->size) != NULL;
    const char *name = instruction->mnemonic;
    return (short_operand &&
            (strchr(name, 'j') || strstr(name, "call") || strstr(name, "ret") || strstr(name, "extrq"))) ||
           strstr(name, "ud") == name || strstr(instruction->op_str, "-sae}");
}

static void random_instructions_have_the_length_and_target_that_capstone_gives(void **state)
{
    static const char *const openings[] = {
        "",         "\x48",         "\x41",         "\x66",         "\x0f",
        "\x66\x0f", "\xf3\x48\x0f", "\x66\x0f\x38", "\x66\x0f\x3a", "\x64\x48",
        "\xc5",     "\xc4\xe2",     "\xc4\xe3",     "\x62\xf1"};
    csh capstone;
    uint64_t seed = 1;
    size_t checked = 0;
    (void)state;
    assert_int_equal(cs_open(CS_ARCH_X86, CS_MODE_64, &capstone), CS_ERR_OK);
    cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    for (size_t i = 0; i < 200000; i++) {
        uint64_t words[2] = {next_random(&seed), next_random(&seed)};
        const char *opening = openings[i % COUNT_OF(openings)];
        memcpy(words, opening, strlen(opening)); /* NOLINT(bugprone-not-null-terminated-result) */
        cs_insn *instruction;
        if (cs_disasm(capstone, (const uint8_t *)words, 15, ADDRESS, 1, &instruction) == 0)
            continue;
        if (!is_disputed(instruction)) {
            check_instruction(instruction);
            checked++;
        }
        cs_free(instruction, 1);
    }
    assert_true(checked > 50000);
    cs_close(&capstone);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_instructions_have_the_length_and_target_that_capstone_gives)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
