//! The declarations of `upsweep.h`, which is their reference. `tests/header.rs` holds them against it.
#![no_std]
#![allow(non_camel_case_types)]

use core::ffi::{c_char, c_void};

macro_rules! handles {
    ($($name:ident),*) => {$(
        #[repr(C)]
        pub struct $name([u8; 0], core::marker::PhantomData<(*mut u8, core::marker::PhantomPinned)>);
    )*};
}
handles!(ups_context, ups_error, ups_iter, ups_op, ups_plan, ups_type);

pub type ups_status = i32;
/// A pointer to any host function, cast to this type.
pub type ups_function = Option<unsafe extern "C" fn()>;

pub const UPS_VERSION: u32 = 100;

pub const UPS_OK: i32 = 0;
pub const UPS_ERROR_ARGUMENT: i32 = 1;
pub const UPS_ERROR_MEMORY: i32 = 2;
pub const UPS_ERROR_UNSUPPORTED: i32 = 3;
pub const UPS_ERROR_NO_DEVICE: i32 = 4;
pub const UPS_ERROR_COMPILE: i32 = 5;
pub const UPS_ERROR_LINK: i32 = 6;
pub const UPS_ERROR_DEVICE: i32 = 7;

pub const UPS_CONTEXT_TARGET: i32 = 1;
pub const UPS_CONTEXT_DEVICE: i32 = 2;

pub const UPS_BOOL: i32 = 1;
pub const UPS_INT8: i32 = 2;
pub const UPS_INT16: i32 = 3;
pub const UPS_INT32: i32 = 4;
pub const UPS_INT64: i32 = 5;
pub const UPS_UINT8: i32 = 6;
pub const UPS_UINT16: i32 = 7;
pub const UPS_UINT32: i32 = 8;
pub const UPS_UINT64: i32 = 9;
pub const UPS_FLOAT16: i32 = 10;
pub const UPS_BFLOAT16: i32 = 11;
pub const UPS_FLOAT32: i32 = 12;
pub const UPS_FLOAT64: i32 = 13;
pub const UPS_COMPLEX64: i32 = 14;
pub const UPS_COMPLEX128: i32 = 15;

pub const UPS_ADD: i32 = 1;
pub const UPS_SUB: i32 = 2;
pub const UPS_MUL: i32 = 3;
pub const UPS_DIV: i32 = 4;
pub const UPS_MIN: i32 = 5;
pub const UPS_MAX: i32 = 6;
pub const UPS_BIT_AND: i32 = 7;
pub const UPS_BIT_OR: i32 = 8;
pub const UPS_BIT_XOR: i32 = 9;
pub const UPS_LOGICAL_AND: i32 = 10;
pub const UPS_LOGICAL_OR: i32 = 11;
pub const UPS_EQUAL: i32 = 12;
pub const UPS_NOT_EQUAL: i32 = 13;
pub const UPS_LESS: i32 = 14;
pub const UPS_LESS_EQUAL: i32 = 15;
pub const UPS_GREATER: i32 = 16;
pub const UPS_GREATER_EQUAL: i32 = 17;
pub const UPS_IDENTITY: i32 = 18;
pub const UPS_NEGATE: i32 = 19;
pub const UPS_BIT_NOT: i32 = 20;
pub const UPS_LOGICAL_NOT: i32 = 21;

pub const UPS_BY_VALUE: i32 = 0;
pub const UPS_BY_POINTER: i32 = 1;

pub const UPS_LTO_IR: i32 = 1;
pub const UPS_PTX: i32 = 2;

pub const UPS_EXCLUSIVE: u64 = 1;
pub const UPS_REVERSE: u64 = 2;
pub const UPS_AXIS: u64 = 4;
pub const UPS_RIGHT: u64 = 8;
pub const UPS_REST_BACKWARD: u64 = 16;
pub const UPS_FAST_MATH: u64 = 32;
pub const UPS_NO_CACHE: u64 = 64;

pub const UPS_PLAN_SOURCE: i32 = 1;
pub const UPS_PLAN_ORIGIN: i32 = 2;

