// context: 0
// vectors: yes
kernel void k(global uint *data)
{
    uint x = data[get_global_id(0)], steps = 0;
    for (; x > 9; steps++) x = (x >> 3) + (x & 7);
    data[get_global_id(0)] = steps;
}
