/* Opens Go executables, and puts off reading their DWARF. */
#include "launcher/runtimes/go_program.h"

#include <fcntl.h>
#include <unistd.h>

struct go_program *go_program_open(const char *path)
{
    struct go_program *program = xcalloc(1, sizeof *program);
    program->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fstat(program->fd, &program->status) == 0 && elf_view_map(&program->elf, program->fd) &&
        go_file_read(&program->file, &program->elf))
        return program;
    go_program_free(program);
    return NULL;
}

void go_program_free(struct go_program *program)
{
    go_file_free(&program->file);
    elf_view_unmap(&program->elf);
    if (program->fd >= 0)
        close(program->fd);
    free(program);
}

static bool is_unchanged(const struct go_program *program)
{
    struct stat now;
    return fstat(program->fd, &now) == 0 && now.st_size == program->status.st_size &&
           now.st_mtim.tv_sec == program->status.st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == program->status.st_mtim.tv_nsec;
}

const char *go_program_need_layout(struct go_program *program)
{
    if (!program->layout_sought)
        program->no_layout = is_unchanged(program)
                                 ? go_layout_read(&program->layout, &program->file, &program->elf)
                                 : "the executable was overwritten during the run";
    program->layout_sought = true;
    return program->no_layout;
}
