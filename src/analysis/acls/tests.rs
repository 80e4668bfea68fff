use std::process::Command;

use super::*;

/// `TYPE PATTERN NAME PRINCIPAL HOST OPERATION PERMISSION`, with Kafka's codes for the numbers.
fn acl(fields: &[&str]) -> Acl {
    let [resource_type, pattern, name, principal, host, operation, permission] = fields else {
        panic!("{fields:?}")
    };
    Acl {
        resource_type: resource_type_of(resource_type),
        name: name.to_string(),
        is_prefix: *pattern == "PREFIXED",
        principal: principal.to_string(),
        host: host.to_string(),
        operation: Operation::of_code(operation.parse().unwrap()),
        allows: *permission == "ALLOW",
    }
}

fn resource_type_of(name: &str) -> ResourceType {
    if name == "TOPIC" { ResourceType::Topic } else { ResourceType::Group }
}

#[test]
#[ignore = "needs the lab's jars"]
fn every_verdict_is_that_of_kafkas_own_authorizer() {
    let lab = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/kafka-lab");
    let output = Command::new(lab).args(["java", "Authorize", "1", "5000"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let (mut acls, mut allows_everyone, mut verdicts) = (Vec::new(), false, [0; 2]);
    for line in String::from_utf8(output.stdout).unwrap().lines() {
        match *Vec::from_iter(line.split('\t')) {
            ["set", everyone] => (acls, allows_everyone) = (Vec::new(), everyone == "true"),
            ["acl", ref fields @ ..] => acls.push(acl(fields)),
            ["ask", principal, host, operation, resource_type, name, verdict] => {
                let who = Requester { principal, host: Some(host.parse().unwrap()) };
                let operation = Operation::of_code(operation.parse().unwrap());
                let right =
                    Right { resource_type: resource_type_of(resource_type), name, operation };
                let is_allowed = decide(&acls, who, right).is_allowed(allows_everyone);
                assert_eq!(
                    is_allowed,
                    verdict == "ALLOWED",
                    "{line}, {allows_everyone}, {acls:#?}"
                );
                verdicts[usize::from(is_allowed)] += 1;
            }
            _ => panic!("{line}"),
        }
    }
    assert!(verdicts.iter().all(|&count| count > 20_000), "{verdicts:?}");
}

#[test]
fn the_usual_near_misses_are_named() {
    let right =
        Right { resource_type: ResourceType::Group, name: "pay-eu", operation: Operation::Read };
    for (principal, text, phrase) in [
        ("User:ann", "GROUP|PREFIXED|*|User:ann|*|3", "as a prefix"),
        ("User:ann", "GROUP|LITERAL|pay-*|User:ann|*|3", "no wildcard"),
        ("User:ann", "GROUP|LITERAL|pay-|User:ann|*|3", "not prefixed"),
        ("User:ann", "GROUP|PREFIXED|Pay|User:ann|*|3", "name has another letter case"),
        ("User:ann", "TOPIC|LITERAL|pay-eu|User:ann|*|3", "on a topic"),
        ("User:ann", "GROUP|LITERAL|*|User:Ann|*|3", "principal has another letter case"),
        ("User:ann", "GROUP|LITERAL|*|User:User:ann|*|3", "`User:`, once"),
        ("User:ann", "GROUP|LITERAL|*|ann|*|3", "`User:`, once"),
        ("User:ann", "GROUP|LITERAL|*|User:ann|10.0.0.1|3", "limited to that host"),
        ("User:ann", "GROUP|LITERAL|*|User:ann|app-1|3", "a name never matches"),
        ("User:ann", "GROUP|LITERAL|*|User:ann|*|8", "another operation"),
        ("User:CN=ann,O=Co", "GROUP|LITERAL|*|User:O=Co, CN=ann|*|3", "spelt differently"),
        ("User:CN=ann,O=Co", "GROUP|LITERAL|*|User:ann|*|3", "mapping rules"),
        ("User:ann", "GROUP|LITERAL|*|User:bob|*|3", ""),
        ("User:ann", "GROUP|LITERAL|other|User:ann|*|3", ""),
    ] {
        let (acls, who) = (
            [acl(&Vec::from_iter(text.split('|').chain(["ALLOW"])))],
            Requester { principal, host: None },
        );
        assert!(!decide(&acls, who, right).is_allowed(false), "{text}");
        let why = near_misses(&acls, who, right).first().map_or("", |it| it.1);
        assert!(why.contains(phrase) && why.is_empty() == phrase.is_empty(), "{text}: {why}");
    }
}
