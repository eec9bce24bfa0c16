# Sidecore::OpenCL
#     The system's OpenCL loader, with Sidecore's headers.
#
# sidecore_add_kernels(TARGET SOURCES FILE.cl... [DEVICE NAME] [OPTIONS FLAG...])
#     Compiles each file with clocl to FILE.dsp_h, which TARGET's sources can include. The device is
#     cpu in a program for x86-64, and otherwise c66x. Needs CMake 3.20.

include(CMakeFindDependencyMacro)
find_dependency(OpenCL)

get_filename_component(Sidecore_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(Sidecore_PREFIX "${Sidecore_PREFIX}/../../.." ABSOLUTE)

if(NOT TARGET Sidecore::OpenCL)
  add_library(Sidecore::OpenCL INTERFACE IMPORTED)
  target_link_libraries(Sidecore::OpenCL INTERFACE OpenCL::OpenCL)
  target_include_directories(Sidecore::OpenCL INTERFACE "${Sidecore_PREFIX}/include")
endif()

# In a cross build, the clocl under this prefix is the target's.
if(CMAKE_CROSSCOMPILING)
  find_program(Sidecore_CLOCL clocl NO_CMAKE_PATH NO_CMAKE_FIND_ROOT_PATH)
else()
  find_program(Sidecore_CLOCL clocl HINTS "${Sidecore_PREFIX}/bin")
endif()

function(sidecore_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" DEVICE "SOURCES;OPTIONS")
  if(given_UNPARSED_ARGUMENTS OR NOT given_SOURCES)
    message(FATAL_ERROR "usage: sidecore_add_kernels(TARGET SOURCES FILE.cl... [DEVICE NAME] [OPTIONS FLAG...])")
  endif()
  if(NOT Sidecore_CLOCL)
    message(FATAL_ERROR "clocl was not found; install Sidecore's compiler, or name it in Sidecore_CLOCL")
  endif()
  if(NOT given_DEVICE AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    set(given_DEVICE cpu)
  elseif(NOT given_DEVICE)
    set(given_DEVICE c66x)
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.kernels")
  file(MAKE_DIRECTORY "${folder}")
  target_include_directories(${target} PRIVATE "${folder}")
  foreach(source IN LISTS given_SOURCES)
    get_filename_component(source "${source}" ABSOLUTE)
    get_filename_component(name "${source}" NAME_WLE)
    set(stem "${folder}/${name}")
    add_custom_command(
      OUTPUT "${stem}.out" "${stem}.dsp_h"
      COMMAND "${Sidecore_CLOCL}" --device ${given_DEVICE} ${given_OPTIONS} -t "${source}"
              -o "${stem}.out" --depfile "${stem}.d"
      DEPENDS "${source}" "${Sidecore_CLOCL}"
      DEPFILE "${stem}.d"
      COMMENT "Compiling ${name} for ${given_DEVICE}"
      VERBATIM)
    target_sources(${target} PRIVATE "${stem}.dsp_h")
  endforeach()
endfunction()
