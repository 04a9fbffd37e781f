/* The build puts this ahead of each file of the shim. A program can have a loader and no C library, as Go's
 * position-independent ones do, and the loader kills it for any symbol that is missing and not weak.
 * The shim uses these only where there is a C library; what one may lack is made weak where it is used. */
#pragma once

__asm__(".weak __errno_location, __sigsetjmp, clock_gettime, environ, getauxval, getpagesize\n"
        ".weak madvise, memmem, pthread_self, siglongjmp");
#ifndef SHIM_WITH_HEAP
__asm__(".weak malloc");
#endif
