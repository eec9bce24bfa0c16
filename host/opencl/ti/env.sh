#!/bin/sh
# Source this to put Sidecore in the place of TI OpenCL, for this shell and what it starts.

export SIDECORE_TI_ROOT=@ROOT@

# For TI's makefiles, and for CMake's FindOpenCL.
export TI_OCL_INSTALL="$SIDECORE_TI_ROOT"
export TI_OCL_CGT_INSTALL="$SIDECORE_TI_ROOT/usr/share/ti/cgt-c6x"
export CMAKE_PREFIX_PATH="$SIDECORE_TI_ROOT/usr${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}"

export PATH="$SIDECORE_TI_ROOT/usr/bin:$PATH"
export CPATH="$SIDECORE_TI_ROOT/usr/include${CPATH:+:$CPATH}"
export LIBRARY_PATH="$SIDECORE_TI_ROOT/usr/lib${LIBRARY_PATH:+:$LIBRARY_PATH}"
export LD_LIBRARY_PATH="$SIDECORE_TI_ROOT/usr/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
