# A sample Yocto recipe. Its source is the archive that this makes, on a machine with Debian:
#
#     make dist-source
#
# It needs a layer with Rust 1.95 or later.

SUMMARY = "OpenCL for the C66x DSPs of TI's AM57x and KeyStone II"
LICENSE = "Apache-2.0 | MIT"
LIC_FILES_CHKSUM = "file://LICENSE-MIT;md5=3adc3b1a488742f8ea4d845808a18ae0"

SRC_URI = "file://sidecore-${PV}.tar.gz"

inherit cargo_common rust-target-config useradd

DEPENDS += "cargo-native rust-native libstd-rs"
RDEPENDS:${PN} = "opencl-icd-loader"
RRECOMMENDS:${PN} = "kernel-module-virtio-rpmsg-bus kernel-module-rpmsg-char kernel-module-rpmsg-ctrl"

USERADD_PACKAGES = "${PN}"
GROUPADD_PARAM:${PN} = "--system sidecore"

EXTRA_OEMAKE = "OFFLINE=1 PREBUILT_FIRMWARE=firmware MANUALS=manuals TARGET=${RUST_HOST_SYS} PREFIX=${prefix}"

do_compile() {
    oe_runmake build
}

do_install() {
    oe_runmake install DESTDIR=${D}
    mv ${D}${prefix}/etc ${D}${sysconfdir}
    install -D -m 644 -t ${D}${nonarch_base_libdir}/firmware firmware/*.xe66
    install -D -m 644 -t ${D}${sysconfdir}/udev/rules.d packaging/90-sidecore.rules
}

# The library has no version in its name, and the firmware is not for the Arm cores.
FILES_SOLIBSDEV = ""
FILES:${PN} += "${libdir}/libsidecore.so ${nonarch_base_libdir}/firmware"
FILES:${PN}-doc += "${datadir}/bash-completion ${datadir}/fish ${datadir}/zsh"
INSANE_SKIP:${PN} += "arch"
