//! What is being looked at, and what each key does to that.

use std::time::{Duration, Instant};

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::dashboard::{Dashboard, Sort, SortKey};
use super::scroll::Scroll;
use crate::findings::{Code, Severity, Subject};

const LONGEST_FILTER: usize = 300;

/// An action that a key asks the main loop to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Request {
    Quit,
    Refresh,
    Repaint,
    Suspend,
    NextCluster,
}

/// A named cluster, in the header.
pub(super) struct Tab {
    pub name: String,
    pub needs_a_look: bool,
}

/// The pages lie on top of each other: the groups, one group, the findings, the help.
pub(super) struct App {
    pub interval: Duration,
    pub colour: bool,
    pub started: Instant,
    /// This cluster first.
    pub tabs: Vec<Tab>,
    /// `None` until the first round has finished.
    pub dashboard: Option<Dashboard>,
    pub is_paused: bool,
    /// The latest round, while it is paused.
    held_back: Option<Dashboard>,
    pub list: GroupList,
    pub detail: Option<Detail>,
    pub findings: Option<FindingsPage>,
    pub help: Option<Scroll>,
}

#[derive(Default)]
pub(super) struct GroupList {
    pub sort: Sort,
    pub filter: String,
    pub is_typing: bool,
    /// Indexes into the dashboard's groups.
    pub order: Vec<usize>,
    pub cursor: usize,
    pub scroll: Scroll,
    /// The group that the cursor stays with. Until the user picks one, it stays at the top.
    followed: Option<String>,
}

pub(super) struct Detail {
    pub group: String,
    pub shows_members: bool,
    pub sort: Sort,
    pub scroll: Scroll,
}

#[derive(Default)]
pub(super) struct FindingsPage {
    pub cursor: usize,
    pub list: Scroll,
    pub text: Scroll,
    followed: Option<(Code, Subject)>,
}

impl App {
    pub fn new(interval: Duration, colour: bool) -> Self {
        Self {
            interval,
            colour,
            started: Instant::now(),
            tabs: Vec::new(),
            dashboard: None,
            is_paused: false,
            held_back: None,
            list: GroupList::default(),
            detail: None,
            findings: None,
            help: None,
        }
    }

    pub fn receive(&mut self, dashboard: Dashboard) {
        if self.is_paused && self.dashboard.is_some() {
            self.held_back = Some(dashboard);
            return;
        }
        if let Some(page) = &mut self.findings {
            let findings = dashboard.findings(self.detail.as_ref().map(|detail| &*detail.group));
            let same = page.followed.as_ref().and_then(|(code, subject)| {
                findings.iter().position(|other| (other.code, &other.subject) == (*code, subject))
            });
            page.cursor = same.unwrap_or(page.cursor).min(findings.len().saturating_sub(1));
        }
        self.dashboard = Some(dashboard);
        self.reorder();
    }

    pub fn needs_a_look(&self) -> bool {
        let latest = self.held_back.as_ref().or(self.dashboard.as_ref());
        latest.is_some_and(|it| {
            it.report().findings().iter().any(|finding| finding.severity == Severity::Error)
        })
    }

    /// The group whose findings are meant, if not all are.
    pub fn scope(&self) -> Option<&str> {
        self.detail.as_ref().map(|detail| detail.group.as_str())
    }

    pub fn press(&mut self, key: KeyEvent) -> Option<Request> {
        let code = match (key.modifiers.contains(KeyModifiers::CONTROL), key.code) {
            (true, KeyCode::Char('c')) => return Some(Request::Quit),
            (true, KeyCode::Char('l')) => return Some(Request::Repaint),
            (true, KeyCode::Char('z')) => return Some(Request::Suspend),
            (true, KeyCode::Char('u')) if self.list.is_typing => {
                self.change_filter(String::clear);
                return None;
            }
            (true, KeyCode::Char('h')) => KeyCode::Backspace,
            (true, KeyCode::Char('j')) => KeyCode::Enter,
            (true, KeyCode::Char(_)) => return None,
            (_, code) => code,
        };
        match code {
            _ if self.list.is_typing => self.type_filter(code),
            KeyCode::Char('q') => return Some(Request::Quit),
            KeyCode::Char('c') => return Some(Request::NextCluster),
            KeyCode::Char('r') => return Some(Request::Refresh),
            KeyCode::Char('p' | ' ') => self.toggle_pause(),
            KeyCode::Char('?') => self.help = self.help.xor(Some(Scroll::default())),
            KeyCode::Esc | KeyCode::Left | KeyCode::Backspace | KeyCode::Char('h') => {
                let closed = self.help.take().is_some()
                    || self.findings.take().is_some()
                    || self.detail.take().is_some();
                if !closed && code == KeyCode::Esc {
                    self.change_filter(String::clear);
                }
            }
            _ if self.help.is_some() => self.help.iter_mut().for_each(|scroll| scroll.press(code)),
            KeyCode::Char('f') if self.findings.is_some() => self.findings = None,
            KeyCode::Char('f') => {
                self.findings = Some(FindingsPage::default());
                self.press_on_findings(KeyCode::Home);
            }
            _ if self.findings.is_some() => _ = self.press_on_findings(code),
            _ => match &mut self.detail {
                Some(detail) => detail.press(code),
                None => self.press_on_list(code),
            },
        }
        None
    }

