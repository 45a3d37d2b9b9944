//! Turns the arguments of a run into the core's `ups_arg`s.

use crate::closure::{Call, Panics};
use crate::error::refuse;
use crate::memory::Region;
use crate::slot::{Slot, Value, for_tuples};
use crate::{Context, Item, Result, Type, sys};
use std::any::TypeId;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;

#[derive(Clone, Copy)]
pub enum Stream<'a> {
    /// The legacy default stream, which orders all that is done to a `Buffer`.
    Default,
    /// The caller has promised the ordering.
    Raw(*mut c_void, PhantomData<&'a ()>),
    #[cfg(feature = "cudarc")]
    Cudarc(&'a cudarc::driver::CudaStream),
}

/// One call of `ups_plan_run`. No other crate can name it, which seals the traits that take it.
pub struct Run<'a> {
    pub(crate) context: &'a Context,
    pub(crate) stream: Stream<'a>,
    pub(crate) panics: Panics,
}

/// An argument that has passed Rust's checks.
pub enum Bound<'a> {
    Value(sys::ups_arg),
    Shared(Region<'a>),
    Exclusive(Region<'a>, TypeId),
    SameAs(usize, TypeId),
    /// With the `size` of its `ups_arg`.
    Call(Call, usize),
}

impl Bound<'_> {
    fn value<T>(value: &T) -> Self {
        Self::Value(sys::ups_arg { data: ptr::from_ref(value).cast_mut().cast(), size: size_of::<T>() })
    }

    #[inline]
    pub(crate) fn raw(&self, all: &[Self]) -> Result<sys::ups_arg> {
        match self {
            Self::Value(arg) => Ok(*arg),
            Self::Shared(region) | Self::Exclusive(region, _) => Ok(region.arg),
            Self::Call(call, size) => {
                Ok(sys::ups_arg { data: ptr::from_ref(call).cast_mut().cast(), size: *size })
            }
            Self::SameAs(index, wanted) => match all.get(*index) {
                Some(Self::Exclusive(region, item)) if item == wanted => Ok(region.arg),
                _ => refuse(format!(
                    "SameAs({index}) needs argument {index} to be mutable memory of the output's type"
                )),
            },
        }
    }
}

/// What the [`Slot`] `S` takes.
#[diagnostic::on_unimplemented(message = "the slot `{S}` does not take `{Self}`")]
pub trait Argument<S> {
    #[doc(hidden)]
    fn bind<'a>(&'a mut self, run: &'a Run) -> Result<Bound<'a>>;
}

impl<T: Item> Argument<Value<T>> for T {
    fn bind<'a>(&'a mut self, _: &'a Run) -> Result<Bound<'a>> {
        Ok(Bound::value(self))
    }
}

/// Where the items of a [`strided`](crate::Iter::strided) array lie in its memory. It is its own slot.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Layout<T, const RANK: usize> {
    offset: i64,
    extents: [i64; RANK],
    strides: [i64; RANK],
    item: PhantomData<T>,
}

impl<T, const RANK: usize> Layout<T, RANK> {
    /// `offset` and `strides` count items, so that no item can be read from the middle of another.
    pub fn new(offset: usize, extents: [usize; RANK], strides: [isize; RANK]) -> Self {
        // What saturates is out of bounds, which the core refuses.
        let signed = |number| i64::try_from(number).unwrap_or(i64::MAX);
        let bytes = |items: i64| items.saturating_mul(size_of::<T>() as i64);
        let strides = strides.map(|stride| bytes(stride as i64));
        Self { offset: bytes(signed(offset)), extents: extents.map(signed), strides, item: PhantomData }
    }
}

impl<T, const RANK: usize> Slot for Layout<T, RANK> {
    const KIND: i32 = sys::UPS_SLOT_VALUE;
    const IS_OUTPUT: bool = false;
    fn describe() -> Result<Type> {
        Type::opaque::<Self>()
    }
}

impl<T, const RANK: usize> Argument<Self> for Layout<T, RANK> {
    fn bind<'a>(&'a mut self, _: &'a Run) -> Result<Bound<'a>> {
        Ok(Bound::value(self))
    }
}

/// A tuple with an [`Argument`] for each of the slots `S`.
#[diagnostic::on_unimplemented(message = "a run takes a tuple with one argument for each of `{S}`")]
pub trait Arguments<S> {
    #[doc(hidden)]
    fn launch(self, run: &Run, launch: impl FnOnce(&[sys::ups_arg]) -> Result<()>) -> Result<()>;
}

/// `bound` stays in place until the core has returned, since the `ups_arg`s point into it.
fn launch_bound<const N: usize>(
    bound: [Bound; N],
    launch: impl FnOnce(&[sys::ups_arg]) -> Result<()>,
) -> Result<()> {
    let mut args = [sys::ups_arg { data: ptr::null_mut(), size: 0 }; N];
    for (arg, one) in args.iter_mut().zip(&bound) {
        *arg = one.raw(&bound)?;
    }
    launch(&args)
}

macro_rules! tuple {
    ($($slot:ident $value:ident $argument:ident),*) => {
        impl<$($slot, $argument: Argument<$slot>),*> Arguments<($($slot,)*)> for ($($argument,)*) {
            fn launch(self, run: &Run, launch: impl FnOnce(&[sys::ups_arg]) -> Result<()>) -> Result<()> {
                let ($(mut $value,)*) = self;
                launch_bound([$($value.bind(run)?),*], launch)
            }
        }
    };
}
for_tuples!(tuple);
