//! Each algorithm's description. The methods mirror the fields of its struct in `upsweep.h`.

use crate::job::Desc;
use crate::slot::{Join, List, One, Value};
use crate::{Input, Job, Op, Output, Parts, Reads, sys};

macro_rules! algorithms {
    ($($(#[$doc:meta])* $name:ident = $desc:ident, $new_plan:ident;)*) => {$(
        $(#[$doc])*
        pub type $name<T, S = (), Shape = ()> = Job<sys::$desc, T, S, Shape>;

        impl Desc for sys::$desc {
            const NEW_PLAN: unsafe extern "C" fn(
                *mut sys::ups_context, *const Self, *mut *mut sys::ups_plan, *mut *mut sys::ups_error,
            ) -> sys::ups_status = sys::$new_plan;
            fn flags(&mut self) -> &mut u64 {
                &mut self.flags
            }
            fn count(&mut self) -> &mut *const sys::ups_iter {
                &mut self.count
            }
        }
    )*};
}
algorithms! {
    /// `output[i] = init op input[0] op ... op input[i]`, for an associative `op`.
    Scan = ups_scan_desc, ups_plan_new_scan;
    /// The fold of all items, of each lane or of each segment, for an associative `op`.
    Reduce = ups_reduce_desc, ups_plan_new_reduce;
    /// Splits the items, keeping their order, by a predicate, a mask or keys.
    Partition = ups_partition_desc, ups_plan_new_partition;
    /// `output[i] = op(input[i], input[i - 1])`, with the first item copied.
    Difference = ups_difference_desc, ups_plan_new_difference;
    /// `output[i] = op(inputs.0[i], inputs.1[i], ...)`.
    Transform = ups_transform_desc, ups_plan_new_transform;
}

macro_rules! set {
    ($job:expr, $($field:ident = $value:expr),*) => {
        $job$(.set(stringify!($field), |desc| &mut desc.$field, $value.part))*.retype()
    };
}

/// Methods that each add one iterator.
macro_rules! fields {
    ($job:ident: $($(#[$doc:meta])* $field:ident $(<$free:ident>)?: $iter:ident<$item:ident>;)*) => {$(
        $(#[$doc])*
        pub fn $field<$($free,)? P: List>(self, $field: $iter<$item, P>) -> $job<T, Join<S, P>, Shape> {
            set!(self, $field = $field)
        }
    )*};
}

macro_rules! keys_by {
    ($job:ident) => {
        /// As `keys`, with `same_key(earlier, later)` in place of equality.
        pub fn keys_by<K, P: List, Q: List>(
            self,
            keys: Input<K, P>,
            same_key: impl Into<Op<fn(K, K) -> bool, Q>>,
        ) -> $job<T, Join<S, Join<P, Q>>, Shape> {
            set!(self, keys = keys, same_key = same_key.into())
        }
    };
}

macro_rules! folds {
    ($($job:ident),*) => {$(
        impl<T> $job<T> {
            /// The operator works in `T`. To read or write another type, cast the iterator.
            pub fn new<I: List, P: List, O: List>(
                input: Input<T, I>,
                op: impl Into<Op<fn(T, T) -> T, P>>,
                output: Output<T, O>,
            ) -> $job<T, Join<I, Join<P, O>>> {
                set!(Self::empty(), input = input, op = op.into(), output = output)
            }
        }
    )*};
}
folds!(Scan, Reduce, Difference);

macro_rules! axis {
    ($($job:ident),*) => {$(
        impl<T, S> $job<T, S> {
            /// The items form an outer x count x inner array, and each lane along its middle is worked on
            /// alone. The last argument of a run is `[outer, inner]`.
            pub fn axis(self) -> $job<T, S, One<Value<[usize; 2]>>> {
                self.flag(sys::UPS_AXIS).retype()
            }
        }
    )*};
}
axis!(Scan, Reduce);

impl<T, S: List, Shape> Scan<T, S, Shape> {
    fields! { Scan:
        /// The initial value, or one for each lane.
        init: Input<T>;
        /// Receives the fold of each lane, or of the last segment.
        total: Output<T>;
        /// A nonzero item starts a segment.
        heads<H>: Input<H>;
        /// A run of equal keys is a segment.
        keys<K>: Input<K>;
    }
    keys_by!(Scan);

    /// `output[i]` leaves out `input[i]`. Needs `init`.
    pub fn exclusive(self) -> Self {
        self.flag(sys::UPS_EXCLUSIVE)
    }

    /// Scans from the last item to the first.
    pub fn reverse(self) -> Self {
        self.flag(sys::UPS_REVERSE)
    }
}

impl<T, S: List, Shape> Reduce<T, S, Shape> {
    fields! { Reduce:
        /// The initial value, or one for each lane.
        init: Input<T>;
    }
}

impl<T, S: List> Reduce<T, S> {
    /// Segment `s` is the items from `begins[s]` up to `ends[s]`. The last argument of a run is the number of
    /// segments.
    pub fn segments<N, B: List, E: List>(
        self,
        begins: Input<N, B>,
        ends: Input<N, E>,
    ) -> Reduce<T, Join<S, Join<B, E>>, One<Value<usize>>> {
        set!(self, begins = begins, ends = ends)
    }
}

impl<T> Partition<T> {
    /// Needs `selected`, and one of `predicate`, `mask` and `keys`. With no `rest` it is a select.
    pub fn new<I>(input: Input<T, I>) -> Partition<T, I> {
        set!(Self::empty(), input = input)
    }
}

impl<T, S: List, Shape> Partition<T, S, Shape> {
    /// Selects the items for which it holds.
    pub fn predicate<P: List>(self, op: impl Into<Op<fn(T) -> bool, P>>) -> Partition<T, Join<S, P>, Shape> {
        set!(self, predicate = op.into())
    }

    /// Is asked about the items that `predicate` turns down.
    pub fn second_predicate<P: List>(
        self,
        op: impl Into<Op<fn(T) -> bool, P>>,
    ) -> Partition<T, Join<S, P>, Shape> {
        set!(self, second_predicate = op.into())
    }

    fields! { Partition:
        /// Receives the selected items. Like the other outputs, it has room for all.
        selected: Output<T>;
        /// Receives the items of `second_predicate`.
        second_selected: Output<T>;
        /// Receives the other items.
        rest: Output<T>;
        /// Receives the length of `selected`, then that of `second_selected`.
        counts<N>: Output<N>;
        /// Selects where it is nonzero.
        mask<M>: Input<M>;
        /// Selects the first item of each run of equal keys.
        keys<K>: Input<K>;
    }
    keys_by!(Partition);

    /// The other items go to `selected` too, backwards from its end.
    pub fn rest_backward(self) -> Self {
        self.flag(sys::UPS_REST_BACKWARD)
    }
}

impl<T, S> Difference<T, S> {
    /// `op(input[i], input[i + 1])`, with the last item copied.
    pub fn right(self) -> Self {
        self.flag(sys::UPS_RIGHT)
    }
}

impl<T> Transform<T> {
    fn reading(inputs: impl Parts<Reads>) -> Self {
        Self::empty().edit(|desc, owners| {
            let inputs = inputs.handles()?;
            (desc.inputs, desc.input_count) = (inputs.raw.as_ptr(), inputs.raw.len());
            owners.push(Box::new(inputs));
            Ok(())
        })
    }

    /// `inputs` is a tuple.
    pub fn new<I: Parts<Reads>, P: List, O: List>(
        inputs: I,
        op: impl Into<Op<I::Signature<T>, P>>,
        output: Output<T, O>,
    ) -> Transform<T, Join<I::Slots, Join<P, O>>> {
        set!(Self::reading(inputs), op = op.into(), output = output)
    }
}

impl Transform<()> {
    /// Calls an operator with no result, for its effects.
    pub fn for_each<I: Parts<Reads>, P: List>(
        inputs: I,
        op: impl Into<Op<I::Signature<()>, P>>,
    ) -> Transform<(), Join<I::Slots, P>> {
        set!(Self::reading(inputs), op = op.into())
    }
}