    fn toggle_pause(&mut self) {
        self.is_paused = !self.is_paused;
        if let Some(dashboard) = self.held_back.take() {
            self.receive(dashboard);
        }
    }

    fn type_filter(&mut self, key: KeyCode) {
        match key {
            KeyCode::Char(c) if self.list.filter.len() < LONGEST_FILTER => {
                self.change_filter(|filter| filter.push(c));
            }
            KeyCode::Char(_) => {}
            KeyCode::Backspace => self.change_filter(|filter| _ = filter.pop()),
            KeyCode::Enter => self.list.is_typing = false,
            KeyCode::Esc => {
                self.list.is_typing = false;
                self.change_filter(String::clear);
            }
            _ => self.press_on_list(key),
        }
    }

    fn change_filter(&mut self, change: impl FnOnce(&mut String)) {
        change(&mut self.list.filter);
        if self.list.is_typing {
            self.list.followed = None;
        }
        self.reorder();
    }

    fn press_on_list(&mut self, key: KeyCode) {
        let list = &mut self.list;
        let last = list.order.len().saturating_sub(1);
        if let Some(cursor) = list.scroll.moved(list.cursor, key, last) {
            list.cursor = cursor;
            self.list.followed = self.selected();
        } else if key == KeyCode::Char('/') {
            list.is_typing = true;
        } else if is_open(key) && !list.is_typing {
            self.list.followed = self.selected();
            self.detail = self.selected().map(Detail::of);
        } else if let Some(sort) = resorted(list.sort, key) {
            (list.sort, list.followed) = (sort, None);
            self.reorder();
        }
    }

    fn press_on_findings(&mut self, key: KeyCode) -> Option<()> {
        let findings = self.dashboard.as_ref()?.findings(self.scope());
        let page = self.findings.as_mut()?;
        if matches!(key, KeyCode::PageUp | KeyCode::PageDown) {
            page.text.press(key);
        } else if is_open(key) {
            let group = findings.get(page.cursor)?.subject.group.clone()?;
            (self.findings, self.detail) = (None, Some(Detail::of(group)));
        } else {
            page.cursor = page.list.moved(page.cursor, key, findings.len().saturating_sub(1))?;
            let finding = findings.get(page.cursor)?;
            (page.followed, page.text) =
                (Some((finding.code, finding.subject.clone())), Scroll::default());
        }
        Some(())
    }

    fn selected(&self) -> Option<String> {
        let (group, _) = self.dashboard.as_ref()?.group(*self.list.order.get(self.list.cursor)?)?;
        Some(group.name().to_owned())
    }

    fn reorder(&mut self) {
        let (Some(dashboard), list) = (&self.dashboard, &mut self.list) else { return };
        list.order = dashboard.order(list.sort, &list.filter);
        let place = list.followed.as_ref().map_or(Some(0), |name| {
            let index = dashboard.report().analysis.index_of(name)?;
            list.order.iter().position(|&other| other == index)
        });
        list.cursor = place.unwrap_or(list.cursor).min(list.order.len().saturating_sub(1));
    }
}

impl Detail {
    fn of(group: String) -> Self {
        let sort = Sort::by(SortKey::Name);
        Self { group, shows_members: false, sort, scroll: Scroll::default() }
    }

    fn press(&mut self, key: KeyCode) {
        if matches!(key, KeyCode::Tab | KeyCode::BackTab) {
            (self.shows_members, self.scroll) = (!self.shows_members, Scroll::default());
        } else if let Some(sort) = resorted(self.sort, key).filter(|_| !self.shows_members) {
            (self.sort, self.scroll) = (sort, Scroll::default());
        } else {
            self.scroll.press(key);
        }
    }
}

fn is_open(key: KeyCode) -> bool {
    matches!(key, KeyCode::Enter | KeyCode::Right | KeyCode::Char('l'))
}

fn resorted(sort: Sort, key: KeyCode) -> Option<Sort> {
    match key {
        KeyCode::Char('s') => Some(sort.next()),
        KeyCode::Char('S') => Some(Sort { is_reversed: !sort.is_reversed, ..sort }),
        _ => None,
    }
}
