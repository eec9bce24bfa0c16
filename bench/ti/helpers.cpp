// Calls each function of ocl_util.h in turn, and last prints the nanoseconds of one round.

#include <ocl_util.h>

#include <cassert>
#include <chrono>
#include <cstring>
#include <iostream>

int main() {
    const int ROUNDS = 100;
    cl::Context context(CL_DEVICE_TYPE_ACCELERATOR);
    cl::CommandQueue queue(context, context.getInfo<CL_CONTEXT_DEVICES>()[0], CL_QUEUE_PROFILING_ENABLE);
    cl::Event marker;
    queue.enqueueMarkerWithWaitList(nullptr, &marker);
    marker.wait();

    const auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < ROUNDS; round++) {
        char *contents;
        assert(ocl_read_binary(__FILE__, contents) > 2 && !std::strncmp(contents, "//", 2));
        delete[] contents;
        assert(!std::strcmp(ocl_decode_error(CL_INVALID_VALUE), "Invalid value"));
        ocl_event_times(marker, "marker");
        ocl_relative_times(marker, "marker", 0);
    }
    const std::chrono::nanoseconds time = std::chrono::steady_clock::now() - start;
    std::cout << time.count() / ROUNDS << std::endl;
}
