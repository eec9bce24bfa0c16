int data, flag;

// A release store waits for the plain store before it, however late that one's value comes.
// ASM-LABEL: publish:
// ASM: mpy32
// ASM-NOT: stw
// ASM: mpy32 {{.*}},[[CUBE:[ab][0-9]+]]
// ASM: stw {{[^ ]+}} [[CUBE]],
// ASM: stw
void publish(int value)
{
    data = value * value * value;
    __atomic_store_n(&flag, 1, __ATOMIC_RELEASE);
}
