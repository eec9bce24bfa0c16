// ASM-LABEL: field:
// ASM: extu {{.*}}a4,21,26,a4
unsigned field(unsigned word) { return word >> 5 & 63; }

// ASM-LABEL: indexed:
// ASM: ldw {{.*}}[{{[ab][0-9]+}}]
int indexed(const int *table, int index) { return table[index]; }

// ASM-LABEL: halves:
// ASM: mpyhl
int halves(int a, short b) { return (a >> 16) * b; }

// ASM-LABEL: seventh:
// ASM-NOT: divu
// ASM: mpy32u
unsigned seventh(unsigned value) { return value / 7; }

// ASM-LABEL: forward:
// ASM-NOT: addkpc
// ASM: b {{.*}}; elsewhere+0
int elsewhere(int);
int forward(int value) { return elsewhere(value + 1); }
