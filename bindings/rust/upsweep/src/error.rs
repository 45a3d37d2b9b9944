use crate::handle::text;
use crate::sys;
use std::{fmt, ptr};

/// The result of a call that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// The core's status codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The call is wrong, or past a limit. Nothing was written.
    Argument,
    /// Host or device memory ran out.
    Memory,
    /// The target cannot serve a valid request, or a compiler is missing.
    Unsupported,
    /// There is no such GPU, or the context only compiles.
    NoDevice,
    /// An operator does not compile.
    Compile,
    /// An operator does not link.
    Link,
    /// The driver reported a failure.
    Device,
}

/// A failure. It displays as the core's one-line message.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    log: String,
    vendor_code: i32,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), log: String::new(), vendor_code: 0 }
    }

    /// What went wrong, to branch on.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// All that the compiler or linker said.
    pub fn log(&self) -> &str {
        &self.log
    }

    /// The result code of the driver or the compiler, or 0.
    pub fn vendor_code(&self) -> i32 {
        self.vendor_code
    }

    /// Consumes the error object of a failed call.
    #[cold]
    unsafe fn take(status: sys::ups_status, raw: *mut sys::ups_error) -> Self {
        let kind = match status {
            sys::UPS_ERROR_ARGUMENT => ErrorKind::Argument,
            sys::UPS_ERROR_MEMORY => ErrorKind::Memory,
            sys::UPS_ERROR_UNSUPPORTED => ErrorKind::Unsupported,
            sys::UPS_ERROR_NO_DEVICE => ErrorKind::NoDevice,
            sys::UPS_ERROR_COMPILE => ErrorKind::Compile,
            sys::UPS_ERROR_LINK => ErrorKind::Link,
            _ => ErrorKind::Device,
        };
        // SAFETY: the texts are copied before the object is freed.
        unsafe {
            let (message, log) = (text(sys::ups_error_message(raw)), text(sys::ups_error_log(raw)));
            let error = Self { kind, message, log, vendor_code: sys::ups_error_vendor_code(raw) };
            sys::ups_error_free(raw);
            error
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

pub(crate) fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::new(ErrorKind::Argument, message))
}

/// `call` passes its argument to one function of the core, and returns that function's status.
pub(crate) fn check(call: impl FnOnce(*mut *mut sys::ups_error) -> sys::ups_status) -> Result<()> {
    let mut error = ptr::null_mut();
    match call(&mut error) {
        sys::UPS_OK => Ok(()),
        // SAFETY: the core has failed, so it has left an error object.
        status => Err(unsafe { Error::take(status, error) }),
    }
}
