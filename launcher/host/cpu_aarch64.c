/* The CPU's name on aarch64, which has only numbers for it. */
#include "launcher/host/conditions.h"

#include "common/base/file.h"

void cpu_name(char name[CPU_NAME_BYTES])
{
    char text[32];
    if (!file_read_short("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", text, sizeof text)) {
        snprintf(name, CPU_NAME_BYTES, "aarch64");
        return;
    }
    unsigned long id = strtoul(text, NULL, 16);
    snprintf(name, CPU_NAME_BYTES, "aarch64 implementer 0x%02lx part 0x%03lx r%lup%lu", id >> 24 & 0xff,
             id >> 4 & 0xfff, id >> 20 & 0xf, id & 0xf);
}
