/* One rule serves most tools: the subject is the first source file, or else the output, or else the first
 * file. The table adds what that rule cannot know. */
#include "analyzer/jobs/command.h"

#include "analyzer/jobs/temporary.h"
#include "common/base/text.h"

#include <ctype.h>

static const struct tool {
    const char *names;
    enum tool_kind kind;
    const char *subject_options; /* their value is the subject, or an interpreter's script */
    const char *line_options;    /* their value is code */
} tools[] = {
    {"cc c++ gcc g++ gfortran gccgo gdc collect2 ccache sccache distcc", TOOL_DRIVER},
    {"clang clang++ flang nvcc ld lld mold ocamlopt ocamlc ghc javac swiftc", TOOL_COMPILER},
    {"rustc", TOOL_COMPILER, "--crate-name"},
    {"compile asm", TOOL_COMPILER, "-p"},
    {"link", TOOL_COMPILER},
    {"sh bash dash ash ksh zsh", TOOL_SHELL, NULL, "-c -ec -ce -lc -xc -euc -exc"},
    {"python pypy", TOOL_INTERPRETER, "-m", "-c"},
    {"perl ruby node lua luajit php", TOOL_INTERPRETER, NULL, "-e -E -ne -pe"},
    {"java", TOOL_INTERPRETER, "-jar"},
    {"go cargo git npm dotnet", TOOL_INTERPRETER},
    {"make gmake ninja samu", TOOL_BUILDER},
    {"", TOOL_OTHER},
};

static const char source_extensions[] =
    ".c .cc .cpp .cxx .c++ .C .m .mm .i .ii .s .S .asm .cu .f .F .f90 .F90 "
    ".d .rs .go .java .kt .scala .ml .mli .hs .swift .zig .adb .cs .ts .y .l .proto";
/* The word after one of these is no operand. */
static const char options_with_value[] =
    "-MF -MT -MQ -MD -MMD -I -L -T -isystem -include -dumpbase -dumpbase-ext -dumpdir -main-file-name "
    "-dependency-file -plugin -cp -classpath -sourcepath --class-path -j";

static bool has_word(const char *list, const char *word)
{
    return list && !strchr(word, ' ') && words_hold(list, word, strlen(word));
}

/* "x86_64-linux-gnu-gcc-14", "ld.bfd" and "python3.13" are gcc, ld and python. */
static const struct tool *tool_named(const char *name)
{
    for (const char *dash; (dash = strchr(name, '-')) && dash[1] && !isdigit((unsigned char)dash[1]);)
        name = dash + 1;
    size_t length = strcspn(name, "-. ");
    if (text_starts_with(name + length, ".sh") || text_starts_with(name + length, ".py"))
        length = 0;
    const struct tool *tool = tools;
    size_t bare = length;
    while (bare && isdigit((unsigned char)name[bare - 1]))
        bare--;
    /* A version is a number that may have dots; cc1 is no version of cc. */
    while (*tool->names && !words_hold(tool->names, name, tool->kind == TOOL_INTERPRETER ? bare : length))
        tool++;
    return tool;
}

static bool is_source(const char *word)
{
    const char *dot = strrchr(word, '.');
    return dot && has_word(source_extensions, dot);
}

bool command_has_extension(const char *path)
{
    const char *dot = strrchr(path_base_name(path), '.');
    return dot && isalpha((unsigned char)dot[1]);
}

/* Not "0.5", "CC=gcc" or a program for sed. */
static bool looks_like_file(const char *word)
{
    const char *dot = strrchr(word, '.');
    return !strpbrk(word, "=$^*{\\\n") &&
           (*word == '/' || text_starts_with(word, "./") || (dot && isalpha((unsigned char)dot[1])));
}

/* Returns whether the option takes `value`. */
static bool read_option(struct command *command, const struct tool *tool, const char *option,
                        const char *value, const char **named)
{
    bool interprets = tool->kind == TOOL_SHELL || tool->kind == TOOL_INTERPRETER;
    bool wants_script = interprets && !command->script && !command->line;
    if (wants_script && has_word(tool->line_options, option))
        command->line = value;
    else if (wants_script == interprets && has_word(tool->subject_options, option))
        *(interprets ? &command->script : named) = value;
    else if (tool->kind == TOOL_BUILDER && text_equal(option, "-C"))
        command->folder = value;
    else if (text_equal(option, "-o") || text_equal(option, "--output"))
        command->output = wants_script || temporary_is_nameless(value) ? NULL : value;
    else
        /* To a driver, unlike to its passes, -MD is an option by itself. */
        return *value != '-' && has_word(options_with_value, option) &&
               (!text_ends_with(option, "MD") || text_ends_with(value, ".d"));
    return true;
}

struct command command_of(const struct process *process)
{
    const string_list *argv = &process->argv;
    const char *typed = argv->count ? path_base_name(argv->items[0]) : "";
    struct command command = {.tool = *typed ? typed : process->name};
    const struct tool *tool = tool_named(command.tool);
    tool = tool->kind == TOOL_OTHER ? tool_named(process->name) : tool;
    command.kind = tool->kind;
    const char *named = NULL, *source = NULL, *file = NULL;
    for (size_t i = 1; i < argv->count && !command.line; i++) {
        const char *word = argv->items[i];
        if (*word == '-' || !*word) {
            i += i + 1 < argv->count && read_option(&command, tool, word, argv->items[i + 1], &named);
        } else if ((tool->kind == TOOL_SHELL || tool->kind == TOOL_INTERPRETER) && !command.script) {
            command.script = word;
        } else if (!looks_like_file(word) || tool->kind == TOOL_BUILDER) {
            if (!command.words[1] && !(tool->kind == TOOL_BUILDER && strchr(word, '=')))
                command.words[command.words[0] != NULL] = word;
        } else if (is_source(word) && !temporary_is_nameless(word)) {
            source = command.sources++ ? source : word;
        } else if ((!file || (!command_has_extension(file) && command_has_extension(word))) &&
                   !temporary_is_nameless(word)) {
            file = word;
        }
    }
    command.subject = named ? named : source ? source : command.output ? command.output : file;
    return command;
}

bool command_wraps(const struct process *process, enum tool_kind kind, const struct process *child)
{
    const string_list *outer = &process->argv, *inner = &child->argv;
    if (kind == TOOL_SHELL ||
        (process->parent && outer->count && outer->items == process->parent->argv.items))
        return true;
    if (!inner->count || inner->count >= outer->count)
        return false;
    /* The child's first word may have been looked up in PATH. */
    char *const *tail = outer->items + outer->count - inner->count;
    for (size_t i = 0; i < inner->count; i++)
        if (!text_equal(path_base_name(tail[i]), path_base_name(inner->items[i])))
            return false;
    return true;
}
