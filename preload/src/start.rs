//! What runs as the library is loaded.

use crate::{locks, malloc, seed};

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = start;

extern "C" fn start() {
    malloc::look_all_up();
    locks::look_all_up();
    seed::start();
    boxscore_runtime::program::start_preloaded();
}
