//! The system's own unwinder.

/// Fills `addresses` with up to `most` of the calling thread's return addresses, innermost first.
#[cfg(all(unix, target_pointer_width = "64"))]
pub(crate) fn unwind(addresses: &mut Vec<usize>, most: usize) {
    type Frame = *mut std::ffi::c_void;
    type State<'a> = (&'a mut Vec<usize>, usize);

    const GO_ON: i32 = 0;
    const STOP: i32 = 5;

    unsafe extern "C" {
        fn _Unwind_Backtrace(visit: extern "C" fn(Frame, *mut ()) -> i32, state: *mut ()) -> i32;
        fn _Unwind_GetIP(frame: Frame) -> usize;
    }
    extern "C" fn visit(frame: Frame, state: *mut ()) -> i32 {
        // SAFETY: the unwinder passes a live frame, and the state below.
        let (address, (addresses, most)) =
            unsafe { (_Unwind_GetIP(frame), &mut *state.cast::<State<'_>>()) };
        if address != 0 {
            addresses.push(address);
        }
        if addresses.len() < *most { GO_ON } else { STOP }
    }

    addresses.clear();
    let mut state: State<'_> = (addresses, most);
    // SAFETY: `visit` uses the state only during this call.
    unsafe { _Unwind_Backtrace(visit, (&raw mut state).cast()) };
}

#[cfg(windows)]
pub(crate) fn unwind(addresses: &mut Vec<usize>, most: usize) {
    unsafe extern "system" {
        fn RtlCaptureStackBackTrace(skip: u32, most: u32, into: *mut usize, hash: *mut u32) -> u16;
    }
    addresses.resize(most, 0);
    let no_hash = std::ptr::null_mut();
    // SAFETY: the list has that much room.
    let count =
        unsafe { RtlCaptureStackBackTrace(0, most as u32, addresses.as_mut_ptr(), no_hash) };
    addresses.truncate(count.into());
    // Wine goes on past the outermost frame.
    if let Some(end) = addresses.iter().position(|&address| address == 0) {
        addresses.truncate(end);
    }
}

#[cfg(not(any(windows, all(unix, target_pointer_width = "64"))))]
pub(crate) fn unwind(addresses: &mut Vec<usize>, _: usize) {
    addresses.clear();
}
