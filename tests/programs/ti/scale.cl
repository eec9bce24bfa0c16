kernel void scale(global int *data, int factor, local int *scratch) {
    if (get_global_id(0) == 0 && factor == 3)
        printf("scaling by %d\n", factor);
    scratch[get_local_id(0)] = data[get_global_id(0)];
    data[get_global_id(0)] = scratch[get_local_id(0)] * factor;
}
