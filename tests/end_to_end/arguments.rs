//! Passing arguments from a 64-bit host to a 32-bit kernel.

use support::*;
use zerocopy::{Immutable, IntoBytes};

#[apply(on_each_device)]
fn every_scalar_and_vector_arrives_after_a_char(cl: &Session) -> Verdict {
    fn check<const SIZE: usize>(cl: &Session, program: &Program, name: &str) -> Verdict {
        let value: [u8; SIZE] = std::array::from_fn(|index| index as u8 + 1);
        let mut kernel = program.kernel(&format!("pass_{name}"))?;
        assert_eq!(
            cl.result::<[u8; SIZE]>(&mut kernel, &[&-1_i8, &value, &-2_i8])?,
            value,
            "{name}"
        );
        Ok(())
    }
    type Check = fn(&Session, &Program, &str) -> Verdict;
    let types: [(&[&str], Check); 8] = [
        (&["char", "uchar"], check::<1>),
        (&["short", "uchar2"], check::<2>),
        (&["int", "float", "char4", "ushort2"], check::<4>),
        (&["long", "double", "float2", "short4", "uchar8"], check::<8>),
        (&["float4", "ulong2", "char16"], check::<16>),
        (&["int8", "double4", "short16"], check::<32>),
        (&["float16", "long8"], check::<64>),
        (&["double16", "ulong16"], check::<128>),
    ];
    let define = |name| {
        format!(
            "kernel void pass_{name}(global {name} *out, char before, {name} value, char after) {{
                if (before == -1 && after == -2) *out = value;
            }}\n"
        )
    };
    let source: String = types.iter().flat_map(|(names, _)| *names).map(define).collect();
    let program = cl.build(source, "")?;
    for (names, check) in types {
        names.iter().try_for_each(|name| check(cl, &program, name))?;
    }
    Ok(())
}

#[apply(on_each_device)]
fn three_component_vectors_take_the_room_of_four(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void k(global int4 *out, int3 v, uchar3 small, double3 large) {
            *out = (int4)(v, small.z + (int)large.z);
        }",
    )?;
    let arguments: [&dyn Argument; 3] = [&[1, 2, 3, -1], &[0_u8, 0, 40, 9], &[0.0, 0.0, 2.0, 9.0]];
    assert_eq!(cl.result::<[i32; 4]>(&mut kernel, &arguments)?, [1, 2, 3, 42]);
    fails(kernel.set(1, &[1_i32, 2, 3]), CL_INVALID_ARG_SIZE);
    fails(kernel.set(2, &[1_u8, 2, 3]), CL_INVALID_ARG_SIZE);
    Ok(())
}

#[apply(on_each_device)]
fn a_struct_may_be_the_only_parameter(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "typedef struct { double re, im; } Complex;
        kernel void k(Complex z) { printf(\"%g %g\\n\", z.re, z.im); }",
    )?;
    assert_eq!(kernel.info(CL_KERNEL_NUM_ARGS).value::<u32>()?, 1);
    cl.run(&mut kernel, 1, &[&[1.5_f64, -2.25]])?;
    assert_eq!(printed()?, "1.5 -2.25\n");
    Ok(())
}

#[apply(on_each_device)]
fn structs_are_laid_out_as_on_the_host(cl: &Session) -> Verdict {
    #[derive(IntoBytes, Immutable)]
    #[repr(C)]
    struct Padded {
        small: i8,
        padding: [u8; 7],
        large: i64,
    }
    let mut kernel = cl.kernel(
        "typedef struct { char small; long large; } Padded;
        typedef struct { short tag; float4 vector; int array[4]; } Nested;
        typedef struct __attribute__((packed)) { uchar first; uint second; } Packed;
        typedef union { uint word; uchar bytes[4]; } Either;
        kernel void k(global long8 *out, short before, Padded padded, char after, Nested nested,
                      Packed packed, Either either) {
            *out = (long8)(before, padded.small, padded.large, after, as_int(nested.vector.y),
                           nested.array[3], packed.second, either.bytes[1]);
        }",
    )?;
    assert_eq!(kernel.info(CL_KERNEL_NUM_ARGS).value::<u32>()?, 7);
    let padded = Padded { small: -2, padding: [0xff; 7], large: 1 << 40 };
    let nested: [i32; 12] = std::array::from_fn(|word| word as i32);
    let arguments: [&dyn Argument; 6] =
        [&-1_i16, &padded, &-3_i8, &nested, &[9_u8, 0, 1, 0, 0], &0x0700_u32];
    assert_eq!(
        cl.result::<[i64; 8]>(&mut kernel, &arguments)?,
        [-1, -2, 1 << 40, -3, 5, 11, 256, 7]
    );
    Ok(())
}

#[apply(on_each_device)]
fn each_work_item_has_its_own_copy_of_a_struct(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "typedef struct { uint words[4]; } Block;
        kernel void k(global uint *out, Block block) {
            uint id = get_global_id(0);
            block.words[id % 4] += id;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[id] = block.words[0] + block.words[1] + block.words[2] + block.words[3];
        }",
    )?;
    same(&cl.results::<u32, 1>(&mut kernel, Range::in_groups(64, 16), &[&[1, 2, 3, 4]])?, 10..74);
    Ok(())
}

