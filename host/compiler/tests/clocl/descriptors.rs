use sidecore_abi::Size;
use sidecore_image::AddressSpace::*;

use crate::support::*;

#[test]
fn arguments_are_described_and_laid_out() {
    let source = "typedef float4 real4; typedef struct { char c; long l; } pair;
        kernel void k(char c, global const real4 *restrict g, int3 v, pair p,
                      volatile local uint *l, constant short *t) {}";
    let arguments = build(source, "").kernel().arguments;
    let described = arguments.iter().map(|it| {
        let names = [&it.name, &it.type_name, &it.base_type].map(String::as_str);
        (names, it.space, it.offset.0, it.size.0)
    });
    let expected = [
        (["c", "char", "char"], Private, 0, 1),
        (["g", "real4*", "float4*"], Global, 4, 4),
        (["v", "int3", "int3"], Private, 8, 16),
        (["p", "pair", "pair"], Private, 24, 16),
        (["l", "uint*", "uint*"], Local, 40, 4),
        (["t", "short*", "short*"], Constant, 44, 4),
    ];
    assert_eq!(Vec::from_iter(described), expected);
    let (global, local) = (arguments[1].qualifiers, arguments[4].qualifiers);
    assert!(global.constant && global.restrict && !global.volatile);
    assert!(!local.constant && !local.restrict && local.volatile);
}

#[test]
fn attributes_are_reported() {
    let source = "__attribute__((vec_type_hint(uint4), reqd_work_group_size(8, 2, 1)))
        __attribute__((work_group_size_hint(4, 1, 1))) kernel void k(void) {}";
    let kernel = build(source, "").kernel();
    assert_eq!(kernel.required_local_size, Some([8, 2, 1]));
    let expected = "reqd_work_group_size(8,2,1) work_group_size_hint(4,1,1) vec_type_hint(uint4)";
    assert_eq!(kernel.attributes, expected);
}

#[test]
fn only_opencl_c_3_allows_groups_of_different_sizes() {
    let is_uniform = |options| build(EMPTY_KERNEL, options).kernel().uniform_groups;
    assert!(is_uniform(""));
    assert!(!is_uniform("-cl-std=CL3.0"));
    assert!(is_uniform("-cl-std=CL3.0 -cl-uniform-work-group-size"));
}

#[test]
fn kernels_keep_their_order_and_their_own_facts() {
    let source = r#"void say(int x) { printf("%d", x); }
        kernel void z(global int *p) { p[get_global_id(0)] = get_global_size(0); }
        kernel void a(global int *p) { local long t[5]; t[*p] = 1; say(t[p[1]]); }
        kernel void m(global int *p) { local char c[3]; c[*p] = 1; p[1] = c[p[1]]; a(p); }"#;
    let image = build(source, "").image();
    let kernels = image.manifest().kernels().iter();
    let facts = kernels.map(|it| (&*it.name, it.sees_groups, it.prints, it.local_size.0));
    let expected = [
        ("z", false, false, 0),
        ("a", true, true, 40),
        ("m", true, true, 48),
    ];
    assert_eq!(Vec::from_iter(facts), expected);
}

#[test]
fn the_stack_size_covers_the_deepest_calls() {
    let source = "#define FILL(n) int a[n]; for (int i = 0; i < n; i++) a[i] = p[i]
        __attribute__((noinline)) int inner(global int *p) { FILL(2000); return a[*p]; }
        __attribute__((noinline)) int other(global int *p) { FILL(1500); return a[*p]; }
        kernel void k(global int *p) { FILL(1000); *p = inner(p); *p = other(p); *p = a[*p]; }";
    let size = build(source, "").kernel().stack_size;
    assert!((Size(12_000)..Size(13_000)).contains(&size), "{size:?}");
}
