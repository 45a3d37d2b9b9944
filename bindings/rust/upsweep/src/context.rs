use crate::error::check;
use crate::handle::{Handle, c_string, text};
use crate::{Error, ErrorKind, Result, sys};
use std::ffi::c_char;
use std::sync::Arc;
use std::{fmt, ptr};

/// The CPU, one GPU, or architectures to compile for. Clones share one context.
#[derive(Clone)]
pub struct Context {
    handle: Arc<Handle<sys::ups_context>>,
    target: Arc<str>,
}

impl Context {
    /// Opens `"host"`, `"cuda"`, `"cuda:1"` or a list such as `"sm_80,sm_90"`.
    pub fn new(target: &str) -> Result<Self> {
        Self::open(c_string(target)?.as_ptr())
    }

    /// Opens the first GPU if there is one, else the CPU.
    pub fn best() -> Result<Self> {
        Self::open(ptr::null())
    }

    fn open(target: *const c_char) -> Result<Self> {
        // SAFETY: `target` is a C string or null, and the answer is copied while the context lives.
        unsafe {
            if sys::ups_version() < sys::UPS_VERSION {
                return Err(Error::new(ErrorKind::Unsupported, "libupsweep is older than this crate"));
            }
            let handle = Handle::new(sys::ups_context_free, |context, error| {
                sys::ups_context_new(target, ptr::null(), context, error)
            })?;
            let target = text(sys::ups_context_info(handle.raw, sys::UPS_CONTEXT_TARGET)).into();
            Ok(Self { handle, target })
        }
    }

    /// `"host"`, `"cuda:0"` or `"sm_80,sm_90"`.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The device's name, for people.
    pub fn device(&self) -> String {
        // SAFETY: the context lives.
        unsafe { text(sys::ups_context_info(self.as_raw(), sys::UPS_CONTEXT_DEVICE)) }
    }

    /// Waits for the runs on the default stream, and reports any failure of theirs.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the context lives.
        check(|error| unsafe { sys::ups_context_wait(self.as_raw(), ptr::null_mut(), error) })
    }

    /// The core's handle, lent for the life of `self`.
    pub fn as_raw(&self) -> *mut sys::ups_context {
        self.handle.raw
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Context").field(&self.target).finish()
    }
}
