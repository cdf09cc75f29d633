//! Notices when the program connects to an X server, and then changes its OpenGL driver.
//!
//! iris can only present through DRI3, which needs a server that shares the GPU. Zink on ANV can
//! present to any server.

use std::env;
use std::ffi::c_int;
use std::sync::Once;

use crate::channel::ask;
use crate::hook;
use crate::protocol::{ON_X11, X11_CLIENT};

const AF_UNIX: u16 = 1;
const AF_INET: u16 = 2;
const AF_INET6: u16 = 10;
const FIRST_PORT: u16 = 6000;
const SOCKETS: &[u8] = b"/.X11-unix/X";

/// The port of a `DISPLAY` such as `localhost:10.0`.
fn display_port() -> Option<u16> {
    let display = env::var("DISPLAY").ok()?;
    let (_, screen) = display
        .rsplit_once(':')
        .filter(|(host, _)| !host.is_empty())?;
    FIRST_PORT.checked_add(screen.split('.').next()?.parse().ok()?)
}

/// Whether `address`, a `struct sockaddr`, is an X server's.
fn is_x_server(address: &[u8]) -> bool {
    let Some((&family, rest)) = address.split_first_chunk() else {
        return false;
    };
    match (u16::from_ne_bytes(family), rest.first_chunk()) {
        (AF_UNIX, _) => rest.windows(SOCKETS.len()).any(|part| part == SOCKETS),
        (AF_INET | AF_INET6, Some(&port)) => Some(u16::from_be_bytes(port)) == display_port(),
        _ => false,
    }
}

fn become_client() {
    let assignments = env::var(ON_X11).unwrap_or_default();
    for (name, value) in assignments
        .split(' ')
        .filter_map(|word| word.split_once('='))
    {
        // SAFETY: replacing a variable's value moves nothing that another thread may be reading.
        if env::var_os(name).is_some() {
            unsafe { env::set_var(name, value) };
        }
    }
    ask([X11_CLIENT.into(), 0, 0, 0]);
}

hook!(connect(socket: c_int, address: *const u8, length: u32) -> c_int, real => {
    static CONNECTED: Once = Once::new();
    let result = real(socket, address, length);
    let errno = *crate::__errno_location();
    if !address.is_null() && is_x_server(std::slice::from_raw_parts(address, length as usize)) {
        CONNECTED.call_once(become_client);
    }
    *crate::__errno_location() = errno;
    result
});
