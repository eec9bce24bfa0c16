// Local atomics are plain instructions, which must not run side by side either.
// context: 0
// vectors: no
kernel void k(global const int *data, local int *histogram)
{
    atomic_inc(histogram + data[get_global_id(0)]);
}
