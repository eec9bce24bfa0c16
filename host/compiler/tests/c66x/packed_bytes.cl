// ASM-DAG: unpklu4
// ASM-DAG: sub2
// ASM-DAG: spacku4
kernel void subtract(global uchar *out, global const uchar *a, global const uchar *b)
{
    int i = get_global_id(0);
    out[i] = clamp(2 * a[i] - b[i], 0, 255);
}
