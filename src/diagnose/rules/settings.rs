//! Faults in the settings themselves.

use crate::findings::{Code, Finding, Severity, Step};
use crate::model::{SettingsFault, SettingsFaultKind, Snapshot, says_too_many_open_files};

pub(super) fn findings(snapshot: &Snapshot) -> Vec<Finding> {
    let fatal = snapshot.settings_fault.iter().map(|fault| finding(fault, Severity::Error));
    let warnings = snapshot.client.warnings.iter().map(|fault| finding(fault, Severity::Warning));
    fatal.chain(warnings).collect()
}

fn finding(SettingsFault { kind, problem }: &SettingsFault, severity: Severity) -> Finding {
    if says_too_many_open_files(&problem.cause) {
        let finding = Finding::new(Code::TooManyOpenFiles, problem.to_string()).usual_fix();
        return Finding { step: Step::Settings, severity, ..finding };
    }
    let code = match kind {
        SettingsFaultKind::Invalid => Code::ConfigInvalid,
        SettingsFaultKind::UnknownKey => Code::ConfigKeyUnknown,
        SettingsFaultKind::KeyStoreUnreadable => Code::KeystoreUnreadable,
        SettingsFaultKind::TlsIncompatible => Code::TlsIncompatible,
        SettingsFaultKind::VerificationOff => Code::TlsVerificationOff,
    };
    let finding = Finding::new(code, problem.to_string()).fix(problem.fix.as_str());
    Finding { step: Step::Settings, severity, ..finding }
}
