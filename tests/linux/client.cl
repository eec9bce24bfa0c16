kernel void add(global uint *x, uint amount) { x[get_global_id(0)] += amount; }

// Its groups are short, but there can be enough of them to last for hours.
kernel void scribble(global uint *x, uint words) { x[get_global_id(0) * 1021 % words] = 0xdeadbeef; }

kernel void hang(global volatile uint *x, uint value) { while (*x != value) {} }

// A core survives a wild store, but not the loss of the firmware's stack at the start of L2.
kernel void crash(global uint *x, uint address) {
    for (uint i = 0; i < 3072; i++) ((local volatile uint *)(size_t)address)[i] = 0;
}

kernel void chatter(global uint *x, uint lines) {
    for (uint i = 0; i < lines; i++) printf("%u %u\n", i, *x);
}
