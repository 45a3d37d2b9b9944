use crate::argument::{Run, Stream};
use crate::error::{check, refuse};
use crate::handle::{Handle, text};
use crate::slot::Slots;
use crate::{Arguments, Context, Op, Result, sys};
use std::ffi::c_void;
use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, ptr, slice};

/// A compiled algorithm, whose runs take an argument for each [`slot`](crate::slot) of the tuple `S`.
/// Threads can share it, and clones share its code.
pub struct Plan<S> {
    handle: Arc<Handle<sys::ups_plan>>,
    context: Context,
    slots: PhantomData<fn(S) -> S>,
}

impl<S> Plan<S> {
    pub(crate) fn of(context: &Context, handle: Arc<Handle<sys::ups_plan>>) -> Self {
        Self { handle, context: context.clone(), slots: PhantomData }
    }

    /// Runs on `count` items. On the CPU the work is done when the call returns. On a GPU it is queued on the
    /// default stream.
    ///
    /// # Panics
    /// Resumes a closure's panic, once the core has returned. The outputs are then valid, but meaningless.
    pub fn run(&self, count: usize, arguments: impl Arguments<S>) -> Result<()> {
        self.launch(Stream::Default, count, arguments)
    }

    /// Queues a run on another library's `CUstream`.
    ///
    /// # Safety
    /// The stream must be a live one of the plan's GPU. The caller orders it after earlier work on the
    /// arguments, and waits for it before their next use.
    pub unsafe fn run_on_raw(
        &self,
        stream: *mut c_void,
        count: usize,
        arguments: impl Arguments<S>,
    ) -> Result<()> {
        self.launch(Stream::Raw(stream, PhantomData), count, arguments)
    }

    pub(crate) fn launch(&self, stream: Stream, count: usize, arguments: impl Arguments<S>) -> Result<()> {
        let run = Run { context: &self.context, stream, panics: Default::default() };
        let stream = match run.stream {
            Stream::Default => ptr::null_mut(),
            Stream::Raw(stream, _) => stream,
            #[cfg(feature = "cudarc")]
            Stream::Cudarc(stream) => stream.cu_stream().cast(),
        };
        let options = sys::ups_run_options { stream, ..Default::default() };
        let result = arguments.launch(&run, |args| {
            // SAFETY: the arguments have the slots' types and stay valid for as long as the work needs them.
            // The core checks their sizes and their overlap.
            check(|error| unsafe {
                sys::ups_plan_run(self.as_raw(), count as u64, args.as_ptr(), args.len(), &options, error)
            })
        });
        run.panics.resume();
        result
    }

    /// The plan's description and code. One with a closure or a callback is refused.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let (mut blob, mut size) = (ptr::null_mut(), 0);
        // SAFETY: the blob is copied before it is freed.
        unsafe {
            check(|error| sys::ups_plan_serialize(self.as_raw(), &mut blob, &mut size, error))?;
            let bytes = slice::from_raw_parts(blob.cast(), size).to_vec();
            sys::ups_blob_free(blob);
            Ok(bytes)
        }
    }

    /// Opens a plan that was saved from any language. The slots `S` are checked against the plan's, except
    /// that structs are compared by size and alignment alone.
    ///
    /// # Safety
    /// A blob is code, which must meet the conditions of [`Op::new`]. Its structs must be those of `S`, and so
    /// must its [`Layout`](crate::Layout)s.
    pub unsafe fn from_bytes(context: &Context, blob: &[u8]) -> Result<Self>
    where
        S: Slots,
    {
        // SAFETY: the caller's promise.
        let handle = Handle::new(sys::ups_plan_free, |plan, error| unsafe {
            sys::ups_plan_deserialize(context.as_raw(), blob.as_ptr().cast(), blob.len(), plan, error)
        })?;
        let wanted = S::describe()?;
        // SAFETY: the plan lives, and with it its slots' names and types.
        unsafe {
            let count = sys::ups_plan_slot_count(handle.raw);
            if count != wanted.len() {
                return refuse(format!("the saved plan has {count} slots, not {}", wanted.len()));
            }
            for (index, (kind, is_output, item)) in wanted.into_iter().enumerate() {
                let mut slot = sys::ups_slot::default();
                check(|error| sys::ups_plan_slot(handle.raw, index, &mut slot, error))?;
                if (slot.kind, slot.is_output != 0) != (kind, is_output) || !item.resembles(slot.r#type) {
                    return refuse(format!(
                        "slot {index} of the saved plan, {}, has another type",
                        text(slot.name)
                    ));
                }
            }
        }
        Ok(Self::of(context, handle))
    }

    /// A new plan in which `op`, made from LTO-IR or PTX, stands for the declared operators of its name.
    ///
    /// # Safety
    /// `op` must have the signature and the state of those operators.
    pub unsafe fn link<F, P>(&self, op: &Op<F, P>) -> Result<Self> {
        let op = op.part.clone()?;
        // SAFETY: both handles live.
        let handle = Handle::new(sys::ups_plan_free, |plan, error| unsafe {
            sys::ups_plan_link(self.as_raw(), op.raw, plan, error)
        })?;
        Ok(Self::of(&self.context, handle))
    }

    /// The source that was generated for the plan.
    pub fn source(&self) -> String {
        // SAFETY: the plan lives.
        unsafe { text(sys::ups_plan_info(self.as_raw(), sys::UPS_PLAN_SOURCE)) }
    }

    /// Where its code came from: `"compiler"`, `"memory"`, `"disk"` or `"blob"`.
    pub fn origin(&self) -> String {
        // SAFETY: the plan lives.
        unsafe { text(sys::ups_plan_info(self.as_raw(), sys::UPS_PLAN_ORIGIN)) }
    }

    /// The context that it was built or opened in.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The core's handle, lent for the life of `self`.
    pub fn as_raw(&self) -> *const sys::ups_plan {
        self.handle.raw
    }
}

impl<S> Clone for Plan<S> {
    fn clone(&self) -> Self {
        Self::of(&self.context, self.handle.clone())
    }
}

impl<S> fmt::Debug for Plan<S> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Plan<{}> for {}", std::any::type_name::<S>(), self.context.target())
    }
}
