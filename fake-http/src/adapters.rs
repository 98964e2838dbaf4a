//! What each framework asks of a listener.

#[cfg(feature = "axum")]
impl axum::serve::Listener for crate::Listener {
    type Io = crate::Stream;
    type Addr = std::net::SocketAddr;

    async fn accept(&mut self) -> (Self::Io, Self::Addr) {
        crate::Listener::accept(self).await.expect("an in-memory accept never fails")
    }

    fn local_addr(&self) -> std::io::Result<Self::Addr> {
        crate::Listener::local_addr(self)
    }
}

#[cfg(feature = "tonic")]
impl tonic::transport::server::Connected for crate::Stream {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}
