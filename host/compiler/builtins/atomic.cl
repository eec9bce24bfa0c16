// 32-bit atomics: those of OpenCL C 1.1, their older `atom_` names, and those of 3.0.

#include "generic.h"

// Local memory belongs to one core, whose items take turns, so it needs no atomic instruction.
// The accesses are volatile, which keeps items from being vectorised together.
#define UPDATE(T, name, for_global, result) \
    BUILTIN T atomic_##name(volatile global T *p, T value) \
    { \
        return for_global(p, value, __ATOMIC_RELAXED); \
    } \
    BUILTIN T atomic_##name(volatile local T *p, T value) \
    { \
        T old = *p; \
        *p = result; \
        return old; \
    }

#define PRIMITIVES(T) \
    UPDATE(T, add, __atomic_fetch_add, (uint)old + value) \
    UPDATE(T, sub, __atomic_fetch_sub, (uint)old - value) \
    UPDATE(T, and, __atomic_fetch_and, old & value) \
    UPDATE(T, or, __atomic_fetch_or, old | value) \
    UPDATE(T, xor, __atomic_fetch_xor, old ^ value) \
    UPDATE(T, min, __atomic_fetch_min, value < old ? value : old) \
    UPDATE(T, max, __atomic_fetch_max, value > old ? value : old) \
    UPDATE(T, xchg, __atomic_exchange_n, value) \
    BUILTIN T atomic_cmpxchg(volatile global T *p, T expected, T value) \
    { \
        return __sync_val_compare_and_swap(p, expected, value); \
    } \
    BUILTIN T atomic_cmpxchg(volatile local T *p, T expected, T value) \
    { \
        T old = *p; \
        if (old == expected) *p = value; \
        return old; \
    }

PRIMITIVES(int)
PRIMITIVES(uint)

#define OLD_NAME(T, SPACE, name) \
    BUILTIN T atom_##name(volatile SPACE T *p, T value) { return atomic_##name(p, value); }

#define STEP(T, SPACE, name, update) \
    BUILTIN T atomic_##name(volatile SPACE T *p) { return atomic_##update(p, (T)1); } \
    BUILTIN T atom_##name(volatile SPACE T *p) { return atomic_##name(p); }

// Devices offer only the relaxed order, so `order` and `scope` ask for nothing more.
#define FETCH(T, SPACE, name) \
    OLD_NAME(T, SPACE, name) \
    BUILTIN T atomic_fetch_##name##_explicit( \
        volatile SPACE atomic_##T *p, T value, memory_order order, memory_scope scope) \
    { \
        return atomic_##name((volatile SPACE T *)p, value); \
    }

// `atomic_uint` is `atomic_uintptr_t` too, so clang picks these for a signed operand.
#define FETCH_OFFSET(SPACE, name) \
    BUILTIN uint atomic_fetch_##name##_explicit( \
        volatile SPACE atomic_uint *p, ptrdiff_t value, memory_order order, memory_scope scope) \
    { \
        return atomic_##name((volatile SPACE uint *)p, (uint)value); \
    }

#define INTEGER(T, SPACE) \
    FETCH(T, SPACE, add) FETCH(T, SPACE, sub) FETCH(T, SPACE, min) FETCH(T, SPACE, max) \
    FETCH(T, SPACE, and) FETCH(T, SPACE, or) FETCH(T, SPACE, xor) \
    STEP(T, SPACE, inc, add) STEP(T, SPACE, dec, sub) \
    OLD_NAME(T, SPACE, xchg) \
    BUILTIN T atom_cmpxchg(volatile SPACE T *p, T expected, T value) \
    { \
        return atomic_cmpxchg(p, expected, value); \
    }

#define COMPARE_EXCHANGE(EXPECTED, T, SPACE, strength) \
    BUILTIN bool atomic_compare_exchange_##strength##_explicit( \
        volatile SPACE atomic_##T *p, EXPECTED T *expected, T value, \
        memory_order success, memory_order failure, memory_scope scope) \
    { \
        uint wanted = as_uint(*expected); \
        uint found = atomic_cmpxchg((volatile SPACE uint *)p, wanted, as_uint(value)); \
        if (found != wanted) *expected = as_##T(found); \
        return found == wanted; \
    }

// An aligned word is read and written whole on every device.
#define ANY_TYPE(T, SPACE) \
    BUILTIN void atomic_init(volatile SPACE atomic_##T *p, T value) \
    { \
        *(volatile SPACE T *)p = value; \
    } \
    BUILTIN void atomic_store_explicit( \
        volatile SPACE atomic_##T *p, T value, memory_order order, memory_scope scope) \
    { \
        atomic_init(p, value); \
    } \
    BUILTIN T atomic_load_explicit( \
        volatile SPACE atomic_##T *p, memory_order order, memory_scope scope) \
    { \
        return *(volatile SPACE T *)p; \
    } \
    BUILTIN T atomic_exchange_explicit( \
        volatile SPACE atomic_##T *p, T value, memory_order order, memory_scope scope) \
    { \
        return atomic_xchg((volatile SPACE T *)p, value); \
    } \
    EACH_WRITABLE_SPACE(COMPARE_EXCHANGE, T, SPACE, strong) \
    EACH_WRITABLE_SPACE(COMPARE_EXCHANGE, T, SPACE, weak)

#define ALL(SPACE) \
    BUILTIN float atomic_xchg(volatile SPACE float *p, float value) \
    { \
        return as_float(atomic_xchg((volatile SPACE uint *)p, as_uint(value))); \
    } \
    INTEGER(int, SPACE) INTEGER(uint, SPACE) FETCH_OFFSET(SPACE, add) FETCH_OFFSET(SPACE, sub) \
    ANY_TYPE(int, SPACE) ANY_TYPE(uint, SPACE) ANY_TYPE(float, SPACE) \
    BUILTIN bool atomic_flag_test_and_set_explicit( \
        volatile SPACE atomic_flag *p, memory_order order, memory_scope scope) \
    { \
        return atomic_exchange_explicit(p, 1, order, scope); \
    } \
    BUILTIN void atomic_flag_clear_explicit( \
        volatile SPACE atomic_flag *p, memory_order order, memory_scope scope) \
    { \
        atomic_store_explicit(p, 0, order, scope); \
    }

ALL(global)
ALL(local)
