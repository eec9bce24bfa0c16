//! The context, LLVM's settings, and where its diagnostics go.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::OnceLock;

use llvm_sys::core::*;
use llvm_sys::error_handling::LLVMInstallFatalErrorHandler;
use llvm_sys::prelude::*;
use llvm_sys::support::LLVMParseCommandLineOptions;
use llvm_sys::{LLVMDiagnosticHandler, LLVMDiagnosticSeverity};

use crate::ffi::{borrowed_text, owned_text};

#[derive(Default)]
pub struct Diagnostics {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

thread_local! {
    static CONTEXT: LLVMContextRef = create();
    static DIAGNOSTICS: RefCell<Diagnostics> = RefCell::default();
}

pub fn context() -> LLVMContextRef {
    CONTEXT.with(|it| *it)
}

fn create() -> LLVMContextRef {
    let context = ffi!(LLVMContextCreate());
    let handler: LLVMDiagnosticHandler = Some(record);
    ffi!(LLVMContextSetDiagnosticHandler(
        context,
        handler,
        ptr::null_mut()
    ));
    context
}

extern "C" fn record(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
    let text = || owned_text(ffi!(LLVMGetDiagInfoDescription(diagnostic)));
    DIAGNOSTICS.with_borrow_mut(|all| match ffi!(LLVMGetDiagInfoSeverity(diagnostic)) {
        LLVMDiagnosticSeverity::LLVMDSError => all.errors.push(text()),
        LLVMDiagnosticSeverity::LLVMDSWarning => all.warnings.push(text()),
        _ => {}
    });
}

/// Gives the warnings since the last call, or fails with the errors.
pub fn take_diagnostics() -> Result<Vec<String>, String> {
    let Diagnostics { errors, warnings } = DIAGNOSTICS.take();
    if errors.is_empty() {
        Ok(warnings)
    } else {
        Err(errors.join("\n"))
    }
}

/// Sets options that LLVM offers only on its command line. Call it once in a process.
pub fn configure(options: &[&CStr]) {
    let words = [c"clocl"].iter().chain(options);
    let words: Vec<_> = words.map(|it| it.as_ptr()).collect();
    ffi!(LLVMParseCommandLineOptions(
        words.len() as i32,
        words.as_ptr(),
        c""
    ));
}

/// `report` gets the last word when LLVM cannot go on.
pub fn on_fatal_error(report: fn(&str) -> !) {
    static REPORT: OnceLock<fn(&str) -> !> = OnceLock::new();
    extern "C" fn handle(reason: *const c_char) {
        if let Some(report) = REPORT.get() {
            report(&borrowed_text(reason));
        }
    }
    REPORT.get_or_init(|| report);
    ffi!(LLVMInstallFatalErrorHandler(Some(
        handle as extern "C" fn(_)
    )));
}
