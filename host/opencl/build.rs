fn main() {
    // Our threads outlive any call, so unloading the library must leave its code in place.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // Our own entry points, even where the loader has functions of the same names.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic");
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libsidecore.so");
}
