use zerocopy::{FromBytes, Immutable, IntoBytes};

/// A type that means the same in Rust and in a kernel.
///
/// | OpenCL C | Rust |
/// |---|---|
/// | `char` to `ulong`, `float`, `double` | `i8` to `u64`, `f32`, `f64` |
/// | `half` | `u16`, its bits |
/// | `float4` | `[f32; 4]`. So is `float3`, which takes the room of four |
///
/// `usize` and `bool` are left out, as their sizes differ between the two. A struct needs the
/// derives of `zerocopy` 0.8, which refuse padding, and the same layout as in the kernel:
///
/// ```
/// # use sidecore_runtime::{Array, Element, Kernel, Program, Queue, Range};
/// use zerocopy::{FromBytes, Immutable, IntoBytes};
///
/// #[derive(Clone, Copy, FromBytes, Immutable, IntoBytes)]
/// #[repr(C)]
/// struct Peak {
///     bin: u32,
///     power: f32,
/// }
/// impl Element for Peak {}
///
/// let source = "typedef struct { uint bin; float power; } peak;
///               kernel void louder(global peak *p, peak by) { p->power *= by.power; }";
/// # let queue = Queue::open()?;
/// let mut louder = Kernel::new(&Program::compile(queue.context(), source, "")?, "louder")?;
/// let peak = Peak { bin: 5, power: 3.0 };
/// let peaks = Array::from_slice(queue.context(), &[peak])?;
/// queue.run(&mut louder, &Range::new(&[1]), &[&peaks, &peak])?;
/// assert_eq!(peaks.to_vec(&queue)?[0].power, 9.0);
/// # Ok::<(), sidecore_runtime::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    note = "kernels take integers of a fixed size, floats, arrays of those, and structs that implement `Element`"
)]
pub trait Element: FromBytes + IntoBytes + Immutable + Copy {
    /// The scalar of OpenCL C that all of it is made of, if there is one. With `Some("float")`, a
    /// struct of two floats can be passed as a `float2`.
    const SCALAR: Option<&'static str> = None;
}

macro_rules! scalars {
    ($($rust:ty = $name:literal),*) => {
        $(impl Element for $rust {
            const SCALAR: Option<&'static str> = Some($name);
        })*

        /// The scalar that a type such as `float4*` is made of; none for a struct or `void`.
        fn scalar_of(type_name: &str) -> Option<&'static str> {
            match type_name.trim_end_matches(|it| matches!(it, '*' | '0'..='9')) {
                "half" => u16::SCALAR,
                $($name => Some($name),)*
                _ => None,
            }
        }
    };
}

scalars!(
    i8 = "char",
    u8 = "uchar",
    i16 = "short",
    u16 = "ushort",
    i32 = "int",
    u32 = "uint",
    i64 = "long",
    u64 = "ulong",
    f32 = "float",
    f64 = "double"
);

impl<T: Element, const N: usize> Element for [T; N] {
    const SCALAR: Option<&'static str> = T::SCALAR;
}

/// Whether `T` can stand for a kernel's type, or for what that points to. A binary does not record
/// the fields of a struct, so anything passes for one.
#[inline]
pub(super) fn stands_for<T: Element>(type_name: &str) -> bool {
    scalar_of(type_name).is_none_or(|scalar| T::SCALAR == Some(scalar))
}
