//! What a plan takes when it runs. A plan's type is a tuple of these, as in `Plan<(In<i32>, Out<i32>)>`.
//!
//! While a description grows, its slots form a nested list such as `(A, (B, ()))`.

use crate::closure::Call;
use crate::{Item, Result, Type, sys};
use std::marker::PhantomData;

/// One argument of a run.
pub trait Slot {
    #[doc(hidden)]
    const KIND: i32;
    #[doc(hidden)]
    const IS_OUTPUT: bool;
    #[doc(hidden)]
    fn describe() -> Result<Type>;
}

macro_rules! slots {
    ($(
        $(#[$doc:meta])*
        $name:ident<$t:ident $(: $bound:ident)?> = $kind:ident, $is_output:expr, $describe:expr;
    )*) => {$(
        $(#[$doc])*
        pub struct $name<$t>(PhantomData<$t>);

        impl<$t $(: $bound)?> Slot for $name<$t> {
            const KIND: i32 = sys::$kind;
            const IS_OUTPUT: bool = $is_output;
            fn describe() -> Result<Type> {
                $describe
            }
        }
    )*};
}
slots! {
    /// Takes a reference to [`Memory`](crate::Memory).
    In<T: Item> = UPS_SLOT_BUFFER, false, T::describe();
    /// Takes a mutable reference to [`MemoryMut`](crate::MemoryMut), or [`SameAs`](crate::SameAs).
    Out<T: Item> = UPS_SLOT_BUFFER, true, T::describe();
    /// Takes a `T`.
    Value<T: Item> = UPS_SLOT_VALUE, false, T::describe();
    /// Takes a [`Callback`](crate::Callback) of an `FnMut(usize) -> T`.
    Get<T: Item> = UPS_SLOT_CALLBACK, false, T::describe();
    /// Takes a [`Callback`](crate::Callback) of an `FnMut(usize, T)`.
    Put<T: Item> = UPS_SLOT_CALLBACK, true, T::describe();
    /// Takes a `Sync` closure with the signature `F`.
    Closure<F> = UPS_SLOT_VALUE, false, Type::opaque::<Call>();
}

/// A nested list of slots.
pub trait List {
    /// This list, and then another.
    type Then<Next: List>: List;
}

impl List for () {
    type Then<Next: List> = Next;
}

impl<Head, Tail: List> List for (Head, Tail) {
    type Then<Next: List> = (Head, Tail::Then<Next>);
}

/// The list of one slot.
pub type One<S> = (S, ());
/// The slots of `A`, and then those of `B`.
pub type Join<A, B> = <A as List>::Then<B>;

/// A list of up to 20 slots.
#[diagnostic::on_unimplemented(message = "a plan has from 1 to 20 slots")]
pub trait Flatten {
    /// The same slots, as a flat tuple.
    type Tuple;
}

/// A flat tuple of slots.
pub trait Slots {
    #[doc(hidden)]
    fn describe() -> Result<Vec<(i32, bool, Type)>>;
}

/// Calls `$each!(S0 a0 A0, S1 a1 A1, ...)` for tuples of every length.
macro_rules! for_tuples {
    ($each:ident) => {
        for_tuples!($each: S0 a0 A0, S1 a1 A1, S2 a2 A2, S3 a3 A3, S4 a4 A4, S5 a5 A5, S6 a6 A6, S7 a7 A7,
            S8 a8 A8, S9 a9 A9, S10 a10 A10, S11 a11 A11, S12 a12 A12, S13 a13 A13, S14 a14 A14,
            S15 a15 A15, S16 a16 A16, S17 a17 A17, S18 a18 A18, S19 a19 A19);
    };
    ($each:ident: $($first:ident)+ $(, $($rest:ident)+)*) => {
        $each!($($first)+ $(, $($rest)+)*);
        for_tuples!($each: $($($rest)+),*);
    };
    ($each:ident:) => {};
}
pub(crate) use for_tuples;

macro_rules! nested {
    () => { () };
    ($head:ident $($tail:ident)*) => { ($head, nested!($($tail)*)) };
}

macro_rules! tuple {
    ($($slot:ident $_value:ident $_argument:ident),*) => {
        impl<$($slot),*> Flatten for nested!($($slot)*) {
            type Tuple = ($($slot,)*);
        }

        impl<$($slot: Slot),*> Slots for ($($slot,)*) {
            fn describe() -> Result<Vec<(i32, bool, Type)>> {
                Ok(vec![$(($slot::KIND, $slot::IS_OUTPUT, $slot::describe()?)),*])
            }
        }
    };
}
for_tuples!(tuple);
