// Each kernel runs 64 items in groups of 16. `out` and `in` have 64 elements, `in` counting from 0,
// `table` has 4 and `shared` 16. A comment that starts with `!` is the report for its line.

#define KERNEL(name) \
    kernel void name(global uint *out, global const uint *in, constant uint *table, local uint *shared)
#define I get_global_id(0)
#define L get_local_id(0)

KERNEL(above) {
    out[I + 1] = 1; //! work-item (63, 0, 0): writes 4 bytes at offset 256 of global argument 0 `out`, which has 256 bytes
}

KERNEL(below) {
    uint before = in[(int)I - 2]; //! work-item (0, 0, 0): reads 4 bytes at offset -8 of global argument 1 `in`, which has 256 bytes (2 times in this launch)
    out[I] = before;
}

KERNEL(straddling) {
    ((global ushort *)((global char *)out + 2))[2 * I] = 1;
    out[I] = vload4(0, in + I).w; //! work-item (61, 0, 0): reads 16 bytes at offset 244 of global argument 1 `in`, which has 256 bytes (3 times in this launch)
}

KERNEL(vectors) {
    if (I == 21) vstore3((uint3)1, I, out); //! work-item (21, 0, 0): writes 4 bytes at offset 256 of global argument 0 `out`, which has 256 bytes (2 times in this launch)
    if (I == 32) vstore_half4((float4)0.5f, I, (global half *)out); //! work-item (32, 0, 0): writes 8 bytes at offset 256 of global argument 0 `out`, which has 256 bytes
}

constant uint primes[3] = {2, 3, 5};

KERNEL(constants) {
    out[I] = table[I / 15]; //! work-item (60, 0, 0): reads 4 bytes at offset 16 of constant argument 2 `table`, which has 16 bytes (4 times in this launch)
    out[I] += primes[I / 21]; //! work-item (63, 0, 0): reads 4 bytes at offset 12 of constant variable `primes`, which has 12 bytes
}

KERNEL(locals) {
    local uint tile[16], neighbour[16];
    tile[L + 1] = neighbour[L] = 1; //! work-item (15, 0, 0): writes 4 bytes at offset 64 of local variable `tile`, which has 64 bytes (4 times in this launch)
    shared[2 * L] = 2; //! work-item (8, 0, 0): writes 4 bytes at offset 64 of local argument 3 `shared`, which has 64 bytes (32 times in this launch)
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = tile[L] + neighbour[L];
}

KERNEL(privates) {
    uint counts[8] = {0};
    counts[in[I] / 7] = 1; //! work-item (56, 0, 0): writes 4 bytes at offset 32 of private variable `counts`, which has 32 bytes (8 times in this launch)
    out[I] = counts[1];
}

KERNEL(atomics) {
    atomic_inc(out + I + 1); //! work-item (63, 0, 0): updates 4 bytes at offset 256 of global argument 0 `out`, which has 256 bytes
    atomic_cmpxchg(out + I - 1, 0x5eed, 0); //! work-item (0, 0, 0): updates 4 bytes at offset -4 of global argument 0 `out`, which has 256 bytes
}

KERNEL(copies) {
    event_t copy = async_work_group_copy(shared, in, 17, 0); //! work-item (0, 0, 0): writes 68 bytes at offset 0 of local argument 3 `shared`, which has 64 bytes (4 times in this launch)
    wait_group_events(1, &copy);
    copy = async_work_group_strided_copy(out, shared, 9, 8, 0); //! work-item (0, 0, 0): writes 4 bytes at offset 256 of global argument 0 `out`, which has 256 bytes (4 times in this launch)
    wait_group_events(1, &copy);
}

KERNEL(long_copy) {
    local uint room[1024];
    event_t copy = async_work_group_copy(room, in, 1024, 0); //! work-item (0, 0, 0): reads 4096 bytes at offset 0 of global argument 1 `in`, which has 256 bytes (4 times in this launch)
    wait_group_events(1, &copy);
    copy = async_work_group_copy(out, room, 1000, 0); //! work-item (0, 0, 0): writes 4000 bytes at offset 0 of global argument 0 `out`, which has 256 bytes (4 times in this launch)
    wait_group_events(1, &copy);
}

typedef struct { uint parts[5]; } Record;

void put(global Record *to, Record record);

KERNEL(structures) {
    if (I < 13) put((global Record *)out + I, *(global const Record *)in);
}

__attribute__((noinline)) void put(global Record *to, Record record) {
    *to = record; //! work-item (12, 0, 0): writes 20 bytes at offset 240 of global argument 0 `out`, which has 256 bytes
}

KERNEL(chosen) {
    global const uint *from = I % 2 ? in : out;
    uint sum = 0;
    for (uint step = 0; step < 3; step++, from += I / 63 * 32)
        sum += *from; //! work-item (63, 0, 0): reads 4 bytes at offset 256 of global argument 1 `in`, which has 256 bytes
    shared[L] = sum;
}

KERNEL(lost) {
    if (I == 9) *(global uint *)(in[I] * 4) = 1; //! work-item (9, 0, 0): writes 4 bytes at address 0x24, outside every argument and variable
}

KERNEL(early_return) {
    if (I >= 60) return;
    barrier(CLK_LOCAL_MEM_FENCE); //! work-item (48, 0, 0): waits at a barrier that only 12 of its group's 16 items reach
    out[I] = 1;
}

KERNEL(two_ways) {
    if (L < 5)
        barrier(CLK_LOCAL_MEM_FENCE); //! work-item (0, 0, 0): waits at a barrier that only 5 of its group's 16 items reach (4 times in this launch)
    else
        barrier(CLK_LOCAL_MEM_FENCE); //! work-item (5, 0, 0): waits at a barrier that only 11 of its group's 16 items reach (4 times in this launch)
}

KERNEL(uneven_loop) {
    for (uint i = L; i < 40; i += 16)
        barrier(CLK_LOCAL_MEM_FENCE); //! work-item (0, 0, 0): waits at a barrier that only 8 of its group's 16 items reach (4 times in this launch)
}
