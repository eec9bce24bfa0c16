// The C++ bindings as TI OpenCL had them: Khronos's, with the forms of versions 1.1 and 1.2.

#ifndef SIDECORE_CL_HPP
#define SIDECORE_CL_HPP

#pragma GCC system_header

#ifdef CL_HPP_
#error "include <CL/cl.hpp> before <CL/opencl.hpp> or <CL/cl2.hpp>"
#endif

// Programs count on the old bindings to include these.
#include <alloca.h>
#include <array>
#include <atomic>
#include <cstring>
#include <exception>
#include <functional>
#include <iterator>
#include <limits>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "cl_ext.h"

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 110
#define CL_HPP_CL_1_2_DEFAULT_BUILD
#define CL_HPP_ENABLE_SIZE_T_COMPATIBILITY
#define CL_HPP_ENABLE_PROGRAM_CONSTRUCTION_FROM_ARRAY_COMPATIBILITY
#if defined(__CL_ENABLE_EXCEPTIONS) && !defined(CL_HPP_ENABLE_EXCEPTIONS)
#define CL_HPP_ENABLE_EXCEPTIONS
#endif

// Khronos's classes of these names step aside for ours.
#define Kernel KhronosKernel
#define KernelFunctor KhronosKernelFunctor
#define Program KhronosProgram
#include "opencl.hpp"
#undef Kernel
#undef KernelFunctor
#undef Program

#define VECTOR_CLASS std::vector

namespace cl {

using STRING_CLASS = std::string;
using compatibility::make_kernel;

inline LocalSpaceArg __local(size_type size) { return Local(size); }

class KernelFunctor;

class Kernel : public KhronosKernel {
public:
    using KhronosKernel::KhronosKernel;
    Kernel() = default;
    Kernel(const cl_kernel &kernel) : KhronosKernel(kernel) {}
    Kernel(KhronosKernel kernel) : KhronosKernel(std::move(kernel)) {}

    KernelFunctor bind(const CommandQueue &queue, const NDRange &offset, const NDRange &global,
                       const NDRange &local) const;
    KernelFunctor bind(const CommandQueue &queue, const NDRange &global, const NDRange &local) const;
};

// A kernel with its queue and range. A call sets the arguments and enqueues it.
class KernelFunctor {
public:
    KernelFunctor() = default;
    KernelFunctor(const Kernel &kernel, const CommandQueue &queue, const NDRange &offset,
                  const NDRange &global, const NDRange &local)
        : kernel_(kernel), queue_(queue), offset_(offset), global_(global), local_(local) {}

    // After the kernel's arguments may come a pointer to events to wait for.
    template <typename... Arguments> Event operator()(const Arguments &...arguments) {
        return launch(0, arguments...);
    }

    // Of the last call.
    cl_int getError() const { return error_; }

private:
    using Events = std::vector<Event>;

    template <typename First, typename... Rest>
    Event launch(cl_uint index, const First &first, const Rest &...rest) {
        error_ = kernel_.setArg(index, first);
        return error_ == CL_SUCCESS ? launch(index + 1, rest...) : Event();
    }

    Event launch(cl_uint index, Events *events) { return launch(index, static_cast<const Events *>(events)); }

    Event launch(cl_uint, const Events *events = nullptr) {
        Event event;
        error_ = queue_.enqueueNDRangeKernel(kernel_, offset_, global_, local_, events, &event);
        return event;
    }

    Kernel kernel_;
    CommandQueue queue_;
    NDRange offset_, global_, local_;
    cl_int error_ = CL_SUCCESS;
};

inline KernelFunctor Kernel::bind(const CommandQueue &queue, const NDRange &offset, const NDRange &global,
                                  const NDRange &local) const {
    return KernelFunctor(*this, queue, offset, global, local);
}

inline KernelFunctor Kernel::bind(const CommandQueue &queue, const NDRange &global,
                                  const NDRange &local) const {
    return bind(queue, NullRange, global, local);
}

class Program : public KhronosProgram {
    template <cl_program_info name>
    using Answer = typename std::conditional<
        name == CL_PROGRAM_BINARIES, std::vector<char *>,
        typename detail::param_traits<detail::cl_program_info, name>::param_type>::type;

public:
    using KhronosProgram::KhronosProgram;
    Program() = default;
    Program(const cl_program &program) : KhronosProgram(program) {}
    Program(KhronosProgram program) : KhronosProgram(std::move(program)) {}

    template <typename T> cl_int getInfo(cl_program_info name, T *answer) const {
        return KhronosProgram::getInfo(name, answer);
    }

    // CL_PROGRAM_BINARIES, into memory that the caller has allocated.
    cl_int getInfo(cl_program_info name, std::vector<char *> *binaries) const {
        cl_int error = clGetProgramInfo(get(), name, binaries->size() * sizeof(char *), binaries->data(), nullptr);
        return detail::errHandler(error, "clGetProgramInfo");
    }

    // The caller frees each of CL_PROGRAM_BINARIES with `delete[]`.
    template <cl_program_info name> Answer<name> getInfo(cl_int *error = nullptr) const {
        Answer<name> answer{};
        allocate(answer);
        cl_int result = getInfo(name, &answer);
        if (error)
            *error = result;
        return answer;
    }

    cl_int createKernels(std::vector<Kernel> *kernels) {
        std::vector<KhronosKernel> created;
        cl_int error = KhronosProgram::createKernels(&created);
        if (kernels)
            kernels->assign(created.begin(), created.end());
        return error;
    }

private:
    template <typename T> void allocate(T &) const {}

    void allocate(std::vector<char *> &binaries) const {
        for (size_type size : KhronosProgram::getInfo<CL_PROGRAM_BINARY_SIZES>())
            binaries.push_back(size ? new char[size] : nullptr);
    }
};

inline Program linkProgram(const std::vector<Program> &inputs, const char *options = nullptr,
                           void(CL_CALLBACK *notify)(cl_program, void *) = nullptr, void *data = nullptr,
                           cl_int *error = nullptr) {
    return linkProgram(std::vector<KhronosProgram>(inputs.begin(), inputs.end()), options, notify, data, error);
}

} // namespace cl

#endif
