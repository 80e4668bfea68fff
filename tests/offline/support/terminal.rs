//! A pseudo-terminal, for what the program does only when a person is looking.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, Winsize};

pub struct Terminal {
    keyboard: File,
    written: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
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
        let written = Arc::<Mutex<Vec<u8>>>::default();
        let (bytes, mut screen) = (written.clone(), File::from(screen));
        let reader = thread::spawn(move || {
            let mut chunk = [0; 4096];
            // Linux ends the stream with an error, once the last writer has gone.
            while let Ok(count @ 1..) = screen.read(&mut chunk) {
                bytes.lock().unwrap().extend(&chunk[..count]);
            }
        });
        (Self { keyboard, written, reader }, device.into())
    }

    #[cfg_attr(not(feature = "watch"), expect(dead_code))]
    pub fn press(&self, keys: &str) {
        (&self.keyboard).write_all(keys.as_bytes()).unwrap();
    }

    /// Waits until the program's end is closed.
    pub fn contents(self) -> String {
        self.reader.join().unwrap();
        String::from_utf8(self.written.lock().unwrap().clone()).unwrap().replace("\r\n", "\n")
    }

    /// What a full-screen program has drawn so far. Of its escape sequences, only those that move the cursor count.
    #[cfg_attr(not(feature = "watch"), expect(dead_code))]
    pub fn screen(&self) -> Vec<String> {
        let written = String::from_utf8_lossy(&self.written.lock().unwrap()).into_owned();
        let (mut cells, mut row, mut column) =
            (BTreeMap::<usize, BTreeMap<usize, char>>::new(), 1, 1);
        for piece in written.split("\x1b[") {
            let Some(end) = piece.find(|c: char| c.is_ascii_alphabetic()) else { continue };
            let (sequence, text) = piece.split_at(end + 1);
            if let Some((down, across)) =
                sequence.strip_suffix('H').and_then(|it| it.split_once(';'))
            {
                (row, column) = (down.parse().unwrap(), across.parse().unwrap());
            }
            for c in text.chars() {
                cells.entry(row).or_default().insert(column, c);
                column += 1;
            }
        }
        let line = |cells: &BTreeMap<usize, char>| {
            let width = cells.keys().last().copied().unwrap_or(0);
            (1..=width).map(|column| cells.get(&column).unwrap_or(&' ')).collect()
        };
        cells.values().map(line).collect()
    }
}
