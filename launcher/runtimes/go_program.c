/* Reads what is needed of a Go executable at once, in case it is deleted before the run ends. */
#include "launcher/runtimes/go_program.h"

#include "common/base/text.h"

#include <fcntl.h>
#include <unistd.h>

struct go_program *go_program_open(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    struct go_program *program = xcalloc(1, sizeof *program);
    struct elf_view elf = {0};
    bool is_go =
        fstat(fd, &program->status) == 0 && elf_view_map(&elf, fd) && go_file_read(&program->file, &elf);
    program->entry_link_address = elf.header.e_entry;
    program->is_go_tool = text_equal(path_base_name(path), "go");
    elf_view_unmap(&elf);
    close(fd);
    if (is_go)
        return program;
    free(program);
    return NULL;
}

void go_program_free(struct go_program *program)
{
    go_file_free(&program->file);
    free(program);
}
