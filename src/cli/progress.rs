//! A progress bar on a terminal, which is cleared at the end.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

#[derive(Default)]
pub(super) struct Progress(Option<ProgressBar>);

impl Progress {
    pub fn show(&mut self, percent: u128, text: String) {
        let bar = self.0.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{bar:20} {wide_msg}");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
            ProgressBar::new(100).with_style(style).with_finish(ProgressFinish::AndClear)
        });
        bar.set_position(percent.try_into().unwrap_or(100));
        bar.set_message(text);
    }

    /// Hides the bar for other output, until the next `show`.
    pub fn clear(&mut self) {
        self.0 = None;
    }
}
