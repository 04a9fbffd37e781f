/* Finds the control characters of ASCII and of Latin-1 in UTF-8. */
#include "common/base/controls.h"

void controls_blank(char *text, bool keep_newlines)
{
    for (unsigned char *c = (unsigned char *)text; *c; c++) {
        if ((*c < ' ' && !(keep_newlines && *c == '\n')) || *c == 0x7f)
            *c = '?';
        else if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0) /* U+009B opens an escape sequence too */
            c[0] = c[1] = '?';
    }
}
