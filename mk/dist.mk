# Packages, archives, and the tests of what they install.

DIST := $(CURDIR)/target/dist
SOURCES := sidecore-$(VERSION)
DIST_ARCHITECTURES ?= amd64 armhf
# What each architecture adds to `make install`.
FOR_amd64 = TARGET=
FOR_armhf = install-compiler TARGET=$(ARMHF) PREBUILT_FIRMWARE="$(FIRMWARE)"

.PHONY: dist dist-binaries dist-source test-install test-dist test-cargo-install

dist: dist-binaries dist-source ## Make Debian packages and tarballs in target/dist, and the source archive

dist-binaries: $(DIST_ARCHITECTURES:%=dist-for-%)

dist-for-%: build
	@$(INSTALL_PACKAGES) dpkg-dev
	@rm -rf "$(DIST)/root"
	for prefix in /usr /opt/sidecore; do \
		$(MAKE) install $(FOR_$*) PREFIX=$$prefix DESTDIR="$(DIST)/root"; \
		packaging/pack "$(DIST)/root" $* $(VERSION) "$(DIST)"; \
	done

dist-source: build ## Pack the sources, their crates and the firmware, for a build with OFFLINE=1
	rm -rf "target/$(SOURCES)"
	git archive --prefix="$(SOURCES)/" HEAD | tar --extract --directory target
	cp -R "$(FIRMWARE)" "target/$(SOURCES)/firmware"
	cp -R "$(MANUALS)" "target/$(SOURCES)/manuals"
	cd "target/$(SOURCES)" && rm rust-toolchain.toml && cargo vendor --locked --respect-source-config >../vendor.toml
	cat target/vendor.toml >>"target/$(SOURCES)/.cargo/config.toml"
	tar --create --gzip --remove-files --file "target/$(SOURCES).tar.gz" --directory target "$(SOURCES)"

test-full:: test-install

test-install: test-dist test-cargo-install ## Try the packages, a tarball and `cargo install` on a clean Debian

test-dist: dist-binaries
	@$(INSTALL_PACKAGES) mmdebstrap uidmap
	tests/install/on-clean-system packages examples/cross \
		"$(DIST)"/sidecore*_$(VERSION)_*.deb "$(DIST)/$(SOURCES)-amd64.tar.gz"

test-cargo-install: firmware
	@$(INSTALL_PACKAGES) git mmdebstrap uidmap
	tests/install/install-with-cargo target/cargo-install
	tests/install/on-clean-system cargo target/cargo-install/{bin,scale} "$(FIRMWARE)" "$(CLANG_HEADERS)"
