//! TCP, through Winsock. Nagle's algorithm is off.

use alloc::string::ToString;
use core::{iter, mem, ptr};

use windows_sys::Win32::Networking::WinSock::{
    self as net, ADDRINFOW, AF_INET, INVALID_SOCKET, IPPROTO_TCP, SD_BOTH, SOCK_STREAM, SOCKADDR_IN, SOCKADDR_IN6,
    SOCKET, SOMAXCONN, TCP_NODELAY, WSA_FLAG_NO_HANDLE_INHERIT, WSA_FLAG_OVERLAPPED,
};
use windows_sys::Win32::System::IO::CancelIoEx;

use super::wide;

const VERSION: u16 = 0x0202;

pub struct Socket(SOCKET);

/// It only counts its calls after the first.
fn start_winsock() {
    // SAFETY: the record is writable.
    unsafe { net::WSAStartup(VERSION, &mut mem::zeroed()) };
}

fn count_of(bytes: &[u8]) -> i32 {
    bytes.len().try_into().unwrap_or(i32::MAX)
}

impl Socket {
    fn checked(socket: SOCKET) -> Option<Self> {
        (socket != INVALID_SOCKET).then(|| Self(socket))
    }

    fn new(family: i32) -> Option<Self> {
        // Without the first, a read would hold up a write.
        let flags = WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT;
        // SAFETY: it needs no record.
        Self::checked(unsafe { net::WSASocketW(family, SOCK_STREAM, 0, ptr::null(), 0, flags) })
    }

    fn without_delay(self) -> Self {
        let on = 1_i32;
        // SAFETY: the value has the size that is stated.
        unsafe { net::setsockopt(self.0, IPPROTO_TCP, TCP_NODELAY, (&raw const on).cast(), size_of_val(&on) as i32) };
        self
    }

    pub fn connect(host: &str, port: u16) -> Option<Self> {
        start_winsock();
        // The empty name would mean this machine.
        let (host, port) = (wide(host).filter(|_| !host.is_empty())?, wide(&port.to_string())?);
        let attempt = |address: &ADDRINFOW| {
            // SAFETY: the entry holds an address of that length.
            let connects =
                |socket: &Self| unsafe { net::connect(socket.0, address.ai_addr, address.ai_addrlen as i32) } == 0;
            Self::new(address.ai_family).filter(connects)
        };
        // SAFETY: zero is a valid hint, and the list is read only until it is freed.
        unsafe {
            let (hints, mut first) = (ADDRINFOW { ai_socktype: SOCK_STREAM, ..mem::zeroed() }, ptr::null_mut());
            (net::GetAddrInfoW(host.as_ptr(), port.as_ptr(), &hints, &mut first) == 0).then_some(())?;
            let socket = iter::successors(first.as_ref(), |address| address.ai_next.as_ref()).find_map(attempt);
            net::FreeAddrInfoW(first);
            socket.map(Self::without_delay)
        }
    }

    pub fn listen(port: u16) -> Option<Self> {
        start_winsock();
        let socket = Self::new(AF_INET.into())?;
        // SAFETY: zero is the address of every interface, and the record has the size that is stated.
        let listens = unsafe {
            let address = SOCKADDR_IN { sin_family: AF_INET, sin_port: port.to_be(), ..mem::zeroed() };
            net::bind(socket.0, (&raw const address).cast(), size_of_val(&address) as i32) == 0
                && net::listen(socket.0, SOMAXCONN as i32) == 0
        };
        listens.then_some(socket)
    }

    pub fn accept(&self) -> Option<Self> {
        // SAFETY: the peer's address is not asked for.
        Self::checked(unsafe { net::accept(self.0, ptr::null_mut(), ptr::null_mut()) }).map(Self::without_delay)
    }

    pub fn port(&self) -> Option<u16> {
        // SAFETY: the record has the size that is stated, and both families have the port in the same place.
        unsafe {
            let mut address: SOCKADDR_IN6 = mem::zeroed();
            let mut length = size_of_val(&address) as i32;
            (net::getsockname(self.0, (&raw mut address).cast(), &mut length) == 0)
                .then(|| u16::from_be(address.sin6_port))
        }
    }

    pub fn read(&self, target: &mut [u8]) -> Option<usize> {
        // SAFETY: so many bytes are writable.
        unsafe { net::recv(self.0, target.as_mut_ptr(), count_of(target), 0) }.try_into().ok()
    }

    pub fn write_all(&self, mut bytes: &[u8]) -> Option<()> {
        while !bytes.is_empty() {
            // SAFETY: so many bytes are readable.
            bytes = &bytes[unsafe { net::send(self.0, bytes.as_ptr(), count_of(bytes), 0) }.try_into().ok()?..];
        }
        Some(())
    }

    pub fn shut_down(&self) {
        // SAFETY: neither follows a pointer. Only the second ends a wait for a connection.
        unsafe { (net::shutdown(self.0, SD_BOTH), CancelIoEx(self.0 as _, ptr::null())) };
    }

    #[cfg(feature = "hosted")]
    pub fn is_ready(&self, writes: bool) -> bool {
        let events = if writes { net::POLLOUT } else { net::POLLIN };
        // SAFETY: there is one request.
        unsafe { net::WSAPoll(&mut net::WSAPOLLFD { fd: self.0, events, revents: 0 }, 1, 0) != 0 }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        // SAFETY: the socket is ours.
        unsafe { net::closesocket(self.0) };
    }
}
