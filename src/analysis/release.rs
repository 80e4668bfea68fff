//! A broker's likely release. A broker does not report its release, so it is inferred from its API versions.

use crate::model::ApiRanges;
use crate::wire::ApiKey;
use crate::wire::ApiKey::*;

/// An API, and a version of it that first came with some release.
type Milestone = (ApiKey, i16);

const KAFKA_2_1: Milestone = (Metadata, 7);

/// Newest first. Only APIs that brokers offer with ZooKeeper and with KRaft alike will do.
const MILESTONES: &[(Milestone, &str)] = &[
    ((ApiVersions, 5), "4.4 or later"),
    ((DescribeLogDirs, 5), "4.3"),
    ((ListOffsets, 11), "4.2"),
    ((Fetch, 18), "4.1"),
    ((ListOffsets, 10), "4.0"),
    ((Fetch, 17), "3.9"),
    ((FindCoordinator, 5), "3.8"),
    ((Fetch, 16), "3.7"),
    ((AddPartitionsToTxn, 4), "3.6"),
    ((Fetch, 15), "3.5"),
    ((DescribeAcls, 3), "3.3 or 3.4"),
    ((JoinGroup, 9), "3.2"),
    ((Fetch, 13), "3.1"),
    ((ListOffsets, 7), "3.0"),
    ((ListOffsets, 6), "2.8"),
    ((Fetch, 12), "2.7"),
    ((ListGroups, 4), "2.6"),
    ((OffsetFetch, 7), "2.5"),
    ((Metadata, 9), "2.4"),
    ((Metadata, 8), "2.3"),
    ((ListOffsets, 5), "2.2"),
    (KAFKA_2_1, "2.1"),
    ((Metadata, 6), "2.0"),
    ((Fetch, 7), "1.1"),
    ((Metadata, 5), "1.0"),
    ((Metadata, 3), "0.11"),
];

/// The Apache Kafka release that offers these versions. Another implementation is named for the newest that it matches.
pub(crate) fn likely_release(ranges: &ApiRanges) -> &'static str {
    let newest = MILESTONES.iter().find(|&&(milestone, _)| has_reached(ranges, milestone));
    newest.map_or("0.10", |&(_, release)| release)
}

pub(crate) fn is_before_2_1(ranges: &ApiRanges) -> bool {
    !has_reached(ranges, KAFKA_2_1)
}

fn has_reached(ranges: &ApiRanges, (key, version): Milestone) -> bool {
    ranges.offered(key).is_some_and(|range| range.max >= version)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::VersionRange;

    #[test]
    fn each_release_is_told_by_its_versions() {
        // The highest stable version of these keys in each release's jar; -1 where it has none.
        let keys = [1, 2, 3, 9, 10, 11, 16, 18, 24, 29, 35];
        let releases = [
            ([3, 1, 2, 2, 0, 1, 0, 0, -1, -1, -1], "0.10"),
            ([5, 2, 4, 3, 1, 2, 1, 1, 0, 0, -1], "0.11"),
            ([6, 2, 5, 3, 1, 2, 1, 1, 0, 0, 0], "1.0"),
            ([7, 2, 5, 3, 1, 2, 1, 1, 0, 0, 0], "1.1"),
            ([8, 3, 6, 4, 2, 3, 2, 2, 1, 1, 1], "2.0"),
            ([10, 4, 7, 5, 2, 3, 2, 2, 1, 1, 1], "2.1"),
            ([10, 5, 7, 5, 2, 4, 2, 2, 1, 1, 1], "2.2"),
            ([11, 5, 8, 5, 2, 5, 2, 2, 1, 1, 1], "2.3"),
            ([11, 5, 9, 6, 3, 6, 3, 3, 1, 1, 1], "2.4"),
            ([11, 5, 9, 7, 3, 7, 3, 3, 1, 2, 1], "2.5"),
            ([11, 5, 9, 7, 3, 7, 4, 3, 1, 2, 2], "2.6"),
            ([12, 5, 9, 7, 3, 7, 4, 3, 2, 2, 2], "2.7"),
            ([12, 6, 11, 7, 3, 7, 4, 3, 3, 2, 2], "2.8"),
            ([12, 7, 11, 8, 4, 7, 4, 3, 3, 2, 2], "3.0"),
            ([13, 7, 12, 8, 4, 7, 4, 3, 3, 2, 2], "3.1"),
            ([13, 7, 12, 8, 4, 9, 4, 3, 3, 2, 3], "3.2"),
            ([13, 7, 12, 8, 4, 9, 4, 3, 3, 3, 4], "3.3 or 3.4"),
            ([15, 8, 12, 8, 4, 9, 4, 3, 3, 3, 4], "3.5"),
            ([15, 8, 12, 8, 4, 9, 4, 3, 4, 3, 4], "3.6"),
            ([16, 8, 12, 9, 4, 9, 4, 3, 4, 3, 4], "3.7"),
            ([16, 8, 12, 9, 5, 9, 5, 3, 5, 3, 4], "3.8"),
            ([17, 9, 12, 9, 6, 9, 5, 4, 5, 3, 4], "3.9"),
            ([17, 10, 13, 9, 6, 9, 5, 4, 5, 3, 4], "4.0"),
            ([18, 10, 13, 9, 6, 9, 5, 4, 5, 3, 4], "4.1"),
            ([18, 11, 13, 10, 6, 9, 5, 4, 5, 3, 4], "4.2"),
            ([18, 11, 13, 10, 6, 9, 5, 4, 5, 3, 5], "4.3"),
            ([18, 11, 13, 10, 6, 9, 5, 5, 5, 3, 5], "4.4 or later"),
        ];
        for (highest, release) in releases {
            let offered = keys.into_iter().zip(highest).filter(|&(_, max)| max >= 0);
            let ranges =
                ApiRanges(offered.map(|(key, max)| (key, VersionRange { min: 0, max })).collect());
            assert_eq!(likely_release(&ranges), release);
            assert_eq!(is_before_2_1(&ranges), release < "2.1", "{release}");
        }
    }
}
