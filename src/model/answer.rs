//! A part of a snapshot that not every query asks for.

use super::FailureId;

/// An empty `T` means that the cluster has none. It never stands for a part that was not read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Answer<T> {
    #[default]
    NotAsked,
    Failed(FailureId),
    Ok(T),
}

impl<T> Answer<T> {
    pub fn ok(&self) -> Option<&T> {
        if let Self::Ok(value) = self { Some(value) } else { None }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Answer<U> {
        match self {
            Self::NotAsked => Answer::NotAsked,
            Self::Failed(failure) => Answer::Failed(failure),
            Self::Ok(value) => Answer::Ok(change(value)),
        }
    }

    pub fn is_not_asked(&self) -> bool {
        matches!(self, Self::NotAsked)
    }

    pub fn is_ok(&self) -> bool {
        self.ok().is_some()
    }

    pub fn failure(&self) -> Option<FailureId> {
        if let &Self::Failed(failure) = self { Some(failure) } else { None }
    }
}
