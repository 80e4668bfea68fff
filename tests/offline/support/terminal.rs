//! A pseudo-terminal, for what the program does only when a person is looking.

use std::fs::File;
use std::io::{Read, Write};
use std::thread::{self, JoinHandle};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, Winsize};

pub struct Terminal {
    keyboard: File,
    reader: JoinHandle<Vec<u8>>,
}

impl Terminal {
    /// The terminal, and the end that a program is given.
    pub fn open(columns: u16) -> (Self, File) {
        let screen = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
        let name = pty::ptsname(&screen, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device = rustix::fs::open(name, flags, Mode::empty()).unwrap();
        let size = Winsize { ws_row: 50, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
        termios::tcsetwinsize(&device, size).unwrap();
        let keyboard = screen.try_clone().unwrap().into();
        let reader = thread::spawn(move || {
            let mut bytes = Vec::new();
            // Linux ends the stream with an error, once the last writer has gone.
            let _ = File::from(screen).read_to_end(&mut bytes);
            bytes
        });
        (Self { keyboard, reader }, device.into())
    }

    #[cfg_attr(not(feature = "watch"), expect(dead_code))]
    pub fn press(&self, keys: &str) {
        (&self.keyboard).write_all(keys.as_bytes()).unwrap();
    }

    /// Waits until the program's end is closed.
    pub fn contents(self) -> String {
        String::from_utf8(self.reader.join().unwrap()).unwrap().replace("\r\n", "\n")
    }
}
