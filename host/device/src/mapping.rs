use std::ffi::CStr;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::ptr::NonNull;
use std::sync::Arc;

use memmap2::{MmapOptions, MmapRaw};
use nix::sys::memfd::{MFdFlags, memfd_create};
use sidecore_abi::{Size, Span};

use crate::caches::{HostCaches, Window};

/// Mapped memory, and the file that stands for it.
pub struct Mapping {
    window: Window,
    _pages: Arc<MmapRaw>,
    file: Arc<File>,
}

impl Mapping {
    /// A file of `size` zeros, whose start stands for `span`. Pages cost nothing until touched.
    /// It has no name, so only those who inherit it can reach it and nothing outlives them.
    pub fn new(label: &CStr, size: Size, span: Span) -> io::Result<Self> {
        assert!(span.size <= size);
        // A duplicate is never a standard stream, which the application may have closed.
        let file = File::from(memfd_create(label, MFdFlags::MFD_CLOEXEC)?).try_clone()?;
        file.set_permissions(Permissions::from_mode(0o600))?;
        file.set_len(size.0.into())?;
        let pages = MmapOptions::new().len(span.size.bytes()).map_raw(&file)?;
        Ok(Self::of(
            pages.into(),
            file.into(),
            span,
            HostCaches::COHERENT,
        ))
    }

    /// Maps `span` from what follows this mapping in its file.
    pub fn sequel(&self, span: Span) -> io::Result<Self> {
        let mut options = MmapOptions::new();
        let offset = self.window.span().size.0.into();
        let pages = options.offset(offset).len(span.size.bytes());
        let (pages, file) = (pages.map_raw(&*self.file)?, self.file.clone());
        Ok(Self::of(pages.into(), file, span, HostCaches::COHERENT))
    }

    /// The start of `pages` stands for `span`.
    pub fn of(pages: Arc<MmapRaw>, file: Arc<File>, span: Span, caches: HostCaches) -> Self {
        assert!(span.size.bytes() <= pages.len());
        let base = NonNull::new(pages.as_mut_ptr()).expect("a mapping is never at 0");
        Self {
            // SAFETY: the pages live as long as the window, which is only ever lent.
            window: unsafe { Window::new(base, span, caches) },
            _pages: pages,
            file,
        }
    }

    #[inline]
    pub fn window(&self) -> &Window {
        &self.window
    }

    pub fn file(&self) -> &Arc<File> {
        &self.file
    }
}
