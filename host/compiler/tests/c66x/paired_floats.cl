// A loop that its accesses limit gets a twin for aligned addresses, with half the interval.

// LOG-DAG: interval 6, bound 6 by the data path
// LOG-DAG: interval 3, bound 3
// ASM-DAG: ldndw
// ASM-DAG: lddw
// ASM-DAG: daddsp
kernel void add(global float *sum, global const float *a, global const float *b)
{
    int i = get_global_id(0);
    sum[i] = a[i] + b[i];
}
