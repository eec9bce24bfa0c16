// Kernels that only look wrong. They get the same arguments as those in mistakes.cl.

#define KERNEL(name) \
    kernel void name(global uint *out, global const uint *in, constant uint *table, local uint *shared)
#define I get_global_id(0)
#define L get_local_id(0)

KERNEL(guarded) {
    out[I] = (I > 0 ? in[I - 1] : 0) + (I < 63 && in[I + 1] ? table[3] : 0);
}

KERNEL(counting_from_one) {
    global const uint *before = in - 1, *end = in + 64;
    out[I] = before[I + 1] + end[-1 - (int)I];
}

KERNEL(last_bytes) {
    if (I < 21) vstore3(vload3(I, in + 1), I, out + 1);
    if (I == 63) out[0] = ((global const uchar *)in)[255] + (uint)vload_half(127, (global const half *)in);
}

KERNEL(nothing_copied) {
    event_t copy = async_work_group_copy(shared + 16, in + 64, table[0], 0);
    wait_group_events(1, &copy);
}

KERNEL(kept_in_memory) {
    local uint tile[16];
    global const uint *rows[] = {in + 64, out + 64};
    local uint *tiles[] = {tile, shared};
    tiles[I % 2][L] = rows[table[I % 2]][-1];
    out[I] = *(global const uint *)(((size_t)(in + I) + 3) & ~3);
}

KERNEL(address_in_a_buffer) {
    // It may be that of another launch's buffer, as here it is that of the sub-buffer's parent.
    out[I] = (uint)(out + 64);
    shared[L] = *(global volatile uint *)out[I];
}

constant char *constant words[] = {"no", "yes"};

KERNEL(tables) {
    float whole, x = in[I] * 1e20f;
    out[I] = words[I % 2][2] + as_uint(sin(x) + lgamma(x) + pow(x, 0.3f) + modf(x, &whole) + whole);
}

KERNEL(swapping) {
    local uint tile[16];
    local uint *from = tile, *to = shared;
    from[L] = in[I];
    for (uint step = 1; step < table[3] * 5; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        to[L] = from[L] + (L >= step ? from[L - step] : 0);
        local uint *spare = from;
        from = to;
        to = spare;
    }
    out[I] = from[L];
}

KERNEL(whole_groups_differ) {
    if (in[I] >= 48) return;
    for (uint i = 0; i <= in[I] / 16; i++) barrier(CLK_LOCAL_MEM_FENCE);
    if (in[I] < 16) barrier(CLK_LOCAL_MEM_FENCE);
    else guarded(out, in, table, shared);
}
