// context: 0
// vectors: yes
kernel void k(global float *data)
{
    size_t i = get_global_id(0);
    data[i] = exp(data[i]) + log(sqrt(data[i])) + exp(-fabs(data[i]));
}
