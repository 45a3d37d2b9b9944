use crate::closure::{get_dispatcher, put_dispatcher};
use crate::handle::{Handle, Part};
use crate::slot::{Get, In, Join, List, One, Out, Put, Value};
use crate::{Builtin, Code, Item, Layout, Op, Result, Zip1, Zip2, Zip3, Zip4, sys};
use std::marker::PhantomData;
use std::sync::Arc;

/// Describes a sequence of `T` that is read or written, and holds no values: each run supplies those through
/// the slots `S`. A mistake in it is reported when its plan is built.
pub struct Iter<D, T, S> {
    pub(crate) part: Part<sys::ups_iter>,
    types: PhantomData<fn(D, T, S) -> (D, T, S)>,
}

/// An iterator that a plan reads.
pub type Input<T, S = ()> = Iter<Reads, T, S>;
/// An iterator that a plan writes.
pub type Output<T, S = ()> = Iter<Writes, T, S>;

/// The direction of an [`Input`].
pub enum Reads {}
/// The direction of an [`Output`].
pub enum Writes {}

/// [`Reads`] or [`Writes`]. A plan accepts an iterator of no other direction.
pub trait Direction {
    /// The slot for its memory.
    type Memory<T>;
}

impl Direction for Reads {
    type Memory<T> = In<T>;
}

impl Direction for Writes {
    type Memory<T> = Out<T>;
}

/// Calls a constructor of the core, once the handles named after `with` have been made.
macro_rules! make {
    ($constructor:ident($($argument:expr),*) with $($name:ident = $handle:expr),*) => {
        Iter::of(|| {
            $(let $name = $handle?;)*
            // SAFETY: the arguments are numbers and live handles.
            Handle::new(sys::ups_iter_free, |iter, error| unsafe { sys::$constructor($($argument,)* iter, error) })
        })
    };
}

impl<D, T, S> Iter<D, T, S> {
    fn of(make: impl FnOnce() -> Part<sys::ups_iter>) -> Self {
        Self { part: make(), types: PhantomData }
    }
}

impl<D, T, S> Clone for Iter<D, T, S> {
    fn clone(&self) -> Self {
        Self::of(|| self.part.clone())
    }
}

// The constructors hang on the iterator with no slots, so that `Input::<f32>::pointer()` needs no more types.
impl<D: Direction, T: Item> Iter<D, T, ()> {
    /// Items side by side. Slot: the memory.
    pub fn pointer() -> Iter<D, T, One<D::Memory<T>>> {
        make!(ups_iter_new_pointer(item.raw()) with item = T::describe())
    }

    /// The items of an array, with the last index varying fastest. Slots: the memory and a [`Layout`].
    pub fn strided<const RANK: usize>() -> Iter<D, T, (D::Memory<T>, One<Layout<T, RANK>>)> {
        make!(ups_iter_new_strided(item.raw(), RANK) with item = T::describe())
    }

    /// Item `i` is found by copying the state, calling `advance(State *, const uint64_t *i)` on the copy, and
    /// then `access(State *, T *)`, which reads or writes. Slot: the state.
    ///
    /// # Safety
    /// As for [`Op::with_state`].
    pub unsafe fn custom<State: Item>(advance: &Code, access: &Code) -> Iter<D, T, One<Value<State>>> {
        let operator = |code: &Code| code.clone().by_pointer().operator(None);
        Iter::of(|| {
            let (item, state) = (T::describe()?, State::describe()?);
            let (advance, access) = (operator(advance)?, operator(access)?);
            let desc = sys::ups_custom_desc {
                r#type: item.raw(),
                state: state.raw(),
                advance: advance.raw,
                read: access.raw,
                write: access.raw,
                ..Default::default()
            };
            // SAFETY: the handles outlive the call.
            Handle::new(sys::ups_iter_free, |iter, error| unsafe {
                sys::ups_iter_new_custom(&desc, iter, error)
            })
        })
    }
}

impl<T: Item> Input<T> {
    /// `start`, `start + 1`, ... Slot: `start`.
    pub fn counting() -> Input<T, One<Value<T>>> {
        make!(ups_iter_new_counting(item.raw()) with item = T::describe())
    }

    /// One value at every index. Slot: the value.
    pub fn constant() -> Input<T, One<Value<T>>> {
        make!(ups_iter_new_constant(item.raw()) with item = T::describe())
    }

    /// Items that a closure gives. Slot: a [`Callback`](crate::Callback).
    pub fn callback() -> Input<T, One<Get<T>>> {
        make!(ups_iter_new_callback(item.raw(), get_dispatcher::<T>(), None) with item = T::describe())
    }
}

