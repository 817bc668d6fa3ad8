//! What there is nothing of: other threads, sockets, processes and C. The compiler refuses a program that asks for any.

pub mod threads {
    use core::sync::atomic::Ordering::Relaxed;
    use core::sync::atomic::{AtomicU32, AtomicUsize};
    use core::time::Duration;

    pub fn current_thread() -> usize {
        1
    }

    pub fn is_alone() -> bool {
        true
    }

    pub fn start_thread(_: usize, _: impl FnOnce() + 'static) -> bool {
        false
    }

    pub struct PerThread(AtomicUsize);

    impl PerThread {
        pub fn new() -> Option<Self> {
            Some(Self(AtomicUsize::new(0)))
        }

        /// # Safety
        /// It has no precondition.
        pub unsafe fn delete(&self) {}

        pub fn get(&self) -> usize {
            self.0.load(Relaxed)
        }

        pub fn set(&self, word: usize) {
            self.0.store(word, Relaxed);
        }
    }

    pub fn wait(word: &AtomicU32, expected: u32, time: Option<Duration>) {
        if word.load(Relaxed) == expected {
            crate::platform::time::sleep(time.unwrap_or(Duration::MAX));
        }
    }

    pub fn wake(_: &AtomicU32, _: u32) {}
}

pub mod helpers {
    pub fn with_helpers(_: usize, _: &(dyn Fn() + Sync), lead: impl FnOnce(usize)) {
        lead(0);
    }

    pub fn let_others_run() {}
}

pub mod mutex {
    pub struct Mutex;

    impl Mutex {
        pub const fn new() -> Self {
            Self
        }

        pub fn lock(&self) {}

        pub fn try_lock(&self) -> bool {
            true
        }

        /// # Safety
        /// It has no precondition.
        pub unsafe fn unlock(&self) {}
    }

    pub struct Condition;

    impl Condition {
        pub const fn new() -> Self {
            Self
        }

        /// # Safety
        /// It has no precondition.
        pub unsafe fn wait(&self, _: &Mutex) {}

        pub fn wake_one(&self) {}

        pub fn wake_all(&self) {}
    }
}

/// The linker has made the one stack, and the loader reports its overflow.
pub mod faults {
    use crate::platform::Fault;

    pub struct Stack;

    impl Stack {
        pub fn reserve(_: usize) -> Option<Self> {
            Some(Self)
        }

        pub fn top(&self) -> Option<usize> {
            None
        }

        pub fn bytes(&self) -> usize {
            0
        }

        /// # Safety
        /// It has no precondition.
        pub unsafe fn free(self) {}

        pub fn report_faults(&self, _: impl Fn(Fault) + 'static) {}
    }
}

pub mod libraries {
    use alloc::string::String;
    use alloc::vec::Vec;
    use core::ffi::CStr;

    pub fn find_function(_: &CStr, _: &CStr) -> Result<*const u8, Vec<String>> {
        Err(Vec::new())
    }

    pub fn is_shared_library() -> bool {
        false
    }
}

pub mod children {
    use crate::platform::files::File;

    pub enum Child {}

    impl Child {
        pub fn start(_: &str) -> Option<Self> {
            None
        }

        pub fn start_with_pipe(_: &str) -> Option<(Self, File)> {
            None
        }

        pub fn wait(self) -> Option<i64> {
            match self {}
        }
    }
}

pub mod sockets {
    pub enum Socket {}

    impl Socket {
        pub fn connect(_: &str, _: u16) -> Option<Self> {
            None
        }

        pub fn listen(_: u16) -> Option<Self> {
            None
        }

        pub fn accept(&self) -> Option<Self> {
            match *self {}
        }

        pub fn port(&self) -> Option<u16> {
            match *self {}
        }

        pub fn read(&self, _: &mut [u8]) -> Option<usize> {
            match *self {}
        }

        pub fn write_all(&self, _: &[u8]) -> Option<()> {
            match *self {}
        }

        pub fn shut_down(&self) {
            match *self {}
        }
    }
}
