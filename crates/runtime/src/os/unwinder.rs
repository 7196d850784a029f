//! The system's own unwinder.

/// The unwinder's handle for a stack frame. It is valid only during the callback that receives it.
#[cfg(all(unix, target_pointer_width = "64"))]
pub(crate) type Frame = *mut std::ffi::c_void;

/// Gives `visit` each frame of the calling thread and its return address, innermost first, for as
/// long as `visit` returns true.
#[cfg(all(unix, target_pointer_width = "64"))]
pub(crate) fn for_each_frame(mut visit: &mut dyn FnMut(Frame, usize) -> bool) {
    const GO_ON: i32 = 0;
    const STOP: i32 = 5;

    unsafe extern "C" {
        fn _Unwind_Backtrace(visit: extern "C" fn(Frame, *mut ()) -> i32, state: *mut ()) -> i32;
        fn _Unwind_GetIP(frame: Frame) -> usize;
    }
    extern "C" fn forward(frame: Frame, state: *mut ()) -> i32 {
        let visit = state.cast::<&mut dyn FnMut(Frame, usize) -> bool>();
        // SAFETY: the unwinder passes a live frame, and the state points to `visit`.
        let goes_on = unsafe { (*visit)(frame, _Unwind_GetIP(frame)) };
        if goes_on { GO_ON } else { STOP }
    }
    // SAFETY: `forward` uses the state only during this call.
    unsafe { _Unwind_Backtrace(forward, (&raw mut visit).cast()) };
}

/// Fills `addresses` with up to `most` of the calling thread's return addresses, innermost first.
#[cfg(all(unix, target_pointer_width = "64"))]
pub(crate) fn unwind(addresses: &mut Vec<usize>, most: usize) {
    addresses.clear();
    for_each_frame(&mut |_, address| {
        addresses.extend((address != 0).then_some(address));
        addresses.len() < most
    });
}

#[cfg(windows)]
pub(crate) fn unwind(addresses: &mut Vec<usize>, most: usize) {
    unsafe extern "system" {
        fn RtlCaptureStackBackTrace(skip: u32, most: u32, into: *mut usize, hash: *mut u32) -> u16;
    }
    addresses.resize(most, 0);
    let no_hash = std::ptr::null_mut();
    // SAFETY: `addresses` has room for `most` entries.
    let count =
        unsafe { RtlCaptureStackBackTrace(0, most as u32, addresses.as_mut_ptr(), no_hash) };
    addresses.truncate(count.into());
    // Wine goes on past the outermost frame, so the list is cut at the first address of 0.
    if let Some(end) = addresses.iter().position(|&address| address == 0) {
        addresses.truncate(end);
    }
}

#[cfg(not(any(windows, all(unix, target_pointer_width = "64"))))]
pub(crate) fn unwind(addresses: &mut Vec<usize>, _: usize) {
    addresses.clear();
}
