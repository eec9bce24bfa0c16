// error: kernel `k` has an argument of type `image2d_t`, which the device does not support
kernel void k(read_only image2d_t image) {}
