//! What runs as the library is loaded.

use crate::{libraries, locks, malloc, processes, seed, witness};

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = start;

extern "C" fn start() {
    malloc::look_all_up();
    locks::look_all_up();
    processes::look_all_up();
    libraries::look_all_up();
    seed::start();
    processes::report_exit();
    boxscore_runtime::program::start_preloaded();
    witness::run_if_asked();
}
