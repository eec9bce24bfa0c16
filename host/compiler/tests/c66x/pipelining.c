// LOG: sum, line [[#@LINE+8]]: loop of {{[0-9]+}} instructions pipelined in {{[0-9]+}} stages: interval 1, bound 1
// ASM-LABEL: sum:
// ASM: sploop 1
// ASM-NEXT: ldw {{.*}}++(4)
// ASM: spkernel
int sum(const int *values, int count)
{
    int total = 0;
    for (int i = 0; i < count; i++) total += values[i];
    return total;
}

// LOG: chain, {{.*}} interval 5, bound 5 by a dependence between rounds
unsigned chain(unsigned hash, const unsigned *factors, int count)
{
    for (int i = 0; i < count; i++) hash = hash * factors[i] + 7;
    return hash;
}

// An interval beyond the loop buffer's 14 cycles is written out.
// ASM-LABEL: long_chain:
// ASM-NOT: sploop
// ASM: bdec
void long_chain(float *restrict out, const float *terms, int count)
{
    float x = 0;
    for (int i = 0; i < count; i++) {
        x = (x * x + terms[i] * terms[i]) * x + 1;
        x = x * x;
        out[i] = (x * x + 2) * x;
    }
}

// LOG: length, {{.*}} not pipelined: its rounds cannot be counted beforehand
int length(const int *list)
{
    int count = 0;
    while (list[count] != -1) count++;
    return count;
}
