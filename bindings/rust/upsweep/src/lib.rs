//! Scan, reduce, partition and difference with your own operators, on NVIDIA GPUs and on the CPU.
//!
//! ```
//! use upsweep::{Builtin, Context, Input, Output, Scan};
//!
//! let context = Context::new("host")?;
//! let plan = Scan::new(Input::pointer(), Builtin::Add, Output::pointer()).build(&context)?;
//! let mut sums = [0; 4];
//! plan.run(4, (&[1, 2, 3, 4], &mut sums))?;
//! assert_eq!(sums, [1, 3, 6, 10]);
//! # Ok::<(), upsweep::Error>(())
//! ```
//!
//! `docs/rust.md` is the manual, and `upsweep.h` the reference for what each algorithm computes.
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]
// A description's type lists its slots.
#![allow(clippy::type_complexity)]

extern crate self as upsweep;

mod algorithms;
mod argument;
mod buffer;
mod closure;
mod code;
mod context;
#[cfg(feature = "cudarc")]
mod cuda;
mod error;
mod handle;
mod item;
mod iter;
mod job;
mod memory;
mod op;
mod plan;
pub mod slot;

pub use algorithms::{Difference, Partition, Reduce, Scan, Transform};
pub use argument::{Argument, Arguments, Layout};
pub use buffer::Buffer;
pub use closure::{Callback, Signature};
pub use code::Code;
pub use context::Context;
pub use error::{Error, ErrorKind, Result};
pub use item::{Bf16, Complex, F16, Item, Type, Zip1, Zip2, Zip3, Zip4};
pub use iter::{Direction, Input, Iter, Output, Parts, Reads, Writes, map, zip};
pub use job::Job;
pub use memory::{Memory, MemoryMut, RawSlice, SameAs};
pub use op::{Builtin, Op};
pub use plan::Plan;
pub use upsweep_derive::Item;
pub use upsweep_sys as sys;

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/rust.md")]
struct Manual;
