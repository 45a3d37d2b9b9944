use crate::handle::{Handle, c_string};
use crate::{Result, sys};
use std::ptr;
use std::sync::Arc;

/// A type that plans can hold: numbers, `bool`, arrays, and structs with `#[derive(Item)]`.
///
/// Operators and conversions make values field by field, so a struct must not rely on an invariant among
/// its fields.
///
/// # Safety
/// `describe` must give the type's true layout, and every value of the described type must be valid,
/// zeros included.
pub unsafe trait Item: Copy + Send + Sync + 'static {
    /// Whether any part is an [`F16`] or a [`Bf16`], which an operator may be given as `f32`.
    const HAS_HALF: bool = false;
    /// The layout, in the core's terms.
    fn describe() -> Result<Type>;
}

/// The layout of an [`Item`].
#[derive(Clone)]
pub struct Type(Arc<Handle<sys::ups_type>>);

impl Type {
    /// `T` as a struct, with the name, type and offset of each field.
    pub fn structure<T>(fields: &[(Option<&str>, Type, usize)]) -> Result<Self> {
        let names =
            fields.iter().map(|field| field.0.map(c_string).transpose()).collect::<Result<Vec<_>>>()?;
        let fields: Vec<_> = std::iter::zip(&names, fields)
            .map(|(name, (_, field, offset))| sys::ups_field {
                name: name.as_ref().map_or(ptr::null(), |name| name.as_ptr()),
                r#type: field.raw(),
                offset: *offset,
            })
            .collect();
        // SAFETY: the fields and their names outlive the call.
        Handle::new(sys::ups_type_free, |made, error| unsafe {
            sys::ups_type_new_struct(
                fields.as_ptr(),
                fields.len(),
                size_of::<T>(),
                align_of::<T>(),
                made,
                error,
            )
        })
        .map(Self)
    }

    /// Not for items: the core checks no more than the size of a zip that has an opaque part.
    pub(crate) fn opaque<T>() -> Result<Self> {
        // SAFETY: the core checks the numbers.
        Handle::new(sys::ups_type_free, |made, error| unsafe {
            sys::ups_type_new_opaque(size_of::<T>(), align_of::<T>(), made, error)
        })
        .map(Self)
    }

    pub(crate) fn raw(&self) -> *const sys::ups_type {
        self.0.raw
    }

    /// As far as the core's getters show: a scalar matches itself, and other types their size and alignment.
    pub(crate) unsafe fn resembles(&self, other: *const sys::ups_type) -> bool {
        // SAFETY: both types live.
        let summary = |raw| unsafe {
            let scalar =
                (sys::UPS_BOOL..=sys::UPS_COMPLEX128).find(|&kind| sys::ups_type_scalar(kind) == raw);
            (scalar, sys::ups_type_size(raw), sys::ups_type_alignment(raw))
        };
        summary(self.raw()) == summary(other)
    }
}

/// The bits of an IEEE half-precision number.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct F16(pub u16);

/// The bits of a bfloat16.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bf16(pub u16);

/// A complex number of `f32` or `f64`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Complex<T> {
    /// The real part.
    pub re: T,
    /// The imaginary part.
    pub im: T,
}

macro_rules! scalars {
    ($($scalar:ty = $kind:expr),*) => {$(
        // SAFETY: the core's scalar has the same layout, and writes a bool only as 0 or 1.
        unsafe impl Item for $scalar {
            const HAS_HALF: bool = matches!($kind, sys::UPS_FLOAT16 | sys::UPS_BFLOAT16);
            fn describe() -> Result<Type> {
                // SAFETY: any kind may be asked for.
                Ok(Type(Handle::immortal(unsafe { sys::ups_type_scalar($kind) })))
            }
        }
    )*};
}
scalars! {
    bool = sys::UPS_BOOL,
    i8 = sys::UPS_INT8, i16 = sys::UPS_INT16, i32 = sys::UPS_INT32, i64 = sys::UPS_INT64,
    u8 = sys::UPS_UINT8, u16 = sys::UPS_UINT16, u32 = sys::UPS_UINT32, u64 = sys::UPS_UINT64,
    F16 = sys::UPS_FLOAT16, Bf16 = sys::UPS_BFLOAT16, f32 = sys::UPS_FLOAT32, f64 = sys::UPS_FLOAT64,
    Complex<f32> = sys::UPS_COMPLEX64, Complex<f64> = sys::UPS_COMPLEX128
}
#[cfg(target_pointer_width = "64")]
scalars! { isize = sys::UPS_INT64, usize = sys::UPS_UINT64 }

// SAFETY: Rust and C lay arrays out alike.
unsafe impl<T: Item, const N: usize> Item for [T; N] {
    const HAS_HALF: bool = T::HAS_HALF;
    fn describe() -> Result<Type> {
        let element = T::describe()?;
        // SAFETY: the element's type outlives the call.
        Handle::new(sys::ups_type_free, |made, error| unsafe {
            sys::ups_type_new_array(element.raw(), N, made, error)
        })
        .map(Type)
    }
}

macro_rules! zips {
    ($($name:ident<$($part:ident),*>),*) => {$(
        /// The item of a [`zip`](crate::zip): a tuple with C's layout.
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, upsweep_derive::Item)]
        pub struct $name<$($part),*>($(pub $part),*);
    )*};
}
zips!(Zip1<A>, Zip2<A, B>, Zip3<A, B, C>, Zip4<A, B, C, D>);
