/* What TI's C compiler has built in. It is read before any C that kernels call. */

#ifndef __SIDECORE_CL6X_H
#define __SIDECORE_CL6X_H

#define __TI_COMPILER_VERSION__ 8003002

#include "c6x.h"

/* All data is reached by its full address. */
#define far
#define near
#define __far
#define __near

/* `#pragma NAME(...)` calls `__pragma_NAME`. */
#define __PRAGMA(text) _Pragma(#text)
#define __VARIABLE_HAS(name, attribute) extern char __attributes_of_##name __attribute__((attribute));
#define __FUNCTION_HAS(name, attribute) void __attributes_of_##name(void) __attribute__((attribute));

#define __pragma_UNROLL(turns) __PRAGMA(clang loop unroll_count(turns))
#define __pragma_DATA_ALIGN(name, bytes) __VARIABLE_HAS(name, __aligned__(bytes))
#define __pragma_DATA_SECTION(name, section) __VARIABLE_HAS(name, __section__(section))
#define __pragma_FUNC_ALWAYS_INLINE(name) __FUNCTION_HAS(name, __always_inline__)
#define __pragma_FUNC_CANNOT_INLINE(name) __FUNCTION_HAS(name, __noinline__)
#define __pragma_WEAK(name) __PRAGMA(weak name)
#define __pragma_DATA_MEM_BANK(name, bank) __pragma_DATA_ALIGN(name, 8)

/* These have no effect. */
#define __pragma_MUST_ITERATE
#define __pragma_PROB_ITERATE
#define __pragma_CODE_ALIGN
#define __pragma_CODE_SECTION
#define __pragma_SET_CODE_SECTION
#define __pragma_CLINK
#define __pragma_RETAIN
#define __pragma_FUNC_EXT_CALLED
#define __pragma_FUNC_INTERRUPT_THRESHOLD
#define __pragma_FUNC_IS_PURE
#define __pragma_FUNC_IS_SYSTEM
#define __pragma_FUNC_NEVER_RETURNS
#define __pragma_FUNC_NO_GLOBAL_ASG
#define __pragma_FUNC_NO_IND_ASG
#define __pragma_FUNCTION_OPTIONS
#define __pragma_FORCEINLINE
#define __pragma_FORCEINLINE_RECURSIVE
#define __pragma_NOINLINE
#define __pragma_NO_HOOKS
#define __pragma_CHECK_MISRA
#define __pragma_RESET_MISRA
#define __pragma_diag_default
#define __pragma_diag_error
#define __pragma_diag_pop
#define __pragma_diag_push
#define __pragma_diag_remark
#define __pragma_diag_suppress
#define __pragma_diag_warning

#endif