pub const UPS_SLOT_BUFFER: i32 = 1;
pub const UPS_SLOT_VALUE: i32 = 2;
pub const UPS_SLOT_CALLBACK: i32 = 3;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ups_context_options {
    pub size: usize,
    pub toolkit_path: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ups_field {
    pub name: *const c_char,
    pub r#type: *const ups_type,
    pub offset: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ups_bytes {
    pub data: *const c_void,
    pub size: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ups_op_options {
    pub size: usize,
    pub state: *const ups_type,
    pub convention: i32,
    pub calling_thread_only: i32,
    pub file_name: *const c_char,
    pub include_dirs: *const *const c_char,
    pub compile_flags: *const *const c_char,
    pub extra_code: *const ups_bytes,
    pub extra_code_count: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ups_custom_desc {
    pub size: usize,
    pub r#type: *const ups_type,
    pub state: *const ups_type,
    pub advance: *const ups_op,
    pub read: *const ups_op,
    pub write: *const ups_op,
    pub host_advance: ups_function,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ups_scan_desc {
    pub size: usize,
    pub input: *const ups_iter,
    pub op: *const ups_op,
    pub output: *const ups_iter,
    pub init: *const ups_iter,
    pub total: *const ups_iter,
    pub heads: *const ups_iter,
    pub keys: *const ups_iter,
    pub same_key: *const ups_op,
    pub count: *const ups_iter,
    pub accumulator: *const ups_type,
    pub flags: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ups_reduce_desc {
    pub size: usize,
    pub input: *const ups_iter,
    pub op: *const ups_op,
    pub output: *const ups_iter,
    pub init: *const ups_iter,
    pub begins: *const ups_iter,
    pub ends: *const ups_iter,
    pub count: *const ups_iter,
    pub accumulator: *const ups_type,
    pub flags: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ups_partition_desc {
    pub size: usize,
    pub input: *const ups_iter,
    pub predicate: *const ups_op,
    pub second_predicate: *const ups_op,
    pub selected: *const ups_iter,
    pub second_selected: *const ups_iter,
    pub rest: *const ups_iter,
    pub counts: *const ups_iter,
    pub mask: *const ups_iter,
    pub keys: *const ups_iter,
    pub same_key: *const ups_op,
    pub count: *const ups_iter,
    pub flags: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ups_difference_desc {
    pub size: usize,
    pub input: *const ups_iter,
    pub op: *const ups_op,
    pub output: *const ups_iter,
    pub count: *const ups_iter,
    pub accumulator: *const ups_type,
    pub flags: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ups_transform_desc {
    pub size: usize,
    pub inputs: *const *const ups_iter,
    pub input_count: usize,
    pub op: *const ups_op,
    pub output: *const ups_iter,
    pub count: *const ups_iter,
    pub flags: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ups_arg {
    pub data: *mut c_void,
    pub size: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ups_slot {
    pub size: usize,
    pub name: *const c_char,
    pub r#type: *const ups_type,
    pub kind: i32,
    pub is_output: i32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ups_run_options {
    pub size: usize,
    pub stream: *mut c_void,
    pub scratch: *mut c_void,
    pub scratch_size: usize,
}

macro_rules! sized {
    ($($name:ident),*) => {$(
        impl Default for $name {
            /// The struct's size, and zero in every other field.
            fn default() -> Self {
                // SAFETY: every field is an integer or a nullable pointer.
                Self { size: size_of::<Self>(), ..unsafe { core::mem::zeroed() } }
            }
        }
    )*};
}
sized!(
    ups_context_options,
    ups_op_options,
    ups_custom_desc,
    ups_scan_desc,
    ups_reduce_desc,
    ups_partition_desc,
    ups_difference_desc,
    ups_transform_desc,
    ups_slot,
    ups_run_options
);

unsafe extern "C" {
    pub fn ups_version() -> u32;
    pub fn ups_error_message(error: *const ups_error) -> *const c_char;
    pub fn ups_error_log(error: *const ups_error) -> *const c_char;
    pub fn ups_error_vendor_code(error: *const ups_error) -> i32;
    pub fn ups_error_free(error: *mut ups_error);
    pub fn ups_context_new(
        target: *const c_char,
        options: *const ups_context_options,
        context: *mut *mut ups_context,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_context_free(context: *mut ups_context);
    pub fn ups_context_info(context: *const ups_context, question: i32) -> *const c_char;
    pub fn ups_context_alloc(
        context: *mut ups_context,
        size: usize,
        memory: *mut *mut c_void,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_context_release(context: *mut ups_context, memory: *mut c_void);
    pub fn ups_context_copy(
        context: *mut ups_context,
        to: *mut c_void,
        from: *const c_void,
        size: usize,
        stream: *mut c_void,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_context_wait(
        context: *mut ups_context,
        stream: *mut c_void,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_context_register(
        context: *mut ups_context,
        name: *const c_char,
        op: *const ups_op,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_context_lookup(
        context: *mut ups_context,
        name: *const c_char,
        op: *mut *mut ups_op,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_type_scalar(kind: i32) -> *const ups_type;
    pub fn ups_type_new_struct(
        fields: *const ups_field,
        field_count: usize,
        size: usize,
        alignment: usize,
        r#type: *mut *mut ups_type,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_type_new_array(
        element: *const ups_type,
        length: usize,
        r#type: *mut *mut ups_type,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_type_new_opaque(
        size: usize,
        alignment: usize,
        r#type: *mut *mut ups_type,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_type_size(r#type: *const ups_type) -> usize;
    pub fn ups_type_alignment(r#type: *const ups_type) -> usize;
    pub fn ups_type_free(r#type: *mut ups_type);
    pub fn ups_op_builtin(kind: i32) -> *const ups_op;
    pub fn ups_op_new_source(
        source: *const c_char,
        name: *const c_char,
        options: *const ups_op_options,
        op: *mut *mut ups_op,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_op_new_code(
        format: i32,
        code: *const c_void,
        size: usize,
        name: *const c_char,
        options: *const ups_op_options,
        op: *mut *mut ups_op,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_op_new_declared(
        name: *const c_char,
        options: *const ups_op_options,
        op: *mut *mut ups_op,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_op_new_function(
        function: ups_function,
        options: *const ups_op_options,
        op: *mut *mut ups_op,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_op_free(op: *mut ups_op);
    pub fn ups_iter_new_pointer(
        r#type: *const ups_type,
        iter: *mut *mut ups_iter,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_iter_new_strided(
        r#type: *const ups_type,
        rank: usize,
        iter: *mut *mut ups_iter,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_iter_new_counting(
        r#type: *const ups_type,
        iter: *mut *mut ups_iter,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_iter_new_constant(
        r#type: *const ups_type,
        iter: *mut *mut ups_iter,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_iter_new_discard(
        r#type: *const ups_type,
        iter: *mut *mut ups_iter,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_iter_new_reverse(
        base: *const ups_iter,
        iter: *mut *mut ups_iter,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_iter_new_zip(
        parts: *const *const ups_iter,
        part_count: usize,
        iter: *mut *mut ups_iter,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_iter_new_permutation(
        values: *const ups_iter,
        indices: *const ups_iter,
        iter: *mut *mut ups_iter,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_iter_new_transform(
        inputs: *const *const ups_iter,
        input_count: usize,
        op: *const ups_op,
        r#type: *const ups_type,
        iter: *mut *mut ups_iter,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_iter_new_output_transform(
        output: *const ups_iter,
        op: *const ups_op,
        r#type: *const ups_type,
        iter: *mut *mut ups_iter,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_iter_new_custom(
        desc: *const ups_custom_desc,
        iter: *mut *mut ups_iter,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_iter_advance(
        iter: *const ups_iter,
        state: *mut c_void,
        n: i64,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_iter_new_callback(
        r#type: *const ups_type,
        get: ups_function,
        put: ups_function,
        iter: *mut *mut ups_iter,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_iter_type(iter: *const ups_iter) -> *const ups_type;
    pub fn ups_iter_free(iter: *mut ups_iter);
    pub fn ups_plan_new_scan(
        context: *mut ups_context,
        desc: *const ups_scan_desc,
        plan: *mut *mut ups_plan,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_plan_new_reduce(
        context: *mut ups_context,
        desc: *const ups_reduce_desc,
        plan: *mut *mut ups_plan,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_plan_new_partition(
        context: *mut ups_context,
        desc: *const ups_partition_desc,
        plan: *mut *mut ups_plan,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_plan_new_difference(
        context: *mut ups_context,
        desc: *const ups_difference_desc,
        plan: *mut *mut ups_plan,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_plan_new_transform(
        context: *mut ups_context,
        desc: *const ups_transform_desc,
        plan: *mut *mut ups_plan,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_plan_free(plan: *mut ups_plan);
    pub fn ups_plan_info(plan: *const ups_plan, question: i32) -> *const c_char;
    pub fn ups_plan_slot_count(plan: *const ups_plan) -> usize;
    pub fn ups_plan_slot(
        plan: *const ups_plan,
        index: usize,
        slot: *mut ups_slot,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_plan_run(
        plan: *const ups_plan,
        count: u64,
        args: *const ups_arg,
        arg_count: usize,
        options: *const ups_run_options,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_plan_scratch_size(
        plan: *const ups_plan,
        count: u64,
        args: *const ups_arg,
        arg_count: usize,
        size: *mut usize,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_plan_link(
        plan: *const ups_plan,
        op: *const ups_op,
        linked: *mut *mut ups_plan,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_plan_serialize(
        plan: *const ups_plan,
        blob: *mut *mut c_void,
        size: *mut usize,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_plan_deserialize(
        context: *mut ups_context,
        blob: *const c_void,
        size: usize,
        plan: *mut *mut ups_plan,
        error: *mut *mut ups_error,
    ) -> ups_status;
    pub fn ups_blob_free(blob: *mut c_void);
}
