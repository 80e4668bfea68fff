//! A proxy before a KRaft controller, which can keep its news from the brokers.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, RwLock, RwLockWriteGuard};
use std::thread;

/// The API key of Fetch, as it follows a request's length.
const FETCH: [u8; 2] = [0, 1];

/// It ends with the test process.
pub struct ControllerProxy {
    pub port: u16,
    gate: Arc<RwLock<()>>,
}

impl ControllerProxy {
    pub fn to(controller_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { port: listener.local_addr().unwrap().port(), gate: Arc::default() };
        let gate = proxy.gate.clone();
        thread::spawn(move || {
            for broker in listener.incoming().flatten() {
                if let Ok(controller) = TcpStream::connect(("127.0.0.1", controller_port)) {
                    let gate = gate.clone();
                    thread::spawn(move || relay(&broker, &controller, &gate));
                }
            }
        });
        proxy
    }

    /// Until the result is dropped, no reply to a fetch of the metadata log gets through.
    pub fn hold_metadata(&self) -> RwLockWriteGuard<'_, ()> {
        self.gate.write().unwrap()
    }
}

fn relay(broker: &TcpStream, controller: &TcpStream, gate: &RwLock<()>) {
    let fetches = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            forward(broker, controller, |request| {
                fetches.fetch_or(request.get(4..6) == Some(&FETCH), Ordering::Relaxed);
            })
        });
        let _ = forward(controller, broker, |_| {
            if fetches.load(Ordering::Relaxed) {
                drop(gate.read());
            }
        });
    });
}

fn forward(mut from: &TcpStream, mut to: &TcpStream, before: impl Fn(&[u8])) -> io::Result<()> {
    to.set_nodelay(true)?;
    let mut buffer = [0; 16 << 10];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        before(&buffer[..length]);
        to.write_all(&buffer[..length])?;
    }
    to.shutdown(Shutdown::Both)
}
