/* Prints a command's --help from its option table. */
#include "common/base/options.h"
#include "common/base/text.h"

enum { HELP_COLUMN = 30, LINE_WIDTH = 100 };

/* Prints `text` from the current `column`, breaking lines at spaces and indenting them to `indent`. */
static void print_wrapped(FILE *out, const char *text, int column, int indent)
{
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > LINE_WIDTH)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        column += fprintf(out, "%s%.*s", column > indent ? " " : "", length, text);
        text += length;
        if (*text == '\n')
            column = fprintf(out, "\n%*s", indent, "") - 1;
        text += *text != '\0';
    }
    fputc('\n', out);
}

static void print_option(FILE *out, const struct option_spec *o, bool with_letter)
{
    int column =
        with_letter ? fprintf(out, "  -%c%s", o->letter, o->name ? ", " : "") : fprintf(out, "      ");
    if (o->name)
        column += fprintf(out, "--%s", o->name);
    if (o->kind != OPTION_FLAG)
        column += fprintf(out, o->kind == OPTION_OPTIONAL ? "[=%s]" : " %s", o->value_name);
    if (column > HELP_COLUMN - 2) {
        fputc('\n', out);
        column = 0;
    }
    fprintf(out, "%*s", HELP_COLUMN - column, "");
    print_wrapped(out, o->help, HELP_COLUMN, HELP_COLUMN);
}

static bool has_option(const struct option_spec *o, char letter, const char *name)
{
    for (; o && (o->letter || o->name); o++)
        if ((letter && o->letter == letter) || (name && o->name && text_equal(o->name, name)))
            return true;
    return false;
}

void options_print_help(const struct command_spec *command, FILE *out)
{
    /* Shell completion and the man pages read the operands from the first line. */
    fprintf(out, "Usage: %s [OPTIONS]%s%s\n", command->name, *command->operands ? " " : "",
            command->operands);
    fputs("\nExamples:\n", out);
    for (const char *line = command->examples; *line;) {
        int length = (int)strcspn(line, "\n");
        fprintf(out, "  %.*s\n", length, line);
        line += length + (line[length] != '\0');
    }
    fputc('\n', out);
    print_wrapped(out, command->about, 0, 0);
    fputs("\nOptions:\n", out);
    for (const struct option_spec *o = command->options; o && (o->letter || o->name); o++)
        if (o->help)
            print_option(out, o, o->letter);
    for (const struct option_spec *o = command->shared_options; o && (o->letter || o->name); o++)
        if (o->help && !has_option(command->options, 0, o->name))
            print_option(out, o, o->letter && !has_option(command->options, o->letter, NULL));
    print_option(out, &(struct option_spec){'h', "help", .help = "Show this help"}, true);
}
