// The functions of ocl_util.h, whose names and arguments are C++'s.

#define CL_TARGET_OPENCL_VERSION 300
#include <ocl_util.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <climits>
#include <fstream>
#include <iostream>
#include <map>

namespace {

#define NAMED(code) {CL_##code, sentence(#code)}

std::string sentence(std::string name) {
    auto soften = [](char letter) { return letter == '_' ? ' ' : static_cast<char>(std::tolower(letter)); };
    std::transform(name.begin() + 1, name.end(), name.begin() + 1, soften);
    return name;
}

std::map<int, std::string> meanings() {
    return {
        {CL_ERROR_KERNEL_ABORT_TI, "Kernel aborted"},
        {CL_ERROR_KERNEL_EXIT_TI, "Kernel exited"},
        {CL_ERROR_KERNEL_TIMEOUT_TI, "Kernel timed out"},
        NAMED(SUCCESS),
        NAMED(DEVICE_NOT_FOUND), NAMED(DEVICE_NOT_AVAILABLE), NAMED(COMPILER_NOT_AVAILABLE),
        NAMED(MEM_OBJECT_ALLOCATION_FAILURE), NAMED(OUT_OF_RESOURCES), NAMED(OUT_OF_HOST_MEMORY),
        NAMED(PROFILING_INFO_NOT_AVAILABLE), NAMED(MEM_COPY_OVERLAP), NAMED(IMAGE_FORMAT_MISMATCH),
        NAMED(IMAGE_FORMAT_NOT_SUPPORTED), NAMED(BUILD_PROGRAM_FAILURE), NAMED(MAP_FAILURE),
        NAMED(MISALIGNED_SUB_BUFFER_OFFSET), NAMED(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
        NAMED(COMPILE_PROGRAM_FAILURE), NAMED(LINKER_NOT_AVAILABLE), NAMED(LINK_PROGRAM_FAILURE),
        NAMED(DEVICE_PARTITION_FAILED), NAMED(KERNEL_ARG_INFO_NOT_AVAILABLE), NAMED(INVALID_VALUE),
        NAMED(INVALID_DEVICE_TYPE), NAMED(INVALID_PLATFORM), NAMED(INVALID_DEVICE), NAMED(INVALID_CONTEXT),
        NAMED(INVALID_QUEUE_PROPERTIES), NAMED(INVALID_COMMAND_QUEUE), NAMED(INVALID_HOST_PTR),
        NAMED(INVALID_MEM_OBJECT), NAMED(INVALID_IMAGE_FORMAT_DESCRIPTOR), NAMED(INVALID_IMAGE_SIZE),
        NAMED(INVALID_SAMPLER), NAMED(INVALID_BINARY), NAMED(INVALID_BUILD_OPTIONS), NAMED(INVALID_PROGRAM),
        NAMED(INVALID_PROGRAM_EXECUTABLE), NAMED(INVALID_KERNEL_NAME), NAMED(INVALID_KERNEL_DEFINITION),
        NAMED(INVALID_KERNEL), NAMED(INVALID_ARG_INDEX), NAMED(INVALID_ARG_VALUE), NAMED(INVALID_ARG_SIZE),
        NAMED(INVALID_KERNEL_ARGS), NAMED(INVALID_WORK_DIMENSION), NAMED(INVALID_WORK_GROUP_SIZE),
        NAMED(INVALID_WORK_ITEM_SIZE), NAMED(INVALID_GLOBAL_OFFSET), NAMED(INVALID_EVENT_WAIT_LIST),
        NAMED(INVALID_EVENT), NAMED(INVALID_OPERATION), NAMED(INVALID_GL_OBJECT), NAMED(INVALID_BUFFER_SIZE),
        NAMED(INVALID_MIP_LEVEL), NAMED(INVALID_GLOBAL_WORK_SIZE), NAMED(INVALID_PROPERTY),
        NAMED(INVALID_IMAGE_DESCRIPTOR), NAMED(INVALID_COMPILER_OPTIONS), NAMED(INVALID_LINKER_OPTIONS),
        NAMED(INVALID_DEVICE_PARTITION_COUNT), NAMED(INVALID_PIPE_SIZE), NAMED(INVALID_DEVICE_QUEUE),
        NAMED(INVALID_SPEC_ID), NAMED(MAX_SIZE_RESTRICTION_EXCEEDED),
    };
}

// Queued, submitted, started and ended.
std::array<cl_ulong, 4> microseconds(const cl::Event &event) {
    std::array<cl_ulong, 4> times{};
    cl_profiling_info query = CL_PROFILING_COMMAND_QUEUED;
    for (cl_ulong &time : times) {
        event.getProfilingInfo(query++, &time);
        time /= 1000;
    }
    return times;
}

} // namespace

char *ocl_decode_error(int code) {
    // Never destroyed, as a program may report an error while it exits.
    static const auto &known = *new auto(meanings());
    auto found = known.find(code);
    return const_cast<char *>(found == known.end() ? "Unknown" : found->second.c_str());
}

int ocl_read_binary(const char *path, char *&contents) {
    std::ifstream file(path, std::ios::binary);
    std::string bytes;
    for (char chunk[4096]; file.read(chunk, sizeof chunk).gcount() > 0 && bytes.size() <= INT_MAX;)
        bytes.append(chunk, file.gcount());
    if (!file.eof() || bytes.size() > INT_MAX) {
        const char *cause = std::strerror(bytes.size() > INT_MAX ? EFBIG : errno);
        std::cerr << "cannot read " << path << ": " << cause << std::endl;
        contents = nullptr;
        return 0;
    }
    contents = new char[bytes.size()];
    return static_cast<int>(bytes.copy(contents, bytes.size()));
}

void ocl_event_times(const cl::Event &event, const char *name) {
    // Users' scripts read these lines, so they are laid out as TI's were.
    const char *steps[] = {"Queue  to Submit", "Submit to Start ", "Start  to End   "};
    const auto times = microseconds(event);
    for (int step = 0; step < 3; step++)
        std::cout << (name ? name : "") << " : " << steps[step] << ": " << times[step + 1] - times[step] << " us\n";
    std::cout << std::endl;
}

void ocl_relative_times(const cl::Event &event, const char *name, cl_ulong reference) {
    std::cout << (name ? name : "");
    for (cl_ulong time : microseconds(event))
        std::cout << ' ' << time - reference / 1000;
    std::cout << std::endl;
}
