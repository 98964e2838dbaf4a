//! The real threads around a run: which of them its search has started, and whether they are at work.
//!
//! On Linux a thread inherits the name of the one that started it, and each worker's name is its own. The test binary
//! defines `pthread_setname_np`, to see that name before the thread takes another.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::sync::lock;

/// The name that each renamed thread had inherited from a worker, by thread id.
static STARTERS: Mutex<BTreeMap<u32, String>> = Mutex::new(BTreeMap::new());

pub(super) struct Thread {
    id: u32,
    pub(super) name: String,
}

impl Thread {
    /// Every thread of the process. Only Linux tells.
    pub(super) fn all() -> Vec<Thread> {
        let folders = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        folders.filter_map(|folder| Thread::at(&folder.path())).collect()
    }

    /// Changes with the number of threads, and costs a fraction of [`Thread::all`].
    pub(super) fn tally() -> Option<u64> {
        #[cfg(target_os = "linux")]
        return std::fs::metadata("/proc/self/task").ok().map(|folder| std::os::unix::fs::MetadataExt::nlink(&folder));
        #[cfg(not(target_os = "linux"))]
        None
    }

    pub(super) fn current() -> Option<Thread> {
        Thread::at(&Path::new("/proc").join(std::fs::read_link("/proc/thread-self").ok()?))
    }

    fn at(folder: &Path) -> Option<Thread> {
        let name = String::from_utf8_lossy(&std::fs::read(folder.join("comm")).ok()?).trim_end().to_owned();
        Some(Thread { id: folder.file_name()?.to_str()?.parse().ok()?, name })
    }

    pub(super) fn was_started_by(&self, worker: &Thread) -> bool {
        self.id != worker.id && (self.name == worker.name || lock(&STARTERS).get(&self.id) == Some(&worker.name))
    }

    /// Whether a thread that a worker started has taken a name of its own by now.
    pub(super) fn is_renamed(&self) -> bool {
        lock(&STARTERS).contains_key(&self.id)
    }

    /// Whether it is still waiting for a core to take its name on.
    pub(super) fn is_starting(&self, all: &[Thread]) -> bool {
        let nanoseconds_run = || self.read("schedstat")?.split(' ').next()?.parse::<u64>().ok();
        all.iter().any(|other| other.id != self.id && other.name == self.name)
            && self.read("syscall").is_some_and(|call| call.starts_with("running"))
            && nanoseconds_run().is_some_and(|time| time < 200_000)
    }

    pub(super) fn has_ended(&self) -> bool {
        !self.folder().exists()
    }

    /// False for one that has ended, or waits with no timeout on a lock or a channel: it will do nothing by itself.
    pub(super) fn is_at_work(&self) -> bool {
        let Some(call) = self.read("syscall") else { return !self.has_ended() };
        let words: Vec<&str> = call.split(' ').collect();
        !matches!(words[..], [number, _, _, _, "0x0", ..] if is_futex(number))
    }

    fn read(&self, file: &str) -> Option<String> {
        std::fs::read_to_string(self.folder().join(file)).ok()
    }

    fn folder(&self) -> PathBuf {
        format!("/proc/self/task/{}", self.id).into()
    }
}

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn is_futex(call: &str) -> bool {
    call.parse() == Ok(libc::SYS_futex)
}

#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
fn is_futex(_call: &str) -> bool {
    false
}

#[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64", not(miri)))]
#[allow(unsafe_code)]
mod renaming {
    use std::ffi::CStr;

    use libc::{c_char, c_int, c_void, pthread_t};

    type SetName = unsafe extern "C" fn(pthread_t, *const c_char) -> c_int;

    /// # Safety
    /// As for libc's function.
    #[unsafe(no_mangle)]
    unsafe extern "C" fn pthread_setname_np(thread: pthread_t, name: *const c_char) -> c_int {
        // SAFETY: the next definition of this symbol is libc's, which has this signature. A static binary has none,
        // and asks the kernel. The caller vouches for the arguments.
        unsafe {
            let is_own = thread == libc::pthread_self();
            if is_own {
                note_starter();
            }
            let next = libc::dlsym(libc::RTLD_NEXT, c"pthread_setname_np".as_ptr());
            match (next.is_null(), is_own) {
                (false, _) => std::mem::transmute::<*mut c_void, SetName>(next)(thread, name),
                (true, true) => libc::prctl(libc::PR_SET_NAME, name),
                (true, false) => libc::ENOSYS,
            }
        }
    }

    fn note_starter() {
        let mut name = [0_u8; 16];
        // SAFETY: the kernel writes at most 16 bytes, and `gettid` takes no argument.
        let id = unsafe {
            libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr());
            libc::syscall(libc::SYS_gettid) as u32
        };
        // Any other thread may be an allocator's own, which must not allocate here.
        if let (true, Ok(name)) = (name.starts_with(b"winddown-"), CStr::from_bytes_until_nul(&name)) {
            super::lock(&super::STARTERS).insert(id, name.to_string_lossy().into_owned());
        }
    }
}
