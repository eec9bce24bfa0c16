cmake_minimum_required(VERSION 3.20)
project(scale C)

find_package(Sidecore 0.1 REQUIRED)

add_executable(scale scale.c)
sidecore_add_kernels(scale SOURCES scale.cl)
target_link_libraries(scale PRIVATE Sidecore::OpenCL)
