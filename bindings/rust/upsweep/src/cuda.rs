//! cudarc's streams and buffers. Its guards order a run among a buffer's other uses, and before its release.

use crate::argument::{Run, Stream};
use crate::error::refuse;
use crate::memory::Region;
use crate::{Arguments, Memory, MemoryMut, Plan, Result};
use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop,
};

impl<S> Plan<S> {
    /// Queues a run on a stream of cudarc's, with cudarc's slices and views as its memory.
    pub fn run_on(&self, stream: &CudaStream, count: usize, arguments: impl Arguments<S>) -> Result<()> {
        let (target, ordinal) = (self.context().target(), stream.context().ordinal());
        if target.strip_prefix("cuda:").and_then(|number| number.parse().ok()) != Some(ordinal) {
            return refuse(format!("the stream is on cuda:{ordinal}, and the plan is for {target}"));
        }
        if !stream.context().is_primary() {
            return refuse("the stream is not in its GPU's primary context");
        }
        self.launch(Stream::Cudarc(stream), count, arguments)
    }
}

fn stream_for<'a, T>(memory: &impl DeviceSlice<T>, run: &'a Run) -> Result<&'a CudaStream> {
    match run.stream {
        // Each `CudaContext` object keeps its own account of whether events are needed.
        Stream::Cudarc(stream) if std::sync::Arc::ptr_eq(stream.context(), memory.stream().context()) => {
            Ok(stream)
        }
        _ => refuse("cudarc's memory goes to run_on, with a stream of its own CudaContext"),
    }
}

fn region<T>(len: usize, (address, guard): (u64, SyncOnDrop<'_>)) -> Region<'_> {
    let mut region = Region::new(address as *const T, len);
    region.guard = Some(guard);
    region
}

// Anyone may implement cudarc's traits, so only its own types are trusted.
macro_rules! memory {
    ($($readable:ty),*; $($writable:ty),*) => {
        $(impl<T> Memory<T> for $readable {
            fn lend<'a>(&'a self, run: &'a Run) -> Result<Region<'a>> {
                Ok(region::<T>(self.len(), self.device_ptr(stream_for(self, run)?)))
            }
        })*
        $(impl<T> MemoryMut<T> for $writable {
            fn lend_mut<'a>(&'a mut self, run: &'a Run) -> Result<Region<'a>> {
                let stream = stream_for(self, run)?;
                Ok(region::<T>(self.len(), self.device_ptr_mut(stream)))
            }
        })*
    };
}
memory!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>; CudaSlice<T>, CudaViewMut<'_, T>);
