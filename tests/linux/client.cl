kernel void add(global uint *x, uint amount) { x[get_global_id(0)] += amount; }

// Its groups are short, but there can be enough of them to last for hours.
kernel void scribble(global uint *x, uint words) { x[get_global_id(0) * 1021 % words] = 0xdeadbeef; }

kernel void hang(global volatile uint *x, uint value) { while (*x != value) {} }

kernel void crash(global uint *x, uint address) { *(global volatile uint *)(size_t)address = *x; }

kernel void chatter(global uint *x, uint lines) {
    for (uint i = 0; i < lines; i++) printf("%u %u\n", i, *x);
}
