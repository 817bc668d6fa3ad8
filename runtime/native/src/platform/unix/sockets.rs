//! TCP. Nagle's algorithm is off, and a write to a closed peer fails without a signal.

use alloc::ffi::CString;
use alloc::string::ToString;
use core::ffi::c_int;
use core::{iter, mem, ptr};

use super::files::{File, retry};
use super::own;

pub struct Socket(File);

impl Socket {
    fn new(family: c_int) -> Option<Self> {
        let descriptor = own::socket(family);
        (descriptor >= 0).then(|| Self(File(descriptor)))
    }

    fn switch_on(self, level: c_int, option: c_int) -> Self {
        let on: c_int = 1;
        // SAFETY: the value has the size that is stated.
        unsafe { libc::setsockopt(self.0.0, level, option, (&raw const on).cast(), size_of::<c_int>() as _) };
        self
    }

    /// It tries each address of the host in turn.
    pub fn connect(host: &str, port: u16) -> Option<Self> {
        let (host, port) = (CString::new(host).ok()?, CString::new(port.to_string()).ok()?);
        let attempt = |address: &libc::addrinfo| {
            // SAFETY: the entry holds an address of that length.
            let connects =
                |socket: &Self| unsafe { libc::connect(socket.0.0, address.ai_addr, address.ai_addrlen) } == 0;
            Self::new(address.ai_family).filter(connects)
        };
        // SAFETY: zero is a valid hint, and the list is read only until it is freed.
        unsafe {
            let (hints, mut first) =
                (libc::addrinfo { ai_socktype: libc::SOCK_STREAM, ..mem::zeroed() }, ptr::null_mut());
            (libc::getaddrinfo(host.as_ptr(), port.as_ptr(), &hints, &mut first) == 0).then_some(())?;
            let socket = iter::successors(first.as_ref(), |address| address.ai_next.as_ref()).find_map(attempt);
            libc::freeaddrinfo(first);
            socket.map(|socket| socket.switch_on(libc::IPPROTO_TCP, libc::TCP_NODELAY))
        }
    }

    /// On every IPv4 interface.
    pub fn listen(port: u16) -> Option<Self> {
        let socket = Self::new(libc::AF_INET)?.switch_on(libc::SOL_SOCKET, libc::SO_REUSEADDR);
        // SAFETY: zero is the address of every interface, and the record has the size that is stated.
        let listens = unsafe {
            let address = libc::sockaddr_in { sin_family: libc::AF_INET as _, sin_port: port.to_be(), ..mem::zeroed() };
            libc::bind(socket.0.0, (&raw const address).cast(), size_of_val(&address) as _) == 0
                && libc::listen(socket.0.0, libc::SOMAXCONN) == 0
        };
        listens.then_some(socket)
    }

    pub fn accept(&self) -> Option<Self> {
        let descriptor = retry(|| own::accept(self.0.0) as isize)?;
        Some(Self(File(descriptor as c_int)).switch_on(libc::IPPROTO_TCP, libc::TCP_NODELAY))
    }

    pub fn port(&self) -> Option<u16> {
        // SAFETY: the record has the size that is stated, and both families have the port in the same place.
        unsafe {
            let mut address: libc::sockaddr_in6 = mem::zeroed();
            let mut length = size_of_val(&address) as libc::socklen_t;
            (libc::getsockname(self.0.0, (&raw mut address).cast(), &mut length) == 0)
                .then(|| u16::from_be(address.sin6_port))
        }
    }

    pub fn read(&self, target: &mut [u8]) -> Option<usize> {
        self.0.read(target)
    }

    pub fn write_all(&self, mut bytes: &[u8]) -> Option<()> {
        while !bytes.is_empty() {
            // SAFETY: the bytes are readable.
            let send = || unsafe { libc::send(self.0.0, bytes.as_ptr().cast(), bytes.len(), own::QUIET_SEND) };
            bytes = &bytes[retry(send)?..];
        }
        Some(())
    }

    /// Ends the waits of other threads on it, which closing would not.
    pub fn shut_down(&self) {
        // SAFETY: it takes no pointer.
        unsafe { libc::shutdown(self.0.0, libc::SHUT_RDWR) };
    }

    /// Whether a write, or else a read or an `accept`, would go ahead at once.
    #[cfg(feature = "hosted")]
    pub fn is_ready(&self, writes: bool) -> bool {
        let mut request =
            libc::pollfd { fd: self.0.0, events: if writes { libc::POLLOUT } else { libc::POLLIN }, revents: 0 };
        // SAFETY: there is one request.
        unsafe { libc::poll(&mut request, 1, 0) != 0 }
    }
}
