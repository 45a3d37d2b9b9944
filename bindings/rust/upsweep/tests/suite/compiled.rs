//! What only a GPU does.

use crate::*;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use upsweep::*;

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

/// Opens the libraries of UPSWEEP_CUDA_PATH that start with `prefix`, and gives the last.
fn open(prefix: &str) -> Option<*mut c_void> {
    let folders = std::env::var("UPSWEEP_CUDA_PATH").unwrap();
    let files = folders.split(':').flat_map(std::fs::read_dir).flatten().flatten();
    let paths =
        files.filter(|file| file.file_name().to_string_lossy().starts_with(prefix)).map(|file| file.path());
    paths.map(|path| unsafe { dlopen(CString::new(path.to_str().unwrap()).unwrap().as_ptr(), 1) }).max()
}

/// `format` is "LTOIR" or "PTX".
fn nvrtc(format: &str, source: &CStr) -> Vec<u8> {
    open("libnvrtc-builtins.so.");
    let library = open("libnvrtc.so.").expect("UPSWEEP_CUDA_PATH names the folder of NVRTC");
    macro_rules! call {
        ($name:expr, $($argument:expr => $type:ty),*) => {{
            let name = CString::new($name).unwrap();
            let function: Option<unsafe extern "C" fn($($type),*) -> c_int> =
                unsafe { std::mem::transmute(dlsym(library, name.as_ptr())) };
            assert_eq!(unsafe { function.unwrap()($($argument),*) }, 0, "{name:?}");
        }};
    }
    type Program = *mut c_void;
    type Text = *const c_char;
    let flags = [c"-arch=compute_75", c"-default-device", c"-rdc=true", c"-dlto"].map(CStr::as_ptr);
    let (mut program, mut size) = (null_mut(), 0);
    call!("nvrtcCreateProgram", &mut program => &mut Program, source.as_ptr() => Text, c"operator.cu".as_ptr() => Text,
        0 => c_int, null() => *const Text, null() => *const Text);
    call!("nvrtcCompileProgram", program => Program, if format == "PTX" { 3 } else { 4 } => c_int,
        flags.as_ptr() => *const Text);
    call!(format!("nvrtcGet{format}Size"), program => Program, &mut size => &mut usize);
    let mut code = vec![0; size];
    call!(format!("nvrtcGet{format}"), program => Program, code.as_mut_ptr() => *mut u8);
    call!("nvrtcDestroyProgram", &mut program => &mut Program);
    code
}

const PLUS: &CStr = cr#"extern "C" int plus(int a, int b) { return a + b; }"#;

fn prefix_sum(op: Op<fn(i32, i32) -> i32>) -> Result<Plan<(slot::In<i32>, slot::Out<i32>)>> {
    Scan::new(Input::pointer(), op, Output::pointer()).build(&context())
}

fn check(plan: &Plan<(slot::In<i32>, slot::Out<i32>)>) -> Result<()> {
    let mut data = Buffer::from_slice(plan.context(), &numbers())?;
    plan.run(N, (&mut data, SameAs(0)))?;
    assert_eq!(data.to_vec()?, scanned(&numbers(), |a, b| a + b));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn lto_ir_with_extra_code() -> Result<()> {
    let outer = cr#"extern "C" int plus(int, int); extern "C" void add(int *a, int *b, int *c) { *c = plus(*a, *b); }"#;
    let (outer, inner) = (nvrtc("LTOIR", outer), nvrtc("LTOIR", PLUS));
    check(&prefix_sum(unsafe { Op::new(&Code::lto_ir(&outer, "add").by_pointer().extra(&inner))? })?)
}

#[test]
#[ignore = "needs a GPU"]
fn ptx() -> Result<()> {
    check(&prefix_sum(unsafe { Op::new(&Code::ptx(&nvrtc("PTX", PLUS), "plus"))? })?)
}

#[test]
#[ignore = "needs a GPU"]
fn declared_and_linked_later() -> Result<()> {
    let plan = prefix_sum(unsafe { Op::new(&Code::declared("plus"))? })?;
    refused(check(&plan), ErrorKind::Link, "plus");
    check(&unsafe {
        plan.link(&Op::<fn(i32, i32) -> i32>::new(&Code::lto_ir(&nvrtc("LTOIR", PLUS), "plus"))?)?
    })
}

#[test]
#[ignore = "needs a GPU"]
fn memory_stays_on_its_side() -> Result<()> {
    let (gpu, cpu) = (context(), host());
    let scan = || Scan::new(Input::<i32>::pointer(), Builtin::Add, Output::pointer());
    let (on_gpu, on_cpu) = (scan().build(&gpu)?, scan().build(&cpu)?);
    refused(on_gpu.run(1, (&mut [1], SameAs(0))), ErrorKind::Argument, "use a Buffer");
    refused(on_gpu.run(1, (&mut zeros(&cpu, 1), SameAs(0))), ErrorKind::Argument, "on host");
    refused(on_cpu.run(1, (&mut zeros(&gpu, 1), SameAs(0))), ErrorKind::Argument, "on cuda:0");
    let closure = Scan::new(Input::<i32>::pointer(), Op::closure(), Output::pointer()).build(&gpu);
    refused(closure, ErrorKind::Unsupported, "host function");
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn raw_memory_and_stream() -> Result<()> {
    let plan = prefix_sum(Builtin::Add.into())?;
    let data = Buffer::from_slice(plan.context(), &[1, 2, 3, 4])?;
    let legacy_stream = std::ptr::without_provenance_mut(1);
    unsafe {
        plan.run_on_raw(legacy_stream, 3, (&mut RawSlice::new(data.as_ptr().wrapping_add(1), 3), SameAs(0)))?
    };
    assert_eq!(data.to_vec()?, [1, 2, 5, 9]);
    Ok(())
}
