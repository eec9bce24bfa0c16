# clocl for another machine. It is a package of its own, since it alone needs LLVM for the target.

LLVM_SYS_221_PREFIX ?= /usr/lib/llvm-22
CLANG_HEADERS = $(shell "$(LLVM_SYS_221_PREFIX)/bin/clang" -print-resource-dir)/include
# With these, an installation needs no clang.
INSTALL_CLANG_HEADERS = $(INSTALL_DATA) -t "$(DESTINATION)/share/sidecore/clang" \
	"$(CLANG_HEADERS)"/{opencl-c*,std*,__std*,float,__float_*,inttypes,iso646,limits,tgmath}.h

.PHONY: install-compiler

ifeq ($(TARGET),)
install::
	@$(INSTALL_CLANG_HEADERS)

install-compiler: ## Install a clocl that runs on TARGET, under PREFIX; honours DESTDIR
	$(error install-compiler needs a TARGET; 'make install' includes this machine's clocl)
else
DEBIAN_LLVM = $(DOWNLOADS)/llvm-$(DEBIAN_ARCH)
# A prefix with the target's headers and static libraries of LLVM and clang. By default, Debian's.
TARGET_LLVM ?=
# The same run may build the native clocl too, for the firmware.
unexport TARGET_LLVM
HAS_OWN_CXX := $(filter-out default,$(origin CXX))
CROSS_CXX := $(if $(HAS_OWN_CXX),$(CXX),$(GNU_TRIPLE)-g++) $(if $(SYSROOT),--sysroot=$(SYSROOT))

install-compiler: setup cross-setup
	@$(if $(HAS_OWN_CXX),,$(INSTALL_PACKAGES) g++-$(subst _,-,$(GNU_TRIPLE)))
	@$(if $(TARGET_LLVM)$(OFFLINE),,scripts/fetch-llvm "$(DEBIAN_LLVM)" $(DEBIAN_ARCH))
	TARGET_LLVM="$$(realpath -e "$(or $(TARGET_LLVM),$(DEBIAN_LLVM)/usr/lib/llvm-22)")" \
		TARGET_CC="$(strip $(CROSS_CC))" TARGET_CXX="$(strip $(CROSS_CXX))" \
		$(CARGO) build $(CROSS_FLAGS) -p sidecore-compiler
	@$(INSTALL_PROGRAM) -t "$(DESTINATION)/bin" "$(BUILT)/clocl"
	@$(INSTALL_CLANG_HEADERS)
	@$(call install-manuals,clocl)
	@echo "Installed in $(DESTINATION)"
endif
