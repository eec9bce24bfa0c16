// What the bitcode in TI's binaries expects of TI's firmware.

__attribute__((const)) uint __sidecore_context(void);

// The word at an offset in `kernel_config_l2`.
uint __ti_configuration(uint offset)
{
    uint word = offset / 4, dimension = (word + 2) % 3;
    switch (word) {
    case 0: return get_work_dim();
    case 1 ... 3: return get_global_size(dimension);
    case 4 ... 6: return get_local_size(dimension);
    case 7 ... 9: return get_global_offset(dimension);
    // The whole group runs as its first item.
    case 10 ... 12: return get_global_id(dimension);
    case 13: return (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
    // Each core has its own context, so the next word, the distance between two cores', is 0.
    case 14: return __sidecore_context();
    default: return 0;
    }
}

#define UNMANGLED(fence) \
    void ti_##fence(cl_mem_fence_flags flags) __asm__(#fence); \
    void ti_##fence(cl_mem_fence_flags flags) { fence(flags); }

UNMANGLED(mem_fence)
UNMANGLED(read_mem_fence)
UNMANGLED(write_mem_fence)
