cmake_minimum_required(VERSION 3.10)
project(functors CXX)
set(CMAKE_CXX_STANDARD 11)

find_package(OpenCL REQUIRED)
add_executable(functors functors.cpp)
target_compile_options(functors PRIVATE -Wall -Wextra -Werror)
target_link_libraries(functors ocl_util OpenCL::OpenCL)
