//! Well-formed replies that are padded with entries, which take many times their size once decoded.

use crate::sim::{Action, Api, Group, Member, Subtopology, Writer};
use crate::support::{Report, lag, shop};

const SIZE: usize = 24 << 20;

fn writer() -> Writer {
    Writer::new(true)
}

trait Unfinished {
    fn bytes(&mut self) -> Vec<u8>;
}

impl Unfinished for Writer {
    /// Without the tagged fields that `finish` adds.
    fn bytes(&mut self) -> Vec<u8> {
        let mut bytes = self.finish();
        bytes.pop();
        bytes
    }
}

/// `head`, a list that is [`SIZE`] long, and `tail`.
fn padded(head: &mut Writer, entry: &mut Writer, tail: &[u8]) -> Vec<u8> {
    let entry = entry.bytes();
    let count = SIZE / entry.len();
    head.count(count).raw(&entry.repeat(count)).raw(tail).bytes()
}

fn report_with(api: Api, body: Vec<u8>) -> Report {
    let member = || Member::new("m").assigned("orders", 0..3).tasks(0, 0..3);
    let streams = Group::streams("streams").subtopology(Subtopology::reading(["orders"]));
    let groups = [Group::consumer("consumer"), Group::share("share"), streams];
    let groups =
        groups.map(|group| group.member(member()).commits("orders", [1, 2, 3]).coordinator(1));
    let sim = groups.into_iter().fold(shop(), |cluster, group| cluster.group(group)).start();
    let rule = sim.on(api);
    if api == Api::Metadata { rule } else { rule.at(1) }.reply(Action::body(body));
    lag(&sim).without_deadline().within_megabytes(256).json()
}

#[test]
fn padded_metadata_is_refused() {
    let no_brokers = || writer().i32(0).count(0).string("c").i32(1).bytes();
    let topic =
        || writer().raw(&no_brokers()).count(1).i16(0).string("orders").raw(&[0; 17]).bytes();
    let partition = || writer().i16(0).i32(0).i32(1).i32(0).bytes();
    for (body, fact) in [
        (
            padded(writer().i32(0), writer().i32(1).string("").i32(1).null_string().tags(), &[]),
            "brokers, over the limit",
        ),
        (
            padded(
                writer().raw(&no_brokers()),
                writer().i16(0).string("t").raw(&[0; 17]).count(0).i32(0).tags(),
                &[0; 3],
            ),
            "topics, over the limit",
        ),
        (
            padded(
                writer().raw(&topic()),
                writer().raw(&partition()).raw(&[1, 1, 1]).tags(),
                &[0; 8],
            ),
            "partitions of one topic",
        ),
        (
            padded(writer().raw(&topic()).count(1).raw(&partition()), writer().i32(1), &[]),
            "replicas of one partition",
        ),
    ] {
        report_with(Api::Metadata, body)
            .is("none", 1)
            .finds("malformed-reply", &["Metadata", fact]);
    }
}

#[test]
fn every_other_padded_reply_is_refused_too() {
    let empty = |count| vec![1; count];
    let throttle = || writer().i32(0).bytes();
    let described =
        || writer().i16(0).raw(&empty(3)).i32(0).i32(0).raw(&empty(2)).i32(0).tags().bytes();
    let commits = writer().i32(0).count(1).string("billing").count(1).string("orders").bytes();
    for (api, head, entry, fact) in [
        (
            Api::ListGroups,
            writer().i32(0).i16(0).bytes(),
            writer().raw(&empty(4)).tags().bytes(),
            "padded",
        ),
        (
            Api::DescribeGroups,
            throttle(),
            writer().i16(0).raw(&empty(6)).i32(0).tags().bytes(),
            "padded",
        ),
        (Api::ConsumerGroupDescribe, throttle(), described(), "padded"),
        (Api::ShareGroupDescribe, throttle(), described(), "padded"),
        (
            Api::StreamsGroupDescribe,
            throttle(),
            writer().i16(0).raw(&empty(3)).i64(0).i8(-1).count(0).i32(0).tags().bytes(),
            "padded",
        ),
        (
            Api::DescribeShareGroupOffsets,
            throttle(),
            writer().raw(&empty(2)).i16(0).string("").tags().bytes(),
            "padded",
        ),
        (
            Api::OffsetFetch,
            commits,
            writer().i32(0).i64(0).i32(0).string("").i16(0).tags().bytes(),
            "partitions of one topic",
        ),
    ] {
        println!("{api:?}");
        let body = padded(writer().raw(&head), writer().raw(&entry), &[0]);
        report_with(api, body).is("partial", 3).finds("malformed-reply", &[fact]);
    }
}

#[test]
fn a_padded_assignment_costs_only_what_it_would_have_told() {
    let mut assignment = Writer::new(false);
    assignment.i16(0).count(60);
    for _ in 0..60 {
        assignment.string("payments").i32s(&vec![7; 100_000]);
    }
    let member = Member::new("m").raw_assignment(assignment.finish());
    let sim =
        shop().group(Group::classic("odd").member(member).commits("payments", [45, 50])).start();
    let report = lag(&sim).without_deadline().within_megabytes(256).json();
    report.is("partial", 3).finds("malformed-reply", &["an assignment in group odd"]);
}
