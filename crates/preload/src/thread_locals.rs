//! Finds this library's thread-locals without the loader's help.
//!
//! glibc's `__tls_get_addr` may call `malloc` and `free`, which here use thread-locals and so would
//! call it again. A preloaded library's thread-locals lie at a fixed distance from the thread
//! pointer, so this library has a private version that only adds that distance.

std::arch::global_asm!(
    ".pushsection .tbss, \"awT\", @nobits",
    "boxscore_anchor: .zero 1",
    ".popsection",
    ".globl __tls_get_addr",
    ".hidden __tls_get_addr",
    ".type __tls_get_addr, @function",
    "__tls_get_addr:",
    ".cfi_startproc",
    // Finds this library's block of thread-locals, and adds the variable's offset within it.
    "movq boxscore_anchor@gottpoff(%rip), %rax",
    "addq %fs:0, %rax",
    "subq $boxscore_anchor@dtpoff, %rax",
    "addq 8(%rdi), %rax",
    "ret",
    ".cfi_endproc",
    options(att_syntax),
);
