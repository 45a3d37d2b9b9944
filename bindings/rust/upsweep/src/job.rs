//! What the descriptions of all algorithms share.

use crate::error::refuse;
use crate::handle::{Handle, Part};
use crate::slot::{Flatten, Join, List};
use crate::{Context, Input, Plan, Result, sys};
use std::any::Any;
use std::marker::PhantomData;
use std::ptr;

/// One of the core's description structs.
pub trait Desc: Default {
    const NEW_PLAN: unsafe extern "C" fn(
        *mut sys::ups_context,
        *const Self,
        *mut *mut sys::ups_plan,
        *mut *mut sys::ups_error,
    ) -> sys::ups_status;
    fn flags(&mut self) -> &mut u64;
    fn count(&mut self) -> &mut *const sys::ups_iter;
}

struct Draft<D> {
    desc: D,
    /// Owns what `desc` points to.
    owners: Vec<Box<dyn Any>>,
    /// The offset and name of the field that was set last.
    last: (usize, &'static str),
}

/// A description of work on items `T`, with the slots `S` and then `Shape`. Use it by its algorithm's name,
/// such as [`Scan`](crate::Scan).
///
/// A run takes its arguments in the order in which the description is written. So each method that adds an
/// iterator or an operator can be called once, in the order of the documentation.
#[must_use]
pub struct Job<D, T, S = (), Shape = ()> {
    draft: Result<Draft<D>>,
    types: PhantomData<fn(T, S, Shape) -> (T, S, Shape)>,
}

// These let the caller name any slots for the result. The public methods name the true ones.
impl<D: Desc, T, S, Shape> Job<D, T, S, Shape> {
    pub(crate) fn empty() -> Self {
        Self { draft: Ok(Draft { desc: D::default(), owners: vec![], last: (0, "") }), types: PhantomData }
    }

    pub(crate) fn retype<NewSlots, NewShape>(self) -> Job<D, T, NewSlots, NewShape> {
        Job { draft: self.draft, types: PhantomData }
    }

    pub(crate) fn edit(self, change: impl FnOnce(&mut D, &mut Vec<Box<dyn Any>>) -> Result<()>) -> Self {
        let draft =
            self.draft.and_then(|mut draft| change(&mut draft.desc, &mut draft.owners).map(|()| draft));
        Self { draft, ..self }
    }

    pub(crate) fn flag(self, flag: u64) -> Self {
        self.edit(|desc, _| {
            *desc.flags() |= flag;
            Ok(())
        })
    }

    pub(crate) fn set<H: 'static>(
        self,
        name: &'static str,
        field: fn(&mut D) -> &mut *const H,
        part: Part<H>,
    ) -> Self {
        let draft = self.draft.and_then(|mut draft| {
            let offset = ptr::from_mut(field(&mut draft.desc)).addr() - ptr::from_ref(&draft.desc).addr();
            if offset <= draft.last.0 {
                return refuse(format!(
                    "{name} cannot follow {}: give each once, in the documented order",
                    draft.last.1
                ));
            }
            let handle = part?;
            *field(&mut draft.desc) = handle.raw;
            draft.owners.push(Box::new(handle));
            Ok(Draft { last: (offset, name), ..draft })
        });
        Self { draft, ..self }
    }
}

impl<D: Desc, T, S: List, Shape: List> Job<D, T, S, Shape> {
    /// Reads the number of items from `count` when the work starts. The count of a run is then an upper
    /// bound. It follows all other iterators.
    pub fn count<N, P: List>(self, count: Input<N, P>) -> Job<D, T, Join<S, P>, Shape> {
        self.set("count", D::count, count.part).retype()
    }

    /// Allows fused multiply-add, approximations and flushing to zero.
    pub fn fast_math(self) -> Self {
        self.flag(sys::UPS_FAST_MATH)
    }

    /// Builds afresh, and stores nothing in the cache.
    pub fn no_cache(self) -> Self {
        self.flag(sys::UPS_NO_CACHE)
    }

    /// Compiles the plan, or finds it in the cache.
    pub fn build(self, context: &Context) -> Result<Plan<<Join<S, Shape> as Flatten>::Tuple>>
    where
        Join<S, Shape>: Flatten,
    {
        let draft = self.draft?;
        // SAFETY: the draft owns all that the description points to.
        let handle = Handle::new(sys::ups_plan_free, |plan, error| unsafe {
            D::NEW_PLAN(context.as_raw(), &draft.desc, plan, error)
        })?;
        Ok(Plan::of(context, handle))
    }
}
