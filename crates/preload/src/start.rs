//! What runs as the library is loaded.

use boxscore_format::recording::file::PRELOADED_VARIABLE;

use crate::{libraries, locks, malloc, processes, witness};

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = start;

extern "C" fn start() {
    malloc::look_all_up();
    locks::look_all_up();
    processes::look_all_up();
    libraries::look_all_up();
    processes::report_exit();
    if let Some(folder) = std::env::var_os(PRELOADED_VARIABLE) {
        boxscore_runtime::program::record_into(folder.into());
    }
    witness::run_if_asked();
}
