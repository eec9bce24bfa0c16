// Uses the old C++ bindings and ocl_util as TI's programs do.

#include <ocl_util.h>

#include <cassert>
#include <iostream>

using namespace cl;
using namespace std;

const int COUNT = 64;

// Built from a file, and then again from the binary that the first program gives.
Program load(const Context &context, const std::vector<Device> &devices) {
    char *bytes;
    assert(ocl_read_binary("missing.out", bytes) == 0 && !bytes);
    int length = ocl_read_binary("scale.out", bytes);
    Program first(context, devices, Program::Binaries(1, make_pair(bytes, length)));
    delete[] bytes;
    first.build(devices);

    std::vector<char *> binaries = first.getInfo<CL_PROGRAM_BINARIES>();
    ::size_t size = first.getInfo<CL_PROGRAM_BINARY_SIZES>()[0];
    Program second(context, devices, Program::Binaries(1, make_pair(binaries[0], size)));
    delete[] binaries[0];
    second.build();
    return second;
}

int main() {
    int *data = static_cast<int *>(__malloc_ddr(COUNT * sizeof(int)));
    Context context(CL_DEVICE_TYPE_ACCELERATOR);
    VECTOR_CLASS<Device> devices = context.getInfo<CL_CONTEXT_DEVICES>();
    cout << Platform(devices[0].getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>() << endl;
    CommandQueue queue(context, devices[0], CL_QUEUE_PROFILING_ENABLE);
    Program program = load(context, devices);
    Buffer buffer(context, CL_MEM_USE_HOST_PTR, COUNT * sizeof(int), data);
    LocalSpaceArg scratch = __local(COUNT * sizeof(int));

    std::vector<Kernel> kernels;
    program.createKernels(&kernels);
    KernelFunctor scale = kernels[0].bind(queue, NDRange(COUNT), NDRange(COUNT));
    UserEvent gate(context);
    std::vector<Event> after(1, gate);
    Event scaled = scale(buffer, 3, scratch, &after);
    for (int i = 0; i < COUNT; i++)
        data[i] = i;
    gate.setStatus(CL_COMPLETE);

    Kernel(program, "scale").bind(queue, NDRange(32), NDRange(32), NDRange(8))(buffer, 2, scratch);
    make_kernel<Buffer &, int, LocalSpaceArg> again(program, "scale");
    again(EnqueueArgs(queue, NDRange(COUNT), NDRange(8)), buffer, 5, scratch).wait();
    for (int i = 0; i < COUNT; i++)
        assert(data[i] == i * (i < 32 ? 15 : 30));
    ocl_event_times(scaled, "scale");

    try {
        Kernel missing(program, "missing");
    } catch (Error &error) {
        cout << error.what() << ": " << ocl_decode_error(error.err()) << endl;
    }
    cout << ocl_decode_error(CL_ERROR_KERNEL_TIMEOUT_TI) << endl;
    __free_ddr(data);
}
