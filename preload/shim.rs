
// `cargo boxscore` adds this to its own copy of an allocator's crate. There, the
// allocator's methods have become inherent ones, and `ALLOCATOR` stands for its type.
// It tells the preloaded library what they do, if that is there.
mod boxscore_shim {
    use core::alloc::{GlobalAlloc, Layout};
    use core::ffi::{c_char, c_void};
    use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};

    type Block = *mut u8;
    type Inner = super::ALLOCATOR;

    /// As in `src/malloc.rs` of boxscore-preload.
    #[repr(C)]
    struct Hooks {
        allocated: extern "C" fn(Block, usize) -> Block,
        freed: extern "C" fn(Block),
        begin_move: extern "C" fn(Block) -> usize,
        end_move: extern "C" fn(Block, usize, Block, usize) -> Block,
    }

    static HOOKS: AtomicPtr<Hooks> = AtomicPtr::new(core::ptr::null_mut());

    /// The number puts it before the program's own constructors.
    #[used]
    #[unsafe(link_section = ".init_array.00050")]
    static BEFORE_MAIN: extern "C" fn() = find_hooks;

    extern "C" fn find_hooks() {
        unsafe extern "C" {
            fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
        }
        let name = b"BOXSCORE_HOOKS\0".as_ptr().cast();
        let found = unsafe { dlsym(core::ptr::null_mut(), name) };
        HOOKS.store(found.cast(), Relaxed);
    }

    #[inline(always)]
    fn hooks() -> Option<&'static Hooks> {
        unsafe { HOOKS.load(Relaxed).as_ref() }
    }

    #[inline(always)]
    fn allocated(block: Block, layout: Layout) -> Block {
        match hooks() {
            Some(hooks) => (hooks.allocated)(block, layout.size()),
            None => block,
        }
    }

    unsafe impl GlobalAlloc for Inner {
        #[inline]
        unsafe fn alloc(&self, layout: Layout) -> Block {
            allocated(unsafe { Inner::alloc(self, layout) }, layout)
        }

        #[inline]
        unsafe fn alloc_zeroed(&self, layout: Layout) -> Block {
            allocated(unsafe { Inner::alloc_zeroed(self, layout) }, layout)
        }

        #[inline]
        unsafe fn realloc(&self, block: Block, layout: Layout, size: usize) -> Block {
            let resize = || unsafe { Inner::realloc(self, block, layout, size) };
            let Some(hooks) = hooks() else {
                return resize();
            };
            let old_size = (hooks.begin_move)(block);
            (hooks.end_move)(block, old_size, resize(), size)
        }

        #[inline]
        unsafe fn dealloc(&self, block: Block, layout: Layout) {
            if let Some(hooks) = hooks() {
                (hooks.freed)(block);
            }
            unsafe { Inner::dealloc(self, block, layout) }
        }
    }
}
