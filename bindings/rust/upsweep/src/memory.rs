//! What can fill a buffer slot.

use crate::argument::{Bound, Run};
use crate::error::refuse;
use crate::slot::{In, Out};
use crate::{Argument, Item, Result, sys};
use std::any::TypeId;
use std::marker::PhantomData;

pub struct Region<'a> {
    pub(crate) arg: sys::ups_arg,
    /// Records the run in a cudarc buffer when it is dropped.
    #[cfg(feature = "cudarc")]
    pub(crate) guard: Option<cudarc::driver::SyncOnDrop<'a>>,
    loan: PhantomData<&'a ()>,
}

impl Region<'_> {
    pub(crate) fn new<T>(start: *const T, len: usize) -> Self {
        Self {
            arg: sys::ups_arg { data: start.cast_mut().cast(), size: len * size_of::<T>() },
            #[cfg(feature = "cudarc")]
            guard: None,
            loan: PhantomData,
        }
    }
}

/// Items that a run can read: a slice, array or `Vec` on the CPU, a [`Buffer`](crate::Buffer), a
/// [`RawSlice`], or a slice or view of cudarc's.
pub trait Memory<T> {
    #[doc(hidden)]
    fn lend<'a>(&'a self, run: &'a Run) -> Result<Region<'a>>;
}

/// Items that a run can write.
pub trait MemoryMut<T> {
    #[doc(hidden)]
    fn lend_mut<'a>(&'a mut self, run: &'a Run) -> Result<Region<'a>>;
}

/// Some GPUs can reach host memory, but their work would outlast the borrow.
#[inline]
fn require_host(run: &Run) -> Result<()> {
    match run.context.target() {
        "host" => Ok(()),
        target => refuse(format!("a slice is for the CPU, and the plan is for {target}; use a Buffer")),
    }
}

macro_rules! host_memory {
    ($($memory:ty $(where $length:ident)?),*) => {$(
        impl<T $(, const $length: usize)?> Memory<T> for $memory {
            fn lend<'a>(&'a self, run: &'a Run) -> Result<Region<'a>> {
                require_host(run).map(|()| Region::new(self.as_ptr(), self.len()))
            }
        }

        impl<T $(, const $length: usize)?> MemoryMut<T> for $memory {
            fn lend_mut<'a>(&'a mut self, run: &'a Run) -> Result<Region<'a>> {
                let len = self.len();
                require_host(run).map(|()| Region::new(self.as_mut_ptr(), len))
            }
        }
    )*};
}
host_memory!([T], Vec<T>, [T; N] where N);

/// Memory that another library owns.
#[derive(Debug)]
pub struct RawSlice<T> {
    start: *mut T,
    len: usize,
}

impl<T> RawSlice<T> {
    /// # Safety
    /// Until the end of each run that is given this slice, it must be `len` valid items that the plan's
    /// target can reach, and nothing else may write them, or read those that the run writes.
    pub unsafe fn new(start: *mut T, len: usize) -> Self {
        Self { start, len }
    }
}

impl<T> Memory<T> for RawSlice<T> {
    fn lend<'a>(&'a self, _: &'a Run) -> Result<Region<'a>> {
        Ok(Region::new(self.start, self.len))
    }
}

impl<T> MemoryMut<T> for RawSlice<T> {
    fn lend_mut<'a>(&'a mut self, run: &'a Run) -> Result<Region<'a>> {
        self.lend(run)
    }
}

impl<T: Item, M: Memory<T> + ?Sized> Argument<In<T>> for &M {
    fn bind<'a>(&'a mut self, run: &'a Run) -> Result<Bound<'a>> {
        self.lend(run).map(Bound::Shared)
    }
}

impl<T: Item, M: MemoryMut<T> + ?Sized> Argument<Out<T>> for &mut M {
    fn bind<'a>(&'a mut self, run: &'a Run) -> Result<Bound<'a>> {
        Ok(Bound::Exclusive(self.lend_mut(run)?, TypeId::of::<T>()))
    }
}

impl<T: Item, M: MemoryMut<T> + ?Sized> Argument<In<T>> for &mut M {
    fn bind<'a>(&'a mut self, run: &'a Run) -> Result<Bound<'a>> {
        Argument::<Out<T>>::bind(self, run)
    }
}

/// An output that is the memory of the argument with this index, which is given as `&mut`: a run in place.
#[derive(Clone, Copy, Debug)]
pub struct SameAs(pub usize);

impl<T: Item> Argument<Out<T>> for SameAs {
    fn bind<'a>(&'a mut self, _: &'a Run) -> Result<Bound<'a>> {
        Ok(Bound::SameAs(self.0, TypeId::of::<T>()))
    }
}
