# The folder that takes the place of TI OpenCL for those who opt into it. It is laid out as a root
# file system, which is what TI's makefiles expect of TI_OCL_INSTALL.

# Khronos's C and C++ headers, which ours are a layer over.
KHRONOS_HEADERS ?= /usr/include/CL

TI_SOURCES := host/opencl/ti
TI_FOLDER := lib/sidecore/ti
TI_USR = $(DESTINATION)/$(TI_FOLDER)/usr
# From a folder in TI_USR to the prefix.
TI_UP := ../../../../..
TI_BUILT := $(BUILT)/ti
TI_HEADERS := $(wildcard $(TI_SOURCES)/include/CL/*)
TI_CC := $(if $(TARGET),$(CROSS_CC),$(CC))
TI_CXX := $(if $(TARGET),$(if $(HAS_OWN_CC),$(if $(HAS_OWN_CXX),$(CROSS_CXX),$(CROSS_CC)),$(CROSS_CXX)),$(CXX))
LINK := ln --symbolic --force --no-dereference

.PHONY: ti-packages install-ti-programs install-ti-headers

install::
	@$(MAKE) --silent ti-packages install-ti-programs
	@if [ -f "$(KHRONOS_HEADERS)/opencl.hpp" ]; then $(MAKE) --silent install-ti-headers; else \
		echo "Leaving out TI's headers and libocl_util: set KHRONOS_HEADERS to the folder of opencl.hpp."; fi

ti-packages:
	$(INSTALL_PACKAGES) opencl-c-headers opencl-clhpp-headers \
		$(if $(TARGET),$(if $(HAS_OWN_CC)$(HAS_OWN_CXX),,g++-$(subst _,-,$(GNU_TRIPLE))))

install-ti-programs: $(TI_BUILT)/libOpenCL.so.1
	$(INSTALL_PROGRAM) -t "$(TI_USR)/lib" $<
	$(LINK) libOpenCL.so.1 "$(TI_USR)/lib/libTIOpenCL.so.1"
	for name in sidecore OpenCL TIOpenCL; do $(LINK) $(TI_UP)/lib/libsidecore.so "$(TI_USR)/lib/lib$$name.so"; done
	$(INSTALL_PROGRAM) -t "$(TI_USR)/bin" $(TI_SOURCES)/ti-mct-heap-check
	for name in clocl cl6x ar6x; do $(LINK) $(TI_UP)/bin/clocl "$(TI_USR)/bin/$$name"; done
	$(INSTALL_DATA) -t "$(TI_USR)/share/ti/cgt-c6x/include" host/compiler/include/*.h
	$(LINK) cgt-c6x/include "$(TI_USR)/share/ti/opencl"
	$(LINK) ../../../bin "$(TI_USR)/share/ti/cgt-c6x/bin"
	script=$$(<$(TI_SOURCES)/env.sh); root=$$(printf %q "$(ABSOLUTE_PREFIX)/$(TI_FOLDER)"); \
		echo "$${script/@ROOT@/"$$root"}" >"$(TI_USR)/../env.sh"

install-ti-headers: $(TI_BUILT)/libocl_util.a
	$(INSTALL_DATA) -t "$(TI_USR)/lib" $<
	cp -R "$(TI_BUILT)/include" "$(TI_USR)/"
	install -d "$(DESTINATION)/include/CL"
	$(LINK) ../../$(TI_FOLDER)/usr/include/CL "$(DESTINATION)/include/CL/TI"

# It has no code: programs that ask for it by name get the library that it needs.
$(TI_BUILT)/libOpenCL.so.1: $(TI_SOURCES)/versions.map
	mkdir -p "$(@D)"
	$(TI_CC) -shared -nostdlib $(LDFLAGS) -o "$@" -Wl,-soname,$(@F),--version-script,$<,-rpath,'$$ORIGIN' \
		-Wl,--no-as-needed "$(BUILT)/libsidecore.so"

$(TI_BUILT)/include: $(TI_HEADERS) $(TI_SOURCES)/include/ocl_util.h $(KHRONOS_HEADERS)/opencl.hpp
	rm -rf "$@"
	$(INSTALL_DATA) -t "$@/CL" "$(KHRONOS_HEADERS)"/*.h*
	$(INSTALL_DATA) -t "$@/CL/khronos" "$(KHRONOS_HEADERS)"/{cl,cl_ext,opencl}.h
	cp -R $(TI_SOURCES)/include/. "$@"
	cd "$@/CL" && names=(*) && mkdir TI && $(LINK) "$${names[@]/#/../}" TI

$(TI_BUILT)/libocl_util.a: $(TI_SOURCES)/ocl_util.cpp $(TI_BUILT)/include
	$(TI_CXX) -std=c++11 -O2 -fPIC -Wall -Wextra $(CXXFLAGS) -I "$(TI_BUILT)/include" -c $< -o "$(@:.a=.o)"
	$(AR) rcs "$@" "$(@:.a=.o)"
