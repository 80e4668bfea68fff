//! Opening a file that may turn out to be a pipe or a device, without waiting for ever.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::retry_on_intr;

use crate::model::human_duration;

/// How long a writer that started just after lagprobe has to open its end of a named pipe.
const WAIT_FOR_WRITER: Duration = Duration::from_secs(1);
/// How long to wait for a connected writer, which may be asking someone for a passphrase.
const WAIT_FOR_DATA: Duration = Duration::from_secs(60);

/// A file whose reads fail where those of a [`File`] would block for ever.
pub(crate) struct InputFile {
    file: File,
    /// `None` for a device that nobody is expected to write to.
    wait_for_data: Option<Duration>,
    is_regular: bool,
}

impl InputFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
        let kind = file.metadata()?.file_type();
        let has_writer = kind.is_fifo() || path == Path::new("/dev/stdin");
        let wait_for_data = has_writer.then_some(WAIT_FOR_DATA);
        Ok(Self { file, wait_for_data, is_regular: kind.is_file() })
    }

    /// 0 for a pipe or device.
    pub fn size(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    /// Whether there is data, or the last writer has left, within this time.
    fn is_ready_within(&self, time: Duration) -> io::Result<bool> {
        let time = Timespec::try_from(time).map_err(io::Error::other)?;
        let mut files = [PollFd::new(&self.file, PollFlags::IN)];
        Ok(retry_on_intr(|| poll(&mut files, Some(&time)))? > 0)
    }
}

impl Read for InputFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let stuck = |why: String| Err(io::Error::new(ErrorKind::TimedOut, why));
        let is_ready = self.is_regular || self.is_ready_within(WAIT_FOR_WRITER)?;
        match (self.file.read(buffer), self.wait_for_data) {
            (Ok(0), Some(_)) if !is_ready => {
                stuck("it is a named pipe (FIFO) that nothing writes to".into())
            }
            (Err(error), None) if error.kind() == ErrorKind::WouldBlock => {
                stuck("it is a device with nothing to read".into())
            }
            (Err(error), Some(time)) if error.kind() == ErrorKind::WouldBlock => {
                if self.is_ready_within(time)? {
                    return self.file.read(buffer);
                }
                stuck(format!(
                    "it is a pipe whose writer has sent nothing for {}",
                    human_duration(time)
                ))
            }
            (outcome, _) => outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::fd::AsRawFd;

    use super::*;

    fn piped() -> (InputFile, io::PipeWriter) {
        let (reader, writer) = io::pipe().unwrap();
        (InputFile::open(format!("/dev/fd/{}", reader.as_raw_fd()).as_ref()).unwrap(), writer)
    }

    #[test]
    fn a_slow_writer_is_waited_for() {
        let (input, mut writer) = piped();
        std::thread::spawn(move || {
            std::thread::sleep(WAIT_FOR_WRITER * 3 / 2);
            writer.write_all(b"late")
        });
        assert_eq!(io::read_to_string(input).unwrap(), "late");
    }

    #[test]
    fn a_writer_that_sent_nothing_gives_an_empty_file() {
        let (input, _) = piped();
        assert_eq!(io::read_to_string(input).unwrap(), "");
    }

    #[test]
    fn a_writer_that_stays_silent_is_given_up_on() {
        let (input, _writer) = piped();
        let input = InputFile { wait_for_data: Some(Duration::from_millis(10)), ..input };
        let error = io::read_to_string(input).unwrap_err().to_string();
        assert!(error.contains("has sent nothing for 10ms"), "{error}");
    }
}