#[apply(on_each_device)]
fn arguments_may_fill_the_least_limit_allowed(cl: &Session) -> Verdict {
    // With the 4-byte pointer they make 1,024 bytes.
    let values = noise(255);
    let parameters: String = (0..values.len()).map(|n| format!(", uint a{n}")).collect();
    let stores: String = (0..values.len()).map(|n| format!("out[{n}] = a{n};")).collect();
    let mut kernel =
        cl.kernel(format!("kernel void k(global uint *out{parameters}) {{ {stores} }}"))?;
    let arguments: Vec<&dyn Argument> = values.iter().map(|value| value as _).collect();
    same(&cl.result::<[u32; 255]>(&mut kernel, &arguments)?, values.clone());
    Ok(())
}

#[apply(on_each_device)]
fn wrong_arguments_are_refused(cl: &Session) -> Verdict {
    let mut kernel =
        cl.kernel("kernel void k(global int *buffer, int scalar, local int *room) {}")?;
    fails(kernel.set(3, &0_i32), CL_INVALID_ARG_INDEX);
    // A buffer takes the host's `sizeof(cl_mem)`, not the device's pointer size.
    fails(kernel.set(0, &0_u32), CL_INVALID_ARG_SIZE);
    fails(kernel.set(0, &cl.queue.id()), CL_INVALID_MEM_OBJECT);
    fails(kernel.set(1, &0_i64), CL_INVALID_ARG_SIZE);
    fails(kernel.set(1, &Local(4)), CL_INVALID_ARG_VALUE);
    fails(kernel.set(2, &0_i32), CL_INVALID_ARG_VALUE);
    fails(kernel.set(2, &Local(0)), CL_INVALID_ARG_SIZE);

    kernel.set_all(&[&NoBuffer, &0_i32])?;
    fails(cl.queue.enqueue().task(&kernel), CL_INVALID_KERNEL_ARGS);
    Ok(())
}

#[apply(on_each_device)]
fn a_missing_buffer_is_a_null_pointer(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void k(global int2 *out, global int *a, constant int *b) {
            *out = (int2)(a ? *a : -1, b ? *b : -1);
        }",
    )?;
    let five = cl.context.buffer_from(&[5])?;
    assert_eq!(cl.result::<[i32; 2]>(&mut kernel, &[&NoBuffer, &five])?, [-1, 5]);
    assert_eq!(cl.result::<[i32; 2]>(&mut kernel, &[&five, &0_usize])?, [5, -1]);
    Ok(())
}

#[apply(on_each_device)]
fn arguments_are_taken_when_a_launch_is_enqueued(cl: &Session) -> Verdict {
    let mut kernel =
        cl.kernel("kernel void k(global uint *out, uint at) { out[at] = at * at; }")?;
    let (gate, out) = (cl.context.user_event()?, cl.zeros::<u32>(20)?);
    for at in 0..20_u32 {
        kernel.set_all(&[&out, &at])?;
        cl.queue.after(&[&gate]).task(&kernel)?;
    }
    gate.complete()?;
    same(&cl.read::<u32>(&out)?, (0..20).map(|at| at * at));
    Ok(())
}

