// The kernels of `sidecore doctor --self-test`, which `make` builds ahead for boards with no compiler.

kernel void nothing(void) {}

// Neighbouring groups share cache lines, whichever cores they run on.
kernel void add(global uint *x, uint amount) { x[get_global_id(0)] += amount; }

kernel void count(global uint *total) { atomic_inc(total); }

kernel void reverse(global uint *x) {
    local uint staged[64];
    staged[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = staged[63 - get_local_id(0)];
}

kernel void calculate(global uint *x) {
    uint i = get_global_id(0);
    x[i] = as_uint(sqrt((float)(x[i] * x[i])) * 0.5f) + i / 7;
}

kernel void crash(uint address) { *(global volatile uint *)(size_t)address = 1; }
