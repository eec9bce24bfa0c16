// A short branch becomes a guard, and only what touches memory needs it.

// MIR: after select
// MIR: [{{!?}}v{{[0-9]+}}] goto
// MIR: after predicate
// MIR-NOT: ] goto
// MIR: [{{!?}}v{{[0-9]+}}] stw
// MIR: after addresses
// ASM: {{\[!?[ab][012]\]}} stw
void store_if_positive(int *to, int value)
{
    if (value > 0)
        *to = 3 * value;
}
