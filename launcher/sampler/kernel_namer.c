/* A BPF program of one call, to the kernel's own printf with "%pS". It is attached to nothing: it runs only
 * when this process asks, and goes with its descriptor. */
#include "launcher/sampler/kernel_namer.h"

#include "common/base/alloc.h"

#include <linux/bpf.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's numbers, which older headers lack. */
enum { PROGRAM_TYPE_SYSCALL = 31, HELPER_SNPRINTF = 165, PROGRAM_SLEEPABLE = 1 << 4 };

/* The one value of a map that the program reads and writes. */
struct question {
    uint64_t address;
    char answer[512]; /* "NAME+0xOFFSET/0xSIZE [MODULE]", or the bare address */
};

struct kernel_namer {
    int format_fd, question_fd, program_fd;
    struct question question;
};

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
    return (int)syscall(SYS_bpf, command, attr, sizeof *attr);
}

/* The kernel refuses an attribute with any stray byte, and a union's initializer need not zero them all. */
static union bpf_attr *cleared(union bpf_attr *attr)
{
    return memset(attr, 0, sizeof *attr);
}

static int create_map(uint32_t value_bytes, uint32_t flags)
{
    union bpf_attr attr;
    cleared(&attr)->map_type = BPF_MAP_TYPE_ARRAY;
    attr.key_size = sizeof(uint32_t);
    attr.value_size = value_bytes;
    attr.max_entries = 1;
    attr.map_flags = flags;
    return bpf(BPF_MAP_CREATE, &attr);
}

/* `value` is NULL for a command that is about the whole map. */
static bool use_map(enum bpf_cmd command, int fd, void *value)
{
    static const uint32_t key = 0;
    union bpf_attr attr;
    cleared(&attr)->map_fd = (uint32_t)fd;
    attr.key = value ? (uintptr_t)&key : 0;
    attr.value = (uintptr_t)value;
    return bpf(command, &attr) == 0;
}

#define LOAD_ADDRESS(target, map_fd, offset)                                                                 \
    {BPF_LD | BPF_DW | BPF_IMM, (target), BPF_PSEUDO_MAP_VALUE, 0, (map_fd)},                                \
    {                                                                                                        \
        .imm = (offset)                                                                                      \
    }
#define LOAD_NUMBER(target, number)                                                                          \
    {                                                                                                        \
        BPF_ALU64 | BPF_MOV | BPF_K, (target), .imm = (number)                                               \
    }

static int load_program(const struct kernel_namer *namer)
{
    /* NOLINTBEGIN(misc-redundant-expression): some parts of an opcode are 0 */
    const struct bpf_insn code[] = {
        LOAD_ADDRESS(BPF_REG_1, namer->question_fd, offsetof(struct question, answer)),
        LOAD_NUMBER(BPF_REG_2, sizeof namer->question.answer),
        LOAD_ADDRESS(BPF_REG_3, namer->format_fd, 0),
        LOAD_ADDRESS(BPF_REG_4, namer->question_fd, offsetof(struct question, address)),
        LOAD_NUMBER(BPF_REG_5, sizeof namer->question.address),
        {BPF_JMP | BPF_CALL, .imm = HELPER_SNPRINTF},
        {BPF_JMP | BPF_EXIT},
    };
    /* NOLINTEND(misc-redundant-expression) */
    union bpf_attr attr;
    cleared(&attr)->prog_type = PROGRAM_TYPE_SYSCALL;
    attr.prog_flags = PROGRAM_SLEEPABLE;
    attr.insns = (uintptr_t)code;
    attr.insn_cnt = COUNT_OF(code);
    attr.license = (uintptr_t) "Dual MIT/GPL";
    return bpf(BPF_PROG_LOAD, &attr);
}

struct kernel_namer *kernel_namer_open(void)
{
    char format[8] = "%pS";
    struct kernel_namer *namer = xcalloc(1, sizeof *namer);
    namer->format_fd = create_map(sizeof format, BPF_F_RDONLY_PROG);
    namer->question_fd = create_map(sizeof namer->question, 0);
    /* A format must be in a map that nobody can change. */
    bool ready = use_map(BPF_MAP_UPDATE_ELEM, namer->format_fd, format) &&
                 use_map(BPF_MAP_FREEZE, namer->format_fd, NULL);
    if ((namer->program_fd = ready ? load_program(namer) : -1) >= 0)
        return namer;
    kernel_namer_close(namer);
    return NULL;
}

void kernel_namer_close(struct kernel_namer *namer)
{
    if (!namer)
        return;
    const int fds[] = {namer->program_fd, namer->question_fd, namer->format_fd};
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    free(namer);
}

bool kernel_namer_find(struct kernel_namer *namer, uint64_t address, struct kernel_function *function)
{
    struct question *question = &namer->question;
    *question = (struct question){address};
    union bpf_attr run;
    cleared(&run)->test.prog_fd = (uint32_t)namer->program_fd;
    if (!use_map(BPF_MAP_UPDATE_ELEM, namer->question_fd, question) || bpf(BPF_PROG_TEST_RUN, &run) != 0 ||
        !use_map(BPF_MAP_LOOKUP_ELEM, namer->question_fd, question))
        return false;
    char *plus = strchr(question->answer, '+');
    if (!plus)
        return false;
    *plus = '\0';
    char *slash;
    uint64_t offset = strtoull(plus + 1, &slash, 16);
    *function = (struct kernel_function){address - offset, strtoull(slash + 1, NULL, 16), question->answer};
    return *slash == '/';
}
