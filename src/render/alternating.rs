//! Long output, rendered on two threads that take blocks in turn. Only a few blocks are held at a time.

use std::io::{self, Write};
use std::sync::mpsc::sync_channel;
use std::thread;

/// The size to aim for.
pub(super) const BLOCK_BYTES: usize = 100_000;
const BLOCKS_AHEAD: usize = 4;

pub(super) fn write<T: Sync>(
    out: &mut dyn Write,
    blocks: &[T],
    render: impl Fn(&mut dyn Write, &T) -> io::Result<()> + Sync,
) -> io::Result<()> {
    let render = &render;
    thread::scope(|scope| {
        let (sender, rendered) = sync_channel(BLOCKS_AHEAD);
        let mut odd = blocks.iter().skip(1).step_by(2);
        let help = move || {
            odd.try_for_each(|block| {
                let mut bytes = Vec::with_capacity(BLOCK_BYTES);
                render(&mut bytes, block).ok()?;
                sender.send(bytes).ok()
            })
        };
        // Where no thread is started the sender is dropped, and this one renders every block.
        let _ = (blocks.len() > 1).then(move || thread::Builder::new().spawn_scoped(scope, help));
        blocks.iter().enumerate().try_for_each(|(index, block)| {
            let theirs = (index % 2 == 1).then(|| rendered.recv().ok()).flatten();
            match theirs {
                Some(bytes) => out.write_all(&bytes),
                None => render(out, block),
            }
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_come_out_in_order() {
        for count in [0, 1, 2, 3, 100] {
            let (blocks, mut out) = (Vec::from_iter(0..count), Vec::new());
            write(&mut out, &blocks, |out, &block| out.write_all(&[block])).unwrap();
            assert_eq!(out, blocks);
        }
    }

    #[test]
    fn a_failed_write_ends_both_threads() {
        let mut full = [0; 3];
        let outcome =
            write(&mut full.as_mut_slice(), &[7; 100], |out, &block| out.write_all(&[block]));
        assert_eq!(outcome.unwrap_err().kind(), io::ErrorKind::WriteZero);
    }
}
