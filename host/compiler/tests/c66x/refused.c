// LOG: refused.c:[[#@LINE+3]]: the C66x code generator cannot translate inline assembly, in `wait`
void wait(void)
{
    __asm__ volatile("idle");
}
