use crate::handle::{Handle, Part, c_string};
use crate::{Result, Type, sys};
use std::ffi::{CString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;

#[derive(Clone, Copy, Debug)]
enum Form<'a> {
    Source(&'a str),
    Compiled(i32, &'a [u8]),
    Declared,
}

/// A function in another language, to make an [`Op`](crate::Op) or a custom iterator from.
#[derive(Clone, Debug)]
pub struct Code<'a> {
    form: Form<'a>,
    name: &'a str,
    convention: i32,
    file_name: Option<&'a str>,
    include_dirs: Vec<&'a [u8]>,
    flags: Vec<&'a [u8]>,
    extra: Vec<&'a [u8]>,
}

/// The strings, and the list of their addresses that ends with null.
fn c_list(texts: &[&[u8]]) -> Result<(Vec<CString>, Vec<*const c_char>)> {
    let strings = texts.iter().map(c_string).collect::<Result<Vec<_>>>()?;
    let list = strings.iter().map(|string| string.as_ptr()).chain([ptr::null()]).collect();
    Ok((strings, list))
}

impl<'a> Code<'a> {
    fn new(form: Form<'a>, name: &'a str) -> Self {
        let convention = sys::UPS_BY_VALUE;
        Self { form, name, convention, file_name: None, include_dirs: vec![], flags: vec![], extra: vec![] }
    }

    /// The function `name` of a C source text. Works on every target.
    pub fn source(text: &'a str, name: &'a str) -> Self {
        Self::new(Form::Source(text), name)
    }

    /// An `extern "C"` device function in LTO-IR, which is inlined.
    pub fn lto_ir(code: &'a [u8], name: &'a str) -> Self {
        Self::new(Form::Compiled(sys::UPS_LTO_IR, code), name)
    }

    /// An `extern "C"` device function in PTX, which stays a call.
    pub fn ptx(code: &'a [u8], name: &'a str) -> Self {
        Self::new(Form::Compiled(sys::UPS_PTX, code), name)
    }

    /// A device function whose code comes later, through [`Plan::link`](crate::Plan::link).
    pub fn declared(name: &'a str) -> Self {
        Self::new(Form::Declared, name)
    }

    /// The function takes pointers to its arguments and its result.
    pub fn by_pointer(self) -> Self {
        Self { convention: sys::UPS_BY_POINTER, ..self }
    }

    /// The source's name in the compiler's messages.
    pub fn file_name(self, name: &'a str) -> Self {
        Self { file_name: Some(name), ..self }
    }

    /// Adds a folder to search for the source's included files.
    pub fn include_dir(mut self, folder: &'a (impl AsRef<Path> + ?Sized)) -> Self {
        self.include_dirs.push(folder.as_ref().as_os_str().as_bytes());
        self
    }

    /// Adds a compiler flag for the source, such as `-DT=float`.
    pub fn flag(mut self, flag: &'a str) -> Self {
        self.flags.push(flag.as_bytes());
        self
    }

    /// Adds more LTO-IR or PTX, which the function calls.
    pub fn extra(mut self, code: &'a [u8]) -> Self {
        self.extra.push(code);
        self
    }

    pub(crate) fn operator(&self, state: Option<&Type>) -> Part<sys::ups_op> {
        let (name, file_name) = (c_string(self.name)?, self.file_name.map(c_string).transpose()?);
        let (include_dirs, flags) = (c_list(&self.include_dirs)?, c_list(&self.flags)?);
        let extra: Vec<_> = self
            .extra
            .iter()
            .map(|code| sys::ups_bytes { data: code.as_ptr().cast(), size: code.len() })
            .collect();
        let list_or_null = |list: &[_]| if list.len() > 1 { list.as_ptr() } else { ptr::null() };
        let options = sys::ups_op_options {
            state: state.map_or(ptr::null(), Type::raw),
            convention: self.convention,
            file_name: file_name.as_ref().map_or(ptr::null(), |name| name.as_ptr()),
            include_dirs: list_or_null(&include_dirs.1),
            compile_flags: list_or_null(&flags.1),
            extra_code: extra.as_ptr(),
            extra_code_count: extra.len(),
            ..Default::default()
        };
        let source = c_string(if let Form::Source(text) = self.form { text } else { "" })?;
        // SAFETY: the core copies all of these, which outlive the call.
        Handle::new(sys::ups_op_free, |op, error| unsafe {
            match self.form {
                Form::Source(_) => {
                    sys::ups_op_new_source(source.as_ptr(), name.as_ptr(), &options, op, error)
                }
                Form::Compiled(format, code) => sys::ups_op_new_code(
                    format,
                    code.as_ptr().cast(),
                    code.len(),
                    name.as_ptr(),
                    &options,
                    op,
                    error,
                ),
                Form::Declared => sys::ups_op_new_declared(name.as_ptr(), &options, op, error),
            }
        })
    }
}
