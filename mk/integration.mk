# What an installation gives other tools: man, the shells, pkg-config and CMake.

# A folder for each program, shaped like `share`. Only this machine's programs can write them.
MANUALS ?= $(OUT)/manuals
# $(call install-manuals,PROGRAM)
install-manuals = if [[ -d "$(MANUALS)/$(1)" ]]; then cp -R "$(MANUALS)/$(1)/." "$(DESTINATION)/share"; \
	else echo "Leaving out the manuals of $(1): 'make manuals' writes them."; fi
# $(call install-versioned,TEMPLATE,FOLDER)
install-versioned = sed 's/@VERSION@/$(VERSION)/' $(1) | \
	install -D --mode=644 /dev/stdin "$(DESTINATION)/$(2)/$(notdir $(basename $(1)))"

.PHONY: manuals

manuals: native-programs
	@rm -rf "$(OUT)/manuals"
	@for program in sidecore clocl; do "$(OUT)/release/$$program" --write-manuals "$(OUT)/manuals/$$program"; done

# With both of these, nothing is built for this machine.
ifeq ($(and $(TARGET),$(PREBUILT_FIRMWARE)),)
build: manuals
endif

install::
	@$(foreach program,$(PROGRAMS),$(call install-manuals,$(program));)
	@$(call install-versioned,packaging/sidecore.pc.in,lib/pkgconfig)
	@$(call install-versioned,packaging/cmake/SidecoreConfigVersion.cmake.in,lib/cmake/Sidecore)
	@$(INSTALL_DATA) -t "$(DESTINATION)/lib/cmake/Sidecore" packaging/cmake/SidecoreConfig.cmake
	@$(INSTALL_DATA) -t "$(DESTINATION)/share/doc/sidecore" README.md CHANGELOG.md LICENSE-*
	@$(INSTALL_DATA) -t "$(DESTINATION)/share/doc/sidecore/docs" docs/*.md
