//! Whether Kafka may be leaving topics out of a group's commits without an error.

use std::collections::HashMap;

use futures_util::future::join_all;

use super::group_table::GroupDraft;
use super::round::Round;
use super::visibility::{EVERY_NAME, Test};
use crate::client::{Connection, retrying};
use crate::model::{Answer, Observed};
use crate::wire::metadata_request;

const TOPICS_PER_REQUEST: usize = 500;

impl Round<'_> {
    pub(super) async fn test_topic_visibility(&self) {
        let unsure = |group: &GroupDraft| {
            matches!(group.commits, Some(Answer::Ok(_)))
                && !matches!(&group.description, Some(Answer::Ok(known)) if known.topics_are_known)
        };
        let needed = self.query.topics.is_empty()
            && self.query.extent.has_offsets()
            && !self.query.accepts_hidden_topics
            && self.notes.borrow().visibility.topics.is_none()
            && self.groups.borrow().iter().any(unsure);
        if needed {
            let wildcard = self.unless_denied(Test::EveryTopic, self.look_up_topic(EVERY_NAME));
            let outcome = match tokio::join!(biased; wildcard, self.check_earlier_topics()).0 {
                // The name is not a legal one, which the broker says only to those who may describe it.
                Err(failure) if !self.context.failure(failure).is_missing_topic() => Err(failure),
                _ => Ok(()),
            };
            self.notes.borrow_mut().visibility.topics = Some(outcome);
        }
    }

    /// Commits that were there in an earlier round are gone now. Either they were deleted, or their topic is denied.
    async fn check_earlier_topics(&self) {
        let is_gone = |name: &&String| self.topics.borrow().id(name).is_none();
        let gone = Vec::from_iter(self.query.earlier_topics.iter().filter(is_gone));
        let batches = gone.chunks(TOPICS_PER_REQUEST).map(async |names| {
            let ask = async |connection: &Connection| ask_about(connection, names).await;
            let answers = retrying(self.context, async || self.client.ask_any(&ask).await).await;
            let answers = answers.unwrap_or_else(|failure| vec![Err(failure); names.len()]);
            names
                .iter()
                .zip(answers)
                .for_each(|(name, answer)| self.note_earlier_topic(name, answer));
        });
        join_all(batches).await;
    }

    /// Only a topic that may still hold commits becomes part of the result.
    fn note_earlier_topic(&self, name: &str, answer: Observed<()>) {
        match answer {
            Err(failure) if !self.context.failure(failure).is_missing_topic() => {
                let mut table = self.topics.borrow_mut();
                let id = table.intern(name);
                if let Some(draft) = table.get_mut(id) {
                    draft.metadata.get_or_insert(Err(failure));
                }
            }
            _ => self.notes.borrow_mut().visibility.topics_not_denied.extend([name.into()]),
        }
    }
}

/// Whether each of these topics can be described, in their order.
async fn ask_about(connection: &Connection, names: &[&String]) -> Observed<Vec<Observed<()>>> {
    let request = metadata_request(names.iter().map(|name| name.as_str()));
    let (reply, origin) = connection.ask(|_| request).await?;
    origin.check(reply.error_code, None)?;
    let codes: HashMap<_, _> = reply.topics.iter().map(|it| (&it.name, it.error_code)).collect();
    let answer = |name| origin.check(*codes.get(name).ok_or_else(|| origin.omitted())?, None);
    Ok(names.iter().map(answer).collect())
}
