use crate::argument::Run;
use crate::error::{check, refuse};
use crate::memory::Region;
use crate::{Context, Error, ErrorKind, Item, Memory, MemoryMut, Result, sys};
use std::ptr;

/// Items in the memory of a context.
///
/// On a GPU, runs and copies of a buffer are ordered on the default stream, and dropping it waits for them.
/// It lends out no references, so the borrow that a run takes can end while the work goes on.
#[derive(Debug)]
pub struct Buffer<T> {
    context: Context,
    start: *mut T,
    len: usize,
}

// SAFETY: a buffer owns its items, and changes them only through `&mut self`.
unsafe impl<T: Item> Send for Buffer<T> {}
// SAFETY: as above.
unsafe impl<T: Item> Sync for Buffer<T> {}

impl<T: Item> Buffer<T> {
    /// The caller fills it before anyone else sees it.
    fn allocate(context: &Context, len: usize) -> Result<Self> {
        let mut start = ptr::null_mut();
        let size = len.saturating_mul(size_of::<T>());
        // SAFETY: the context lives.
        check(|error| unsafe { sys::ups_context_alloc(context.as_raw(), size, &mut start, error) })?;
        Ok(Self { context: context.clone(), start: start.cast(), len })
    }

    /// Each side is `len` items of this buffer or of the host's memory, and they do not overlap.
    unsafe fn copy(&self, to: *mut T, from: *const T, len: usize) -> Result<()> {
        let (context, size) = (self.context.as_raw(), len * size_of::<T>());
        // SAFETY: the caller's promise; the core waits for the copy.
        check(|error| unsafe {
            sys::ups_context_copy(context, to.cast(), from.cast(), size, ptr::null_mut(), error)
        })
    }

    /// A copy of `items`.
    pub fn from_slice(context: &Context, items: &[T]) -> Result<Self> {
        let mut buffer = Self::allocate(context, items.len())?;
        buffer.copy_from_slice(items)?;
        Ok(buffer)
    }

    /// `len` copies of `value`.
    pub fn filled(context: &Context, value: T, len: usize) -> Result<Self> {
        let buffer = Self::allocate(context, len)?;
        let mut done = len.min(1024);
        // SAFETY: the part that is done doubles, and stays within `len`.
        unsafe {
            buffer.copy(buffer.start, vec![value; done].as_ptr(), done)?;
            while done < len {
                let more = done.min(len - done);
                buffer.copy(buffer.start.wrapping_add(done), buffer.start, more)?;
                done += more;
            }
        }
        Ok(buffer)
    }

    /// Replaces all the items.
    pub fn copy_from_slice(&mut self, items: &[T]) -> Result<()> {
        if items.len() != self.len {
            return refuse(format!("the buffer has {} items, and the slice {}", self.len, items.len()));
        }
        // SAFETY: the lengths are equal.
        unsafe { self.copy(self.start, items.as_ptr(), self.len) }
    }

    /// The items, once the runs before this call have ended.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut items = Vec::new();
        items
            .try_reserve_exact(self.len)
            .map_err(|error| Error::new(ErrorKind::Memory, error.to_string()))?;
        // SAFETY: the copy fills the room just reserved.
        unsafe {
            self.copy(items.as_mut_ptr(), self.start, self.len)?;
            items.set_len(self.len);
        }
        Ok(items)
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The address on the target, for an operator's state or another library.
    pub fn as_ptr(&self) -> *mut T {
        self.start
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // SAFETY: the memory came from this context, which waits for the work in flight.
        unsafe { sys::ups_context_release(self.context.as_raw(), self.start.cast()) }
    }
}

impl<T> Memory<T> for Buffer<T> {
    fn lend<'a>(&'a self, run: &'a Run) -> Result<Region<'a>> {
        let (ours, theirs) = (self.context.target(), run.context.target());
        if ours != theirs {
            return refuse(format!("a buffer is on {ours}, and the plan is for {theirs}"));
        }
        #[cfg(feature = "cudarc")]
        if let crate::argument::Stream::Cudarc(_) = run.stream {
            return refuse("a Buffer is ordered on the default stream, so it goes to run, not run_on");
        }
        Ok(Region::new(self.start, self.len))
    }
}

impl<T> MemoryMut<T> for Buffer<T> {
    fn lend_mut<'a>(&'a mut self, run: &'a Run) -> Result<Region<'a>> {
        self.lend(run)
    }
}
