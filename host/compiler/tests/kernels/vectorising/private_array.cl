// Each lane has an array of its own.
// context: 0
// vectors: yes
kernel void k(global int *data)
{
    size_t i = get_global_id(0);
    int table[8] = {0};
    table[data[i] & 7] = i;
    data[i] = table[data[i] >> 3 & 7];
}
