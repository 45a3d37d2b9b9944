use crate::handle::{Handle, Part, c_string};
use crate::slot::{Closure, One, Slot, Value};
use crate::{Code, Context, Item, Result, Signature, sys};
use std::marker::PhantomData;

/// The core's own operators, which convert into an [`Op`] of any signature that they accept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
#[allow(missing_docs)]
pub enum Builtin {
    Add = sys::UPS_ADD,
    Sub = sys::UPS_SUB,
    Mul = sys::UPS_MUL,
    Div = sys::UPS_DIV,
    Min = sys::UPS_MIN,
    Max = sys::UPS_MAX,
    BitAnd = sys::UPS_BIT_AND,
    BitOr = sys::UPS_BIT_OR,
    BitXor = sys::UPS_BIT_XOR,
    LogicalAnd = sys::UPS_LOGICAL_AND,
    LogicalOr = sys::UPS_LOGICAL_OR,
    Equal = sys::UPS_EQUAL,
    NotEqual = sys::UPS_NOT_EQUAL,
    Less = sys::UPS_LESS,
    LessEqual = sys::UPS_LESS_EQUAL,
    Greater = sys::UPS_GREATER,
    GreaterEqual = sys::UPS_GREATER_EQUAL,
    Identity = sys::UPS_IDENTITY,
    Negate = sys::UPS_NEGATE,
    BitNot = sys::UPS_BIT_NOT,
    LogicalNot = sys::UPS_LOGICAL_NOT,
}

/// An operator with the signature `F`, such as `fn(f32, f32) -> f32`, and the slots `S`.
pub struct Op<F, S = ()> {
    pub(crate) part: Part<sys::ups_op>,
    types: PhantomData<fn(F, S) -> (F, S)>,
}

impl<F, S> Op<F, S> {
    fn of(part: Part<sys::ups_op>) -> Self {
        Self { part, types: PhantomData }
    }
}

impl<F> Op<F> {
    /// A stock operator such as `"affine_f32"`. Its types are checked when a plan is built.
    pub fn stock(context: &Context, name: &str) -> Result<Self> {
        let name = c_string(name)?;
        // SAFETY: the context and the name outlive the call.
        let handle = Handle::new(sys::ups_op_free, |op, error| unsafe {
            sys::ups_context_lookup(context.as_raw(), name.as_ptr(), op, error)
        })?;
        Ok(Self::of(Ok(handle)))
    }

    /// An operator from C source, LTO-IR or PTX.
    ///
    /// # Safety
    /// The code is run as it is, on many threads. It must have the signature `F`, give valid items, and have
    /// no undefined behaviour for any arguments that a run brings it.
    pub unsafe fn new(code: &Code) -> Result<Self> {
        Ok(Self::of(Ok(code.operator(None)?)))
    }
}

impl<F, State: Item> Op<F, One<Value<State>>> {
    /// As [`Op::new`], for code whose first parameter points to a `State` that each run supplies.
    ///
    /// # Safety
    /// As for [`Op::new`]. Memory that a state points to must stay valid until its run has ended.
    pub unsafe fn with_state(code: &Code) -> Result<Self> {
        Ok(Self::of(Ok(code.operator(Some(&State::describe()?))?)))
    }
}

impl<F: Signature> Op<F, One<Closure<F>>> {
    /// An operator for the CPU that each run supplies as a closure, which many threads call at once.
    pub fn closure() -> Self {
        const { assert!(!F::HAS_HALF, "a closure cannot take or give F16 or Bf16: cast the iterators to f32") };
        Self::of(Closure::<F>::describe().and_then(|state| {
            let options = sys::ups_op_options {
                state: state.raw(),
                convention: sys::UPS_BY_POINTER,
                ..Default::default()
            };
            // SAFETY: the dispatcher has this convention, and its slot supplies this state.
            Handle::new(sys::ups_op_free, |op, error| unsafe {
                sys::ups_op_new_function(F::dispatcher().0, &options, op, error)
            })
        }))
    }
}

impl<F> From<Builtin> for Op<F> {
    fn from(builtin: Builtin) -> Self {
        // SAFETY: any kind may be asked for.
        Self::of(Ok(Handle::immortal(unsafe { sys::ups_op_builtin(builtin as i32) })))
    }
}

impl<F, S> From<&Self> for Op<F, S> {
    fn from(op: &Self) -> Self {
        Self::of(op.part.clone())
    }
}
