//! How the core calls Rust. A plan holds a dispatcher for a signature, and each run gives it a [`Call`] that
//! leads on to a trampoline made for that one closure.

use crate::argument::{Bound, Run};
use crate::slot::{Closure, Get, Put};
use crate::{Argument, Item, Result, sys};
use std::any::Any;
use std::mem::{self, transmute};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

/// The panics of one run's closures.
#[derive(Default)]
pub struct Panics {
    any: AtomicBool,
    // Dropping a payload can panic too, so all are kept until the core has returned.
    payloads: Mutex<Vec<Box<dyn Any + Send>>>,
}

impl Panics {
    #[inline]
    pub(crate) fn resume(self) {
        if self.any.into_inner() {
            let payload = self.payloads.into_inner().unwrap().swap_remove(0);
            resume_unwind(payload)
        }
    }

    #[cold]
    fn keep(&self, payload: Box<dyn Any + Send>) {
        self.any.store(true, Ordering::Relaxed);
        self.payloads.lock().unwrap().push(payload);
    }
}

#[repr(C)]
pub struct Call {
    trampoline: *const (),
    closure: *mut (),
    panics: *const Panics,
}

impl Call {
    fn bound<'a, F>(
        trampoline: *const (),
        closure: &'a mut F,
        size: usize,
        run: &'a Run,
    ) -> Result<Bound<'a>> {
        Ok(Bound::Call(
            Self { trampoline, closure: ptr::from_mut(closure).cast(), panics: &run.panics },
            size,
        ))
    }

    /// The core cannot stop part-way, so from the first panic on it is given zeros. `R` is an item or `()`.
    #[inline]
    unsafe fn guarded<R>(&self, body: impl FnOnce() -> R) -> R {
        // SAFETY: the run outlives its calls.
        let panics = unsafe { &*self.panics };
        if !panics.any.load(Ordering::Relaxed) {
            match catch_unwind(AssertUnwindSafe(body)) {
                Ok(result) => return result,
                Err(payload) => panics.keep(payload),
            }
        }
        // SAFETY: zeros are a valid item.
        unsafe { mem::zeroed() }
    }
}

fn erase(function: *const ()) -> sys::ups_function {
    // SAFETY: the core casts it back before it calls.
    unsafe { transmute(function) }
}

pub struct Dispatcher(pub(crate) sys::ups_function);

/// The `fn` types that describe operators: one to four items, and an item or nothing as the result.
pub trait Signature {
    #[doc(hidden)]
    const HAS_HALF: bool;
    #[doc(hidden)]
    fn dispatcher() -> Dispatcher;
}

macro_rules! signature {
    ($($value:ident: $item:ident),*) => {
        signature!($($value: $item),*;);
        signature!($($value: $item),*; result: R);
    };
    ($($value:ident: $item:ident),*; $($result:ident: $r:ident)?) => {
        impl<$($item: Item,)* $($r: Item)?> Signature for fn($($item),*) $(-> $r)? {
            const HAS_HALF: bool = $($item::HAS_HALF)||* $(|| $r::HAS_HALF)?;
            fn dispatcher() -> Dispatcher {
                unsafe extern "C" fn dispatch<$($item,)* $($r)?>(
                    call: &Call, $($value: *const $item,)* $($result: *mut $r)?
                ) {
                    // SAFETY: the slot takes only closures of this signature.
                    unsafe {
                        let next: unsafe extern "C" fn(&Call, $(*const $item,)* $(*mut $r)?) =
                            transmute(call.trampoline);
                        next(call, $($value,)* $($result)?)
                    }
                }
                Dispatcher(erase(dispatch::<$($item,)* $($r)?> as _))
            }
        }

        impl<F, $($item: Item,)* $($r: Item)?> Argument<Closure<fn($($item),*) $(-> $r)?>> for F
        where
            F: Fn($($item),*) $(-> $r)? + Sync,
        {
            fn bind<'a>(&'a mut self, run: &'a Run) -> Result<Bound<'a>> {
                unsafe extern "C" fn trampoline<F, $($item,)* $($r)?>(
                    call: &Call, $($value: *const $item,)* $($result: *mut $r)?
                )
                where
                    F: Fn($($item),*) $(-> $r)?,
                {
                    // SAFETY: the plan's types are the signature's, and the closure outlives the run.
                    unsafe {
                        let _value = call.guarded(|| (*call.closure.cast::<F>())($($value.read_unaligned()),*));
                        $($result.write_unaligned(_value);)?
                    }
                }
                Call::bound(trampoline::<F, $($item,)* $($r)?> as _, self, size_of::<Call>(), run)
            }
        }
    };
}
signature!(a: A);
signature!(a: A, b: B);
signature!(a: A, b: B, c: C);
signature!(a: A, b: B, c: C, d: D);

/// The argument of a [`callback`](crate::Iter::callback) iterator: its number of items, and the closure that
/// gives or takes the item at an index. The calls come in order, on the thread of the run.
pub struct Callback<F>(pub usize, pub F);

pub(crate) fn get_dispatcher<T>() -> sys::ups_function {
    unsafe extern "C" fn dispatch<T>(call: &Call, index: u64) -> T {
        // SAFETY: the slot takes only the trampoline below.
        unsafe { transmute::<*const (), unsafe fn(&Call, usize) -> T>(call.trampoline)(call, index as usize) }
    }
    erase(dispatch::<T> as _)
}

impl<T: Item, F: FnMut(usize) -> T> Argument<Get<T>> for Callback<F> {
    fn bind<'a>(&'a mut self, run: &'a Run) -> Result<Bound<'a>> {
        unsafe fn trampoline<T, F: FnMut(usize) -> T>(call: &Call, index: usize) -> T {
            // SAFETY: the run has borrowed the closure, and makes one call at a time.
            unsafe { call.guarded(|| (*call.closure.cast::<F>())(index)) }
        }
        Call::bound(trampoline::<T, F> as _, &mut self.1, self.0, run)
    }
}

pub(crate) fn put_dispatcher<T>() -> sys::ups_function {
    unsafe extern "C" fn dispatch<T>(call: &Call, index: u64, item: T) {
        // SAFETY: the slot takes only the trampoline below.
        unsafe {
            transmute::<*const (), unsafe fn(&Call, usize, T)>(call.trampoline)(call, index as usize, item)
        }
    }
    erase(dispatch::<T> as _)
}

impl<T: Item, F: FnMut(usize, T)> Argument<Put<T>> for Callback<F> {
    fn bind<'a>(&'a mut self, run: &'a Run) -> Result<Bound<'a>> {
        unsafe fn trampoline<T, F: FnMut(usize, T)>(call: &Call, index: usize, item: T) {
            // SAFETY: the run has borrowed the closure, and makes one call at a time.
            unsafe { call.guarded(|| (*call.closure.cast::<F>())(index, item)) }
        }
        Call::bound(trampoline::<T, F> as _, &mut self.1, self.0, run)
    }
}