impl<T: Item> Output<T> {
    /// Drops what it is given.
    pub fn discard() -> Self {
        make!(ups_iter_new_discard(item.raw()) with item = T::describe())
    }

    /// Items that a closure takes. Slot: a [`Callback`](crate::Callback).
    pub fn callback() -> Output<T, One<Put<T>>> {
        make!(ups_iter_new_callback(item.raw(), None, put_dispatcher::<T>()) with item = T::describe())
    }
}

impl<D, T, S: List> Iter<D, T, S> {
    /// `self[length - 1 - i]`. Adds the slot `length`.
    pub fn reverse(self) -> Iter<D, T, Join<S, One<Value<usize>>>> {
        make!(ups_iter_new_reverse(base.raw) with base = self.part)
    }

    /// `self[indices[i]]`. An index out of bounds reads as zeros and writes nothing. An item that is written
    /// twice ends with the bytes of either value.
    pub fn permute<I, P: List>(self, indices: Input<I, P>) -> Iter<D, T, Join<S, P>> {
        make!(ups_iter_new_permutation(values.raw, indices.raw) with values = self.part, indices = indices.part)
    }
}

impl<T: Item, S: List> Input<T, S> {
    /// `op(self[i])`.
    pub fn map<R: Item, P: List>(self, op: impl Into<Op<fn(T) -> R, P>>) -> Input<R, Join<S, P>> {
        map((self,), op)
    }

    /// The items, converted to `R`: numbers by value, and structs part by part.
    pub fn cast<R: Item>(self) -> Input<R, S> {
        Iter::of(|| self.map::<R, ()>(Builtin::Identity).part)
    }
}

impl<T: Item, S: List> Output<T, S> {
    /// Takes an `A` and stores `op(a)`.
    pub fn map<A: Item, P: List>(self, op: impl Into<Op<fn(A) -> T, P>>) -> Output<A, Join<S, P>> {
        make!(ups_iter_new_output_transform(output.raw, op.raw, item.raw())
            with output = self.part, op = op.into().part, item = A::describe())
    }

    /// Takes an `A` and stores it converted, as [`Input::cast`] does.
    pub fn cast<A: Item>(self) -> Output<A, S> {
        Iter::of(|| self.map::<A, ()>(Builtin::Identity).part)
    }
}

/// Handles, and the array of their addresses that the core takes.
pub struct Handles {
    pub(crate) raw: Vec<*const sys::ups_iter>,
    _owners: Vec<Arc<Handle<sys::ups_iter>>>,
}

/// A tuple of one to four iterators of the direction `D`.
pub trait Parts<D> {
    /// The slots of all, in order.
    type Slots: List;
    /// The signature of an operator that takes an item of each.
    type Signature<R>;
    /// The item of their [`zip`].
    type Zipped;
    #[doc(hidden)]
    fn handles(self) -> Result<Handles>;
}

macro_rules! joined {
    ($only:ident) => { $only };
    ($first:ident $($rest:ident)+) => { Join<$first, joined!($($rest)+)> };
}

macro_rules! parts {
    ($zipped:ty: $($index:tt $item:ident $slots:ident),*) => {
        impl<Way, $($item, $slots: List),*> Parts<Way> for ($(Iter<Way, $item, $slots>,)*) {
            type Slots = joined!($($slots)*);
            type Signature<R> = fn($($item),*) -> R;
            type Zipped = $zipped;
            fn handles(self) -> Result<Handles> {
                let owners = vec![$(self.$index.part?),*];
                Ok(Handles { raw: owners.iter().map(|owner| owner.raw.cast_const()).collect(), _owners: owners })
            }
        }
    };
}
parts!(Zip1<A>: 0 A SA);
parts!(Zip2<A, B>: 0 A SA, 1 B SB);
parts!(Zip3<A, B, C>: 0 A SA, 1 B SB, 2 C SC);
parts!(Zip4<A, B, C, D>: 0 A SA, 1 B SB, 2 C SC, 3 D SD);

/// One item from each part. [`cast`](Input::cast) turns the result into a struct of your own.
pub fn zip<D, P: Parts<D>>(parts: P) -> Iter<D, P::Zipped, P::Slots> {
    make!(ups_iter_new_zip(parts.raw.as_ptr(), parts.raw.len()) with parts = parts.handles())
}

/// `op(inputs.0[i], inputs.1[i], ...)`.
pub fn map<I: Parts<Reads>, R: Item, P: List>(
    inputs: I,
    op: impl Into<Op<I::Signature<R>, P>>,
) -> Input<R, Join<I::Slots, P>> {
    make!(ups_iter_new_transform(inputs.raw.as_ptr(), inputs.raw.len(), op.raw, item.raw())
        with inputs = inputs.handles(), op = op.into().part, item = R::describe())
}
