//! The core's objects and strings.

use crate::error::{check, refuse};
use crate::{Result, sys};
use std::ffi::{CStr, CString, c_char};
use std::ptr;
use std::sync::Arc;

pub struct Handle<T> {
    pub(crate) raw: *mut T,
    free: Option<unsafe extern "C" fn(*mut T)>,
}

// SAFETY: every handle of the core can be used from many threads at once, and freed on any.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Handle<T> {
    /// `make` passes its arguments to a constructor of the core, as the last two.
    pub(crate) fn new(
        free: unsafe extern "C" fn(*mut T),
        make: impl FnOnce(*mut *mut T, *mut *mut sys::ups_error) -> sys::ups_status,
    ) -> Result<Arc<Self>> {
        let mut raw = ptr::null_mut();
        check(|error| make(&mut raw, error))?;
        Ok(Arc::new(Self { raw, free: Some(free) }))
    }

    /// For a scalar type or a built-in operator.
    pub(crate) fn immortal(raw: *const T) -> Arc<Self> {
        Arc::new(Self { raw: raw.cast_mut(), free: None })
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        if let Some(free) = self.free {
            // SAFETY: this is the one owner of the object.
            unsafe { free(self.raw) }
        }
    }
}

/// A part of a description. Its failure waits to be reported until the plan is built.
pub type Part<T> = Result<Arc<Handle<T>>>;

pub(crate) fn c_string(bytes: impl AsRef<[u8]>) -> Result<CString> {
    CString::new(bytes.as_ref())
        .or_else(|error| refuse(format!("a text has a NUL at byte {}", error.nul_position())))
}

/// Copies a string that the core has lent.
pub(crate) unsafe fn text(lent: *const c_char) -> String {
    if lent.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(lent) }.to_string_lossy().into_owned()
}
