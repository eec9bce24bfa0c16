/* For C that kernels call. Only `strtol` and its like set `errno`, which all cores share. */

#ifndef __SIDECORE_ERRNO_H
#define __SIDECORE_ERRNO_H

#define EDOM 33
#define ERANGE 34
#define EILSEQ 88

extern int errno;

#endif
