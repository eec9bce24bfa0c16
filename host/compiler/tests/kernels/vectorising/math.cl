// context: 0
// vector loops: 1
kernel void k(global float *data)
{
    size_t i = get_global_id(0);
    data[i] = exp(data[i]) + log(sqrt(data[i])) + exp(-fabs(data[i]));
}
