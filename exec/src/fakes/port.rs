//! Loopback ports: a free one for the program to listen on, and a way to reach one.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener};
use std::ops::Range;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use tokio::net::TcpStream;

/// Below the range that Linux hands out by itself, so no socket takes the port by chance while the program starts.
const PORTS: Range<u16> = 21_000..32_000;

/// A port that no other run, of this or another winddown, uses until this is dropped.
#[derive(Debug)]
pub struct Port {
    pub number: u16,
    _claim: UnixListener,
}

impl Port {
    pub fn claim() -> io::Result<Self> {
        let claim = |number| {
            let name = SocketAddr::from_abstract_name(format!("winddown-port-{number}"))?;
            let claim = UnixListener::bind_addr(&name)?;
            TcpListener::bind((Ipv4Addr::LOCALHOST, number))?;
            // The machine may have no IPv6, but a stranger there must not get the program's requests.
            if let Err(error) = TcpListener::bind((Ipv6Addr::LOCALHOST, number))
                && error.kind() == io::ErrorKind::AddrInUse
            {
                return Err(error);
            }
            Ok(Self { number, _claim: claim })
        };
        PORTS
            .into_iter()
            .find_map(|number| claim(number).ok())
            .ok_or_else(|| io::Error::other("no loopback port is free"))
    }
}

/// Connects to a loopback port. A server told to listen on `localhost` may have taken either address.
pub async fn connect(port: u16) -> io::Result<TcpStream> {
    let addresses = [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()];
    let stream = TcpStream::connect(&addresses[..] as &[std::net::SocketAddr]).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}
