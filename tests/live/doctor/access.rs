//! `access` on real Kafka: one user judges another, and each fix is applied as it is printed.

use serde_json::Value;

use super::Diagnosis;
use crate::support::clinic::{Clinic, Door};
use crate::support::server::eventually;
use crate::support::{Client, Mechanism, Outcome};

impl Client {
    /// A broker learns of an ACL a little later than the tool that made it.
    #[track_caller]
    fn access(&self, arguments: &str, status: i32) -> Outcome {
        eventually(|| match self.run("access", &Vec::from_iter(arguments.split(' '))) {
            outcome if outcome.status == status => Ok(outcome),
            outcome => Err(outcome.to_string()),
        })
    }
}

#[test]
#[ignore = "needs the lab"]
fn each_fix_gives_the_access_that_was_missing() {
    let clinic = Clinic::shared();
    clinic.create_topic("vault-gold", "");
    clinic.run("fill vault-gold 100; commit teller vault-gold 40");
    let user = |name| clinic.client(Door::Sasl).login(Mechanism::Plain, name);
    let acl = |words: &str| {
        let command = format!("kafka-acls.sh --bootstrap-server localhost:19600 --add {words}");
        clinic.run(&command);
    };
    for (name, acls, purpose, evidence) in [
        (
            "u6",
            vec!["--allow-principal User:U6 --operation Read --group teller"],
            "lag",
            "another letter case",
        ),
        (
            "u7",
            vec![
                "--allow-principal User:u7 --operation Read --topic vault-gold",
                "--deny-principal User:u7 --operation All --topic vault- --resource-pattern-type prefixed",
            ],
            "consume",
            "deny User:u7",
        ),
        (
            "u8",
            vec![
                "--allow-principal User:u8 --operation Describe --topic vault* --resource-pattern-type prefixed",
            ],
            "retention",
            "vault*",
        ),
    ] {
        acls.into_iter().for_each(acl);
        let own = format!("-g teller -t vault-gold --for {purpose}");
        let judged = format!("{own} --principal {name} --host 127.0.0.1");
        let outcome = eventually(|| {
            Some(user("admin").access(&judged, 1))
                .filter(|it| it.to_string().contains(evidence))
                .ok_or(evidence)
        });
        user(name).access(&own, 1);
        outcome
            .commands()
            .iter()
            .for_each(|command| drop(clinic.run_as(Some(&user("admin")), command)));
        user("admin").access(&judged, 0);
        user(name).access(&own, 0);
        assert_eq!(
            user(name).lag(&["-g", "teller", "-t", "vault-gold"]).group("teller")["lag"],
            Value::from(60)
        );
    }
}