#[apply(on_each_device)]
fn local_arguments_are_aligned_and_apart(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void k(global uint4 *out, local volatile uchar *odd, local volatile long16 *wide) {
            local volatile uchar own[5];
            for (int i = 0; i < 3; i++) odd[i] = 1;
            *wide = 2;
            for (int i = 0; i < 5; i++) own[i] = 3;
            long16 copy = *wide;
            volatile uint address = (size_t)wide;
            *out = (uint4)(odd[0] + odd[2], copy.s0 + copy.sf, own[0] + own[4], address % 128);
        }",
    )?;
    assert_eq!(cl.result::<[u32; 4]>(&mut kernel, &[&Local(3), &Local(128)])?, [2, 4, 6, 0]);
    Ok(())
}

#[apply(on_each_device)]
fn all_of_local_memory_is_usable_and_no_more(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void k(global uint *out, local volatile uint *room, uint words) {
            for (uint i = 0; i < words; i++) room[i] = i;
            for (uint i = 0; i < words; i++) *out += room[i] == i;
        }",
    )?;
    let size = cl.device.info(CL_DEVICE_LOCAL_MEM_SIZE).value::<u64>()? as usize;
    let words = size as u32 / 4;
    assert_eq!(cl.result::<u32>(&mut kernel, &[&Local(size), &words])?, words);
    // The last would be 4 bytes if it were cut to the device's `size_t`.
    for too_much in [size + 4, (1 << 32) + 4] {
        fails(cl.result::<u32>(&mut kernel, &[&Local(too_much), &1_u32]), CL_OUT_OF_RESOURCES);
    }
    Ok(())
}

#[apply(on_each_device)]
fn one_buffer_may_be_passed_twice(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void k(global uint *out, global const uint *in, uint shift) {
            for (uint i = 0; i < 255; i++) out[i + shift] = in[i] + 1;
        }",
    )?;
    let same_buffer = cl.zeros::<u32>(256)?;
    cl.run(&mut kernel, 1, &[&same_buffer, &same_buffer, &1_u32])?;
    same(&cl.read::<u32>(&same_buffer)?, 0..256);

    let (out, apart) = (cl.zeros::<u32>(255)?, cl.zeros::<u32>(255)?);
    cl.run(&mut kernel, 1, &[&out, &apart, &0_u32])?;
    same(&cl.read::<u32>(&out)?, [1; 255]);
    Ok(())
}

#[apply(on_each_device)]
fn an_item_reads_what_it_wrote_through_another_argument(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void k(global uint *to, global const uint *from) {
            size_t i = get_global_id(0);
            to[2 * i] = from[2 * i + 1] + 5;
            to[2 * i + 1] = from[2 * i] + 1;
        }",
    )?;
    let same_buffer = cl.zeros::<u32>(1024)?;
    cl.run(&mut kernel, 512, &[&same_buffer, &same_buffer])?;
    same(&cl.read::<u32>(&same_buffer)?, [5, 6].repeat(512));
    Ok(())
}

#[apply(on_each_device)]
fn vectors_in_structures_are_aligned_in_every_kind_of_memory(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "typedef struct { uint before; uint4 vector; uint after; } Record;
        constant Record table[] = {{1, (uint4)(2, 3, 4, 5), 6}, {7, (uint4)(8, 9, 10, 11), 12}};
        __attribute__((noinline)) uint last(Record record, uint lane) {
            record.vector[lane] = 0;
            return record.after + record.vector.w;
        }
        kernel void k(global Record *out, uint one) {
            Record own[] = {table[one - 1], table[one]};
            own[one].after = last(table[one], one);
            out[one] = own[one];
        }",
    )?;
    let out = cl.zeros::<u32>(24)?;
    cl.run(&mut kernel, 1, &[&out, &1_u32])?;
    let words = cl.read::<u32>(&out)?;
    assert_eq!((words[12], &words[16..21]), (7, &[8, 9, 10, 11, 23][..]));
    Ok(())
}
